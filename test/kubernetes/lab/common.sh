# shellcheck shell=bash disable=SC2034
# What the lab's scripts share.

# The kubelet rejects 127.0.0.1 as a node's address, so this one is added to the lab's loopback.
NODE_IP=192.0.2.1
SYSTEM_PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

die() {
  echo "lab: $*" >&2
  exit 125
}

# daemon PROGRAM [ARG...]
daemon() {
  "$@" >"$LAB/logs/$1.log" 2>&1 </dev/null &
}

# await PROGRAM CHECK [ARG...]
await() {
  local program=$1 deadline=$((SECONDS + 90))
  shift
  until "$@" >/dev/null 2>&1; do
    if [ "$SECONDS" -ge "$deadline" ]; then
      tail -n 15 "$LAB/logs/$program.log" >&2
      die "$program did not come up"
    fi
    sleep 0.2
  done
}
