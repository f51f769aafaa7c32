#!/bin/bash
# The lab's PID 1: proves the isolation, starts the cluster and runs the command. When it exits, the kernel ends every
# process and drops every mount of the lab.
set -euo pipefail
exec 9<&-
# shellcheck source=test/kubernetes/lab/common.sh
. "$LAB/lab/common.sh"
# shellcheck source=test/kubernetes/lab/control-plane.sh
. "$LAB/lab/control-plane.sh"
# shellcheck source=test/kubernetes/lab/node.sh
. "$LAB/lab/node.sh"

[ $$ = 1 ] || die "not PID 1 of a new namespace"
[ "$(ip -o link | wc -l)" = 1 ] || die "the network namespace has more than loopback"
[ ! -w /proc/sys/vm/overcommit_memory ] || die "global sysctls are writable from here"
[ -z "$(find /sys/fs/cgroup -maxdepth 2 -name cgroup.procs -writable 2>/dev/null)" ] ||
  die "cgroups are writable from here"

umask 022
hostname lab
ip link set lo up
ip addr add "$NODE_IP/32" dev lo
mkdir -p "$LAB"/{logs,pki,var/{lib,log,cache,tmp}}
mount -t tmpfs tmpfs /run # This also hides the machine's own sockets.
for name in lib log cache tmp; do mount --bind "$LAB/var/$name" "/var/$name"; done
mount --make-rshared /
export TMPDIR=/var/tmp KUBECONFIG=$LAB/kubeconfig

start_containerd
start_control_plane
start_kubelet
"$@"
