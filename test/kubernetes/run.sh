#!/bin/bash
# The Kubernetes suite: run.sh [CASE...], where a CASE is a file's name in cases/, without `.js`.
# KUBE_LAB_LOGS names a directory for the cluster's own logs.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
export KUBE_LAB_TOOLS=${KUBE_LAB_TOOLS:-${TMPDIR:-/tmp}/kube-lab-tools}
PATH=$PATH:/usr/sbin:/sbin

lacks() {
  if [ -n "${CI:-}" ]; then
    printf 'The Kubernetes suite needs %s, and CI may skip nothing.\n0 passed, 1 failed\n' "$1"
    exit 1
  fi
  printf 'Skipped: the Kubernetes suite needs %s.\n0 passed, 0 failed\n' "$1"
  exit 0
}

[ "$(id -u)" = 0 ] || lacks "root, to map the lab's users"
for tool in containerd ctr runc buildah busybox ip curl openssl unshare nsenter setpriv dpkg cc php redis-server; do
  command -v $tool >/dev/null || lacks $tool
done
php --ri redis >/dev/null || lacks php-redis
unshare --user true || lacks "user namespaces"
if [ ! -x "$KUBE_LAB_TOOLS/bin/kubelet" ]; then
  command -v micromamba >/dev/null || lacks "Kubernetes and etcd in $KUBE_LAB_TOOLS/bin, or micromamba to fetch them"
  (umask 022 && micromamba create -y -q -p "$KUBE_LAB_TOOLS" -c conda-forge kubernetes-{node,server,client}=1.34.3 etcd)
fi

stage=$(mktemp -d "${TMPDIR:-/tmp}/runagain-lab.XXXXXX")
clean_up() {
  if [ -n "${KUBE_LAB_LOGS:-}" ] && [ -d "$stage/logs" ]; then cp -rT "$stage/logs" "$KUBE_LAB_LOGS"; fi
  rm -rf --one-file-system "$stage"
}
trap clean_up EXIT

node "$here/stage.js" "$stage"
# The lab's user may be unable to read this machine's Node, but owns the copy in the stand-in image.
bash "$here/lab/lab.sh" "$stage" "$stage/roots/node/usr/local/bin/node" project/test/kubernetes/suite.js "$@"
