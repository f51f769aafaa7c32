#!/bin/sh
# Supervises the demo consumer, then shows what Kubernetes would be told.
cd "$(dirname "$0")" || exit
message=$(mktemp)
trap 'rm -f "$message"' EXIT

# Through a pipe, as in a container. On a terminal, the command's output would not be kept.
{
  ../../bin/runagain --max-retries 2 --log-format text --termination-log "$message" -- node consumer.js
  echo "The container exits with code $?."
} 2>&1 | cat

printf '\nIts termination message:\n\n'
cat "$message"
