#!/bin/bash
# Runs in the guest: suite.sh boxes|docker [PATTERN] runs each case of that part whose name matches.
cd "$(dirname "$0")" || exit
# shellcheck source=test/vm/lab/box.sh
. lab/box.sh
# shellcheck source=test/vm/lab/expect.sh
. lab/expect.sh
wanted=${2:-}

# check NAME FUNCTION [ARG...]: runs one case, in a box of its own.
check() {
  local name="$CGROUP: $1"
  [[ $name =~ $wanted ]] || return 0
  (
    set -eu
    trap remove_box EXIT
    new_box
    "${@:2}"
  ) >/run/case.log 2>&1
  # Not `if (...)`, inside which bash would ignore `set -e`.
  # shellcheck disable=SC2181
  if [ $? = 0 ]; then
    echo "ok     $name"
  else
    echo "FAILED $name"
    tail -n 12 "$LOG" | cut -c 1-400 >>/run/case.log
  fi
  sed 's/^/       /' /run/case.log
}

for file in cases/"$1"/*.sh; do
  # shellcheck source=/dev/null
  . "$file"
done
