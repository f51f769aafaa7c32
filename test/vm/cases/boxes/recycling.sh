# shellcheck shell=bash
# --max-memory under a real limit.

RECYCLED='"run.ended".*"cause":"max-memory"'

# expect_recycles COUNT: with no OOM kill, no failed run and no job that was begun and not finished.
expect_recycles() {
  local ledger
  await_log 'worker started'
  eventually 'the first job' test -s "/proc/$INIT/root/dev/shm/jobs"
  exec 4<"/proc/$INIT/root/dev/shm/jobs"
  eventually "$1 recycles" has_recycled "$1"
  expect_clean_stop
  expect_equal 'OOM kills' "$(oom_kills)" 0
  expect_equal 'Runs that did not stop by themselves' "$(count 'worker stopped')" "$(count 'worker started')"
  ledger=$(cat <&4)
  expect_equal 'Jobs finished' "$(tr -cd '>' <<<"$ledger" | wc -c)" "$(tr -cd '<' <<<"$ledger" | wc -c)"
}

has_recycled() {
  expect_equal 'OOM kills' "$(oom_kills)" 0
  has_logged "$RECYCLED" "$1"
}

recycles_on_a_read_only_root() {
  limit_memory 128
  STDOUT=/dev/null READ_ONLY=1 start runagain --max-memory 80% "$@" -- worker jobs 2048 150 196608
  expect_recycles 2
}
check 'a chatty leak is recycled in time when the logs are on tmpfs' recycles_on_a_read_only_root
check 'a chatty pool is recycled in time when the logs are on tmpfs' recycles_on_a_read_only_root --instances 2

lowers_the_mark() {
  limit_memory 96
  STDOUT=/dev/null READ_ONLY=1 start runagain --max-memory 90% --log-max-size 32Mi -- worker jobs 256 25 65536
  expect_recycles 2
  expect_equal 'Notes that the mark was lowered' "$(count '"event":"memory.markLowered"')" 1
}
check 'the mark is lowered, once in words, where large logs on tmpfs need the room' lowers_the_mark

keeps_the_mark() {
  limit_memory 128
  READ_ONLY=1 start runagain --max-memory 70% --log-max-size 60Mi -- worker jobs 2048 100
  expect_recycles 1
  expect_equal 'Notes that the mark was lowered' "$(count '"event":"memory.markLowered"')" 0
}
check 'the mark stays where there is room for large logs, and they are small' keeps_the_mark

catches_a_fast_leak() {
  limit_memory 128
  start runagain --max-memory 80% "$@"
  expect_recycles 4
}
check 'a leak of 50 MB a second is recycled in time' catches_a_fast_leak -- worker jobs 2048 40
check 'a pool that leaks 50 MB a second is recycled in time' catches_a_fast_leak --instances 2 -- worker jobs 2048 80

follows_a_resize() {
  limit_memory 512
  start runagain --max-memory 50% --listen 9090 "$@" -- worker children 1 "$((80 / ${2:-1}))"
  await_log 'worker started'
  await_metric "runagain_memory_limit_bytes $((512 * MIB))"
  expect_equal 'Recycles under the first limit' "$(count "$RECYCLED")" 0
  limit_memory 128
  await_log "$RECYCLED"
  await_metric "runagain_memory_limit_bytes $((128 * MIB))"
}
check 'a percentage and the metric follow a new limit' follows_a_resize
check "a pool's budget follows a new limit" follows_a_resize --instances 2

recycles_eight_workers() {
  limit_memory 256
  start runagain --instances 8 --max-memory 80% -- worker jobs 2048 400
  PATIENCE=300 expect_recycles 50
}
check 'eight leaking workers go through 50 recycles with no OOM kill and no lost job' recycles_eight_workers
