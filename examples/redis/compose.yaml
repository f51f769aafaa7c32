# From this directory:
#   docker compose up --build
#   docker compose exec redis redis-cli rpush jobs $(seq 1000)
#   docker compose exec consumer /opt/runagain/runagain status
services:
  redis:
    image: redis:7-alpine
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

  consumer:
    build:
      context: ../..
      dockerfile: Dockerfile.example
      target: consumer
    environment:
      REDIS_HOST: redis
      JOBS_PER_RUN: "100"
      RUNAGAIN_LOG_FORMAT: text
    depends_on:
      redis: { condition: service_healthy }
    read_only: true
    tmpfs: [/tmp]
    # Longer than the longest job.
    stop_grace_period: 2m
    healthcheck:
      test: [CMD, /opt/runagain/runagain, status, --check, ready]
      interval: 10s
