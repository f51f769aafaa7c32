#!/bin/bash
# A real single-node Kubernetes in throw-away user, mount, PID, network, UTS and IPC namespaces.
#
#   lab.sh DIR COMMAND [ARG...]      runs COMMAND in DIR against the cluster, and exits with its status
#
# DIR is handed over to the lab's user, who keeps the cluster's files and logs/ there. KUBE_LAB_TOOLS/bin has Kubernetes
# and etcd. Containers get no cgroups, so resource limits and OOM kills cannot be tried.
#
# Root is needed only to write the uid map. The lab's root is deliberately NOT the host's: under `unshare -r`, global
# sysctls and cgroups would still be writable, and the kubelet sets vm.overcommit_memory and kernel.panic at start.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=test/kubernetes/lab/common.sh
. "$here/common.sh"

LAB=$1
shift
first_uid=${KUBE_LAB_UID:-2000000}
[ "$first_uid" -ge 65536 ] || die "KUBE_LAB_UID must be 65536 or more"

holder='' unshare=''
# shellcheck disable=SC2317 # The trap calls it.
end_lab() {
  trap '' INT TERM
  [ -z "$holder" ] || kill "$holder"
  [ -n "$unshare" ] || return 0
  # The kernel ends the whole lab with its PID 1, and unshare returns once that is done.
  local init
  read -r init _ 2>/dev/null <"/proc/$unshare/task/$unshare/children" || true
  kill -KILL "${init:-$unshare}" 2>/dev/null || true
  wait "$unshare" 2>/dev/null || true
}
trap end_lab EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# The lab's user may be unable to read the clone.
cp -r "$here" "$LAB/lab"
chown -hR "$first_uid:$first_uid" "$LAB"
chmod 755 "$LAB"
cd "$LAB"
for path in "$LAB/lab/inside.sh" "$KUBE_LAB_TOOLS/bin/kubelet"; do
  setpriv --reuid "$first_uid" --regid "$first_uid" --clear-groups test -r "$path" ||
    die "uid $first_uid cannot read $path. Keep TMPDIR and KUBE_LAB_TOOLS where every user may enter"
done

unshare --user sleep 60 &
holder=$!
while [ "/proc/$holder/ns/user" -ef /proc/self/ns/user ]; do sleep 0.01; done
echo "0 $first_uid 65536" >"/proc/$holder/uid_map"
echo "0 $first_uid 65536" >"/proc/$holder/gid_map"
exec 9<"/proc/$holder/ns/user"
kill "$holder"
wait "$holder" 2>/dev/null || true
holder=''

env -i PATH="$KUBE_LAB_TOOLS/bin:$SYSTEM_PATH" HOME="$LAB" LAB="$LAB" \
  nsenter --user=/proc/self/fd/9 --setuid 0 --setgid 0 \
  setpriv --pdeathsig KILL \
  unshare --mount --pid --net --uts --ipc --fork --kill-child --mount-proc \
  bash "$LAB/lab/inside.sh" "$@" &
unshare=$!
status=0
wait "$unshare" || status=$?
unshare=''
exit "$status"
