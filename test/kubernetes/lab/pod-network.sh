#!/bin/bash
# A CNI plugin that puts every pod on the lab's own loopback. `hostNetwork: true` would too, but the restricted Pod
# Security Standard forbids it.
set -euo pipefail
# shellcheck source=test/kubernetes/lab/common.sh
. "$LAB/lab/common.sh"

cat >/dev/null
case $CNI_COMMAND in
  VERSION) echo '{"cniVersion": "0.4.0", "supportedVersions": ["0.3.1", "0.4.0"]}' ;;
  ADD)
    # containerd also calls a plugin named `loopback`, at the same time, which has nothing to do here.
    if [ "${0##*/}" = lab ]; then
      umount --lazy "$CNI_NETNS"
      mount --bind /proc/1/ns/net "$CNI_NETNS"
    fi
    cat <<END
{"cniVersion": "0.4.0", "interfaces": [{"name": "$CNI_IFNAME", "sandbox": "$CNI_NETNS"}],
 "ips": [{"version": "4", "address": "$NODE_IP/32", "interface": 0}]}
END
    ;;
esac
