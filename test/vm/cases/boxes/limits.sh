# shellcheck shell=bash
# The limits on CPUs and processes, and the wall clock.

# The guest has one CPU, so any other count can only have come from the quota.
sizes_the_pool() {
  limit_cpu_percent 250
  start runagain --instances cpus -- worker jobs 0 100
  await_log 'worker started' 3
  expect_clean_stop
  expect_equal 'Instances' "$(count 'worker started')" 3
}
check '--instances cpus is the quota, rounded up' sizes_the_pool

# The number that it asks for must be enough.
explains_a_process_limit() {
  local needed
  for limit in 2 3 4; do
    new_box
    limit_pids $limit
    start runagain "$@" -- worker jobs 0 100
    expect_exit 125
    expect_match "$(cat "$LOG")" 'pids.*at least ([0-9]+)|at least ([0-9]+).*pids'
    needed=${BASH_REMATCH[1]}${BASH_REMATCH[2]}
  done
  new_box
  limit_pids "$needed"
  start runagain "$@" -- worker jobs 0 100
  await_log 'worker started'
  expect_clean_stop
}
check 'a limit of 2 to 4 processes is refused, with the number needed' explains_a_process_limit

ignores_the_wall_clock() {
  start runagain --max-lifetime 30m "$@" -- worker jobs 0 100
  await_log 'worker started'
  date -s "@$(($(date +%s) + 86400))" >/dev/null
  local status
  status=$(inside runagain status)
  date -s "@$(($(date +%s) - 86400))" >/dev/null
  expect_match "$status" '[0-9] ?m?s'
  if [[ $status =~ [0-9]\ ?(d|h|day)([^a-z]|$) ]]; then fail "A duration jumped: $status"; fi
  expect_clean_stop
  expect_equal 'Runs' "$(count 'worker started')" "${2:-1}"
}
# These do not depend on the cgroup's version.
if [ "$CGROUP" = v2 ]; then
  check 'durations in status do not jump when the clock is set' ignores_the_wall_clock
  check "a pool's durations do not jump when the clock is set" ignores_the_wall_clock --instances 2
fi
