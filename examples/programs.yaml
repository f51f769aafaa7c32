# yaml-language-server: $schema=../runagain.schema.json
# Settings at the top are the defaults for every program.
maxRetries: 5
user: www-data
prefix: true
programs:
  mail:
    command: php artisan queue:work --queue=mail --max-jobs=500
    instances: 4
    directory: /app
    environment: { QUEUE: mail }
    maxMemory: 256Mi
  scheduler:
    command: [php, artisan, "schedule:run"] # runs every minute
    directory: /app
    priority: 10 # starts first, and stops last
    essential: false # if it fails for good, the workers go on
