#!/bin/bash
# The guest's side of footprint.sh.
cd "$(dirname "$0")" || exit
# shellcheck source=test/vm/lab/box.sh
. lab/box.sh
# shellcheck source=test/vm/lab/expect.sh
. lab/expect.sh

IDLE=(/opt/worker children 0 0)
SETTLE_SECONDS=20

# working_set NAME WORKERS COMMAND...: the usage less the inactive page cache, as `docker stats` and the kubelet count.
working_set() {
  new_box
  limit_memory 512
  start "${@:3}"
  await_log 'worker started' "$2"
  sleep $SETTLE_SECONDS
  awk -v name="$1" '
    FNR == 1 && NF == 1 { usage = $1 }
    $1 == "inactive_file" { inactive = $2 }
    $1 == "VmRSS:" { resident = $2 }
    END { printf "%-32s %11.1f %14.1f\n", name, (usage - inactive) / 1048576, resident / 1024 }' \
    "$(cgroup_file memory memory.current)" "$(cgroup_file memory memory.stat)" "/proc/$INIT/status"
  remove_box
}

forget_page_cache() { sync && echo 3 >/proc/sys/vm/drop_caches; }

ends_well() {
  (PATIENCE=30 eventually 'the end' has_ended) >/dev/null && wait "$OUTER" 2>/dev/null && [ "$(oom_kills)" = 0 ]
}

# smallest_limit NAME PREPARE: the last limit, going down, under which three runs start and end with no OOM kill.
smallest_limit() {
  local smallest=none
  for limit in 32 28 24 20 16 14 12 10 8 6; do
    "$2"
    new_box
    limit_memory $limit
    start runagain --max-runs 3 --min-uptime 0 -- true
    ends_well 2>/dev/null || break
    smallest=$limit
  done
  remove_box
  echo "Smallest limit, $1: $smallest MiB"
}

printf '%-32s %11s %14s\n' MiB 'Working set' 'RSS of PID 1'
working_set 'runagain' 1 runagain -- "${IDLE[@]}"
working_set 'runagain, a pool of 8' 8 runagain --instances 8 -- "${IDLE[@]}"
if [ -x /usr/bin/supervisord ]; then
  printf '%s\n' '[supervisord]' nodaemon=true logfile=/tmp/log pidfile=/tmp/pid '[program:worker]' \
    "command=${IDLE[*]}" stderr_logfile=/dev/fd/2 stderr_logfile_maxbytes=0 >/run/supervisord.conf
  working_set supervisord 1 /usr/bin/supervisord -c /run/supervisord.conf
fi
working_set 'A bash loop' 1 bash -c 'while :; do "$@"; done' loop "${IDLE[@]}"
working_set tini 1 docker-init -- "${IDLE[@]}"
smallest_limit 'with Node in the page cache' true
forget_page_cache
working_set 'runagain, read from the disk' 1 runagain -- "${IDLE[@]}"
smallest_limit 'with Node read from the disk' forget_page_cache
