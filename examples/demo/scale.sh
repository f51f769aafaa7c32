#!/bin/sh
# Sends two bursts of jobs to a pool that follows its backlog. The queue is a directory, so no Redis is needed.
cd "$(dirname "$0")" || exit
runagain=../../bin/runagain
# A default state directory of its own, so that the commands below cannot reach another runagain on this machine.
TMPDIR=$(mktemp -d) && export TMPDIR
export QUEUE="$TMPDIR/queue"
mkdir "$QUEUE"
# shellcheck disable=SC2016 # It is for the shell that runagain starts.
count='ls "$QUEUE" | wc -l'
busy_file="$TMPDIR/busy-\$(RUNAGAIN_INSTANCE)"

printf '$ runagain %s\n' "--instances 0-8 --backlog-cmd '$count' --busy-file '$busy_file' -- sh scale-worker.sh"
$runagain --instances 0-8 --backlog-cmd "$count" --backlog-interval 250ms --scale-down-after 2s --log-format text \
  --busy-file "$busy_file" -- sh scale-worker.sh &
supervisor=$!
trap 'kill $supervisor 2>/dev/null; rm -rf "$TMPDIR"' EXIT INT TERM

await_status() {
  until $runagain status --json 2>/dev/null | grep -q "$1"; do
    kill -0 $supervisor || exit
    sleep 0.2
  done
}

send() {
  echo "$2" >"$TMPDIR/next" && mv "$TMPDIR/next" "$QUEUE/job-$1"
}

burst() {
  for job in $(seq "$1"); do send "$job" 1; done
  await_status '"backlog": *[1-9]'
}

await_zero() {
  await_status '"instances": *\[\]'
  printf '\nEvery job is done, and no worker is left.\n'
}

await_status '"backlog": *0'
printf '\n20 jobs of a second arrive, and one of 12 seconds.\n'
burst 20
send long 12
await_status '"recycles": *7'
printf '\nThe idle workers have gone, and the busy one stays.\n$ runagain status\n'
$runagain status
await_zero
printf '\n3 more jobs arrive.\n'
burst 3
await_zero
kill -TERM $supervisor
wait $supervisor
echo "The container exits with code $?."
