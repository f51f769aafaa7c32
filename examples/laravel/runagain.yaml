stopSignal: TERM
stopExitCode: 0
programs:
  queue:
    command: php artisan queue:work --max-jobs=1000 --max-time=3600 --memory=128 --timeout=60
    instances: 4
    cleanExitCodes: [12]
    heartbeatFile: /tmp/heartbeat-$(RUNAGAIN_INSTANCE)
    heartbeatTimeout: 5m
    rules:
      - JobTimeout:SIGKILL:Restart
  scheduler:
    command: php artisan schedule:work
