# shellcheck shell=bash
# What the cases assert with. A pattern is an extended regular expression.

fail() {
  echo "$*"
  exit 1
}

# eventually WHAT COMMAND...
eventually() {
  local tries
  for ((tries = 0; tries < ${PATIENCE:-90} * 2; tries++)); do
    if "${@:2}"; then return; fi
    sleep 0.5
  done
  fail "Gave up waiting for $1"
}

count() { grep -Ec -- "$1" "$LOG" || true; }

has_logged() {
  is_running || [ "$(count "$1")" -ge "$2" ] || fail "The container ended before it logged $1"
  [ "$(count "$1")" -ge "$2" ]
}

# await_log PATTERN [TIMES]
await_log() { eventually "${2:-1} of $1" has_logged "$1" "${2:-1}"; }

# expect_equal WHAT ACTUAL EXPECTED
expect_equal() { [ "$2" = "$3" ] || fail "$1: expected $3, got $2"; }

# expect_match TEXT PATTERN
expect_match() { [[ $1 =~ $2 ]] || fail "Expected $2 in: $1"; }

has_ended() { ! is_running; }

expect_exit() {
  local code=0
  eventually 'the container to end' has_ended
  wait "$OUTER" || code=$?
  expect_equal 'The exit code' $code "$1"
}

expect_clean_stop() {
  is_running || fail 'The container has died'
  kill -TERM "$INIT"
  expect_exit 0
}

# For a supervisor with `--listen 9090`.
get() { wget -qO- "http://127.0.0.1:9090$1"; }
has_metric() { get /metrics | grep -Eq "^$1\$"; }
await_metric() { eventually "the metric $1" has_metric "$1"; }
