#!/bin/bash
# A CNI plugin that puts every pod on the lab's own loopback. `hostNetwork: true` would too, but the restricted Pod
# Security Standard forbids it. Each pod gets an address of its own there, so that pods can share a port number.
set -euo pipefail
# shellcheck source=test/kubernetes/lab/common.sh
. "$LAB/lab/common.sh"

cat >/dev/null
case $CNI_COMMAND in
  VERSION) echo '{"cniVersion": "0.4.0", "supportedVersions": ["0.3.1", "0.4.0"]}' ;;
  ADD)
    # containerd also calls a plugin named `loopback`, at the same time, which has nothing to do here.
    address=$NODE_IP
    if [ "${0##*/}" = lab ]; then
      # Adding an address that is taken fails, so two pods that start together cannot get the same one.
      for address in 198.51.100.{1..254} none; do ip addr add "$address/32" dev lo 2>/dev/null && break; done
      [ "$address" != none ] || die "no address is left for another pod"
      umount --lazy "$CNI_NETNS"
      mount --bind /proc/1/ns/net "$CNI_NETNS"
    fi
    cat <<END
{"cniVersion": "0.4.0", "interfaces": [{"name": "$CNI_IFNAME", "sandbox": "$CNI_NETNS"}],
 "ips": [{"version": "4", "address": "$address/32", "interface": 0}]}
END
    ;;
esac
