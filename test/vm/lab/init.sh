#!/bin/bash
# The guest's PID 1. It runs the script that host.sh names, with its output on the second serial port.
export PATH=/bin:/opt:/opt/runagain HOME=/
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t tmpfs run /run
mkdir /dev/pts /dev/shm
mount -t devpts pts /dev/pts
mount -t tmpfs shm /dev/shm
ln -s /proc/self/fd /dev/fd
ip link set lo up
# The OOM killer's reports take seconds to print on an emulated serial port.
echo 0 >/proc/sys/vm/oom_dump_tasks
dmesg -n 1

mapfile -t arguments </stage/arguments
export CGROUP=${arguments[0]}
if [ "$CGROUP" = v2 ]; then
  mount -t cgroup2 cgroup /sys/fs/cgroup
  echo '+cpu +memory +pids' >/sys/fs/cgroup/cgroup.subtree_control
else
  mount -t tmpfs cgroup /sys/fs/cgroup
  for one in cpu cpuacct cpuset memory pids devices freezer blkio; do
    mkdir /sys/fs/cgroup/$one
    mount -t cgroup -o $one $one /sys/fs/cgroup/$one
  done
fi

# As after an image is pulled, the programs are in the page cache, and no container is charged for them.
mount -o ro /dev/vdb /opt
tar -c -C /stage/root . | tar -x -C /
find /opt -type f -exec dd if={} of=/dev/null bs=4M status=none \;
exec 3<>/dev/ttyS1
stty -onlcr <&3
bash "/stage/vm/${arguments[1]}" "${arguments[@]:2}" </dev/null >&3 2>&3 3>&- && echo 'The script ended well'
# Setting a port's mode waits until its output has gone out.
stty -onlcr <&3
stty -onlcr
poweroff -nf
