# shellcheck shell=bash
# What happens when the kernel's OOM killer acts.

oldest_worker() { pidof worker | tr ' ' '\n' | sort -n | head -n 1; }
kill_a_run() { kill -KILL "$(oldest_worker)"; }

has_more_kills_than() { [ "$(oom_kills)" -gt "$1" ]; }

# Twice, since the supervisor is larger after a restart than after its start.
outlives_small_workers() {
  limit_memory "$1"
  start runagain "${@:2}"
  await_log 'lost a child'
  # Until the first round of kills is over.
  sleep 2
  local before
  before=$(oom_kills)
  pidof worker | xargs kill -TERM
  eventually 'more kills' has_more_kills_than "$before"
  expect_clean_stop
}
check 'the kernel kills one of 12 children of 30 MiB, not runagain' outlives_small_workers 256 -- worker children 12 30
check 'the kernel kills a child in a pool, not runagain' outlives_small_workers 96 --instances 2 -- worker children 2 30
check 'the kernel kills one of 20 children of 5 MiB' outlives_small_workers 96 -- worker children 20 5

# As in a Burstable pod. Unmapping takes a moment, and helps only against processes larger than what is left.
outlives_without_room() {
  limit_memory 128
  echo 990 >/proc/self/oom_score_adj
  start runagain -- sh -c 'sleep 3; exec worker children 4 36'
  await_log 'lost a child'
  expect_equal "The run's score" "$(cat "/proc/$(oldest_worker)/oom_score_adj")" 990
  expect_clean_stop
}
check "where the runs' score cannot rise, runagain looks small instead" outlives_without_room

names_the_cause() {
  limit_memory 64
  start runagain --listen 9090 --termination-log /tmp/message --max-retries 1 "$@" -- worker jobs 2048 20
  await_log '"cause":"oom"'
  expect_exit 137
  expect_equal 'Runs that were killed with no cause' "$(grep '"run.ended".*SIGKILL' "$LOG" | grep -vc '"cause"')" 0
  expect_match "$(cat /var/box/message)" '64 ?Mi.*--max-memory'
}
check 'an OOM kill is named, with the limit and the fix' names_the_cause
check 'an OOM kill in a pool is named' names_the_cause --instances 2

counts_and_tells_apart() {
  limit_memory 64
  start runagain --listen 9090 "$@" -- \
    sh -c 'mkdir /tmp/once 2>/dev/null && exec worker jobs 4096 10; exec worker jobs 0 100'
  await_log '"cause":"oom"'
  await_metric 'runagain_oom[a-z_]*(\{.*\})? 1'
  await_log 'worker started' $((${2:-1} + 1))
  kill_a_run
  await_log '"run.ended"' 2
  expect_equal 'Runs blamed on memory' "$(count '"cause":"oom"')" 1
  has_metric 'runagain_oom[a-z_]*(\{.*\})? 1' || fail 'The metric counted kill -9'
}
check 'an OOM kill is counted, and a kill -9 after it is not' counts_and_tells_apart
check 'an OOM kill in a pool is counted, and a kill -9 after it is not' counts_and_tells_apart --instances 2

forgets_an_old_kill() {
  limit_memory 64
  start runagain -- worker children 1 100
  await_log 'lost a child'
  # The passing of time is the subject here.
  sleep "$(by_version 10 4)"
  kill_a_run
  await_log '"run.ended".*SIGKILL'
  expect_equal 'Runs blamed on memory' "$(count '"cause":"oom"')" 0
}
check 'kill -9 is not called OOM because a child once was' forgets_an_old_kill
