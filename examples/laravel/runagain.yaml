# schedule:work dies of SIGTERM in Laravel 8.83, which would make a stop exit 143.
stopExitCode: 0
programs:
  queue:
    command: php artisan queue:work --max-jobs=1000 --max-time=3600 --memory=128 --timeout=60
    instances: 4
    heartbeatFile: /tmp/heartbeat-$(RUNAGAIN_INSTANCE)
    heartbeatTimeout: 5m
  scheduler:
    command: php artisan schedule:work
