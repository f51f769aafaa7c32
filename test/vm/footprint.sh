#!/bin/bash
# Measures, in the virtual machine, what a container is charged for each supervisor. It needs `supervisor` for that row.
set -euo pipefail
# shellcheck source=test/vm/lab/host.sh
. "$(dirname "$0")/lab/host.sh"
# shellcheck source=test/vm/lab/copy.sh
. "$vm/lab/copy.sh"

if [ -x /usr/bin/supervisord ]; then
  python=$(readlink -f /usr/bin/python3)
  library=/usr/lib/$(basename "$python")
  tar -cP /usr/bin/{supervisord,python3} "$python" "$library" /usr/lib/python3/dist-packages/{supervisor*,pkg_resources} |
    tar -x -C "$stage/root" 2>/dev/null
  copy_libraries "$stage/root" "$python" "$library"/lib-dynload/*.so
fi
boot real v2 measure.sh
