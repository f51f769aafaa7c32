# A whole Laravel app in one container. With a Redis on 127.0.0.1, run this from here:
#
#   runagain --config runagain.yaml
#   curl -d item=tea 127.0.0.1:8080/orders
#   curl 127.0.0.1:8080/orders
stopExitCode: 0
programs:
  migrate:
    command: php artisan migrate --force
  php-fpm:
    command: php-fpm --nodaemonize --prefix . --fpm-config php-fpm.conf # php-fpm8.2 on Debian
    stopSignal: QUIT
    readyCmd: php -r 'exit((int) !@fsockopen("127.0.0.1:9000"));'
    dependsOn: { migrate: completed }
  nginx:
    command: nginx -p . -c nginx.conf -e stderr
    stopSignal: QUIT
    dependsOn: [php-fpm]
  scheduler:
    command: php artisan schedule:run
    dependsOn: { migrate: completed }
  queue:
    command: php artisan queue:work redis --sleep=1 --max-time=3600
    instances: 0-4
    backlogPrefix: shop- # app.php sets it in code, where runagain cannot see it
    dependsOn: { migrate: completed }
