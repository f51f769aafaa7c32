#!/bin/sh
# Plays a consumer whose queue is a directory. A job is a file that holds its length in seconds. The worker takes one by
# moving it to its busy file, and removes that when the job is done.
trap 'exit 0' TERM
busy=$TMPDIR/busy-$RUNAGAIN_INSTANCE
while :; do
  for job in "$QUEUE"/job-*; do mv "$job" "$busy" 2>/dev/null && break; done
  if [ -e "$busy" ]; then sleep "$(cat "$busy")" && rm "$busy"; else sleep 0.1; fi
done
