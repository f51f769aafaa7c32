# shellcheck shell=bash
# A box is a container without Docker, which is slow under emulation: a cgroup, and PID and mount namespaces.
# There is one at a time. Its output is in $LOG.
LOG=/run/box.log
MIB=1048576
BOX=box-$$

# cgroup_file CONTROLLER NAME
cgroup_file() {
  if [ "$CGROUP" = v2 ]; then echo "/sys/fs/cgroup/$BOX/$2"; else echo "/sys/fs/cgroup/$1/$BOX/$2"; fi
}

# by_version V1 V2
by_version() { if [ "$CGROUP" = v1 ]; then echo "$1"; else echo "$2"; fi; }

new_box() {
  BOX=box-$BASHPID-$RANDOM
  for controller in memory cpu pids; do mkdir -p "$(cgroup_file $controller '')"; done
  : >$LOG
}

limit_memory() { echo $(($1 * MIB)) >"$(cgroup_file memory "$(by_version memory.limit_in_bytes memory.max)")"; }
limit_cpu_percent() { echo $(($1 * 1000)) >"$(cgroup_file cpu "$(by_version cpu.cfs_quota_us cpu.max)")"; }
limit_pids() { echo "$1" >"$(cgroup_file pids pids.max)"; }

oom_kills() {
  awk '$1 == "oom_kill" { print $2 }' "$(cgroup_file memory "$(by_version memory.oom_control memory.events)")"
}

# start COMMAND...: runs it as the box's PID 1, whose pid out here is $INIT. READ_ONLY=1 leaves only /dev/shm writable.
start() {
  local files
  rm -rf /var/box && mkdir -m 1777 /var/box
  mapfile -t files < <(for controller in memory cpu pids; do cgroup_file $controller cgroup.procs; done)
  CGROUP_FILES=${files[*]} unshare -pf --mount-proc sh /stage/vm/lab/enter.sh "$@" >>"${STDOUT:-$LOG}" 2>>"$LOG" &
  OUTER=$!
  INIT=
  while [ -z "$INIT" ] && is_running; do read -r INIT _ <"/proc/$OUTER/task/$OUTER/children" || true; done
}

is_running() { kill -0 "$OUTER" 2>/dev/null; }

# inside COMMAND...: as `docker exec` does, but outside the limits.
inside() { nsenter -t "$INIT" -m -p -- "$@"; }

remove_box() {
  if [ -n "${INIT:-}" ] && is_running; then
    kill -KILL "$INIT"
    wait "$OUTER" 2>/dev/null || true
  fi
}
