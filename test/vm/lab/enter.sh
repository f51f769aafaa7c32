#!/bin/sh
# The first process of a box: it mounts what a container has, joins the cgroup, and becomes the command.
set -e
mount -t tmpfs -o size=64m shm /dev/shm
mount --bind /var/box /tmp
if [ -n "${READ_ONLY:-}" ]; then
  for path in / /tmp /run; do mount -o remount,bind,ro $path; done
fi
for file in $CGROUP_FILES; do echo 0 >"$file"; done
exec "$@"
