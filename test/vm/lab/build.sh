#!/bin/bash
# build.sh DIR: makes the guest's kernel, initrd and disk in DIR, from Debian's packages. Only this needs a network.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=test/vm/lab/copy.sh
. "$here/copy.sh"

build_initrd() {
  local version
  version=$(basename debs/lib/modules/*)
  depmod --basedir debs "$version"
  mkdir -p initrd/{dev,disk,modules}
  cp debs/bin/busybox initrd/
  modprobe --dirname debs --set-version "$version" --show-depends --all \
    virtio_pci virtio_blk crc32c_generic ext4 9pnet_virtio 9p overlay |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
    cp "$module" initrd/modules/
    basename "$module"
  done >initrd/order
  cat >initrd/init <<'INIT'
#!/busybox sh
for module in $(/busybox cat /order); do /busybox insmod "/modules/$module"; done
/busybox mount -t devtmpfs dev /dev
/busybox mount -t ext4 /dev/vda /disk
/busybox mount -t 9p -o trans=virtio,msize=512000,ro stage /disk/stage
exec /busybox switch_root /disk /bin/bash /stage/vm/lab/init.sh
INIT
  chmod +x initrd/init
  (cd initrd && find . | cpio --quiet -o -H newc) >initrd.cpio
}

build_disk() {
  mkdir -p {root,image}/{bin,etc,tmp} root/{dev,proc,sys,run,var,opt,stage}
  chmod 1777 {root,image}/tmp
  ln -s /run root/var/run
  echo 'root:x:0:0::/:/bin/sh' | tee image/etc/passwd >root/etc/passwd
  for tree in root image; do
    cp debs/bin/busybox $tree/bin/
    debs/bin/busybox --list | grep -vx busybox | xargs -I{} ln -s busybox $tree/bin/{}
  done
  tar -C image -cf root/busybox.tar .
  for program in /bin/bash debs/usr/sbin/{dockerd,runc} debs/usr/bin/{docker,containerd,containerd-shim-runc-v2}; do
    cp -L "$program" root/bin/
    copy_libraries root "$program"
  done
  cp debs/usr/bin/tini-static root/bin/docker-init
  mke2fs -q -t ext4 -d root disk.img 4G >/dev/null
}

rm -rf "$1"
mkdir -p "$1"
cd "$1"
kernel=$(apt-cache depends linux-image-amd64 | awk '$1 == "Depends:" && !found++ { print $2 }')
apt-get -qq -o APT::Sandbox::User=root download "$kernel" busybox-static docker.io containerd runc tini
for package in *.deb; do dpkg -x "$package" debs; done
build_initrd
build_disk
# The kernel comes last: it says that the build is whole.
mv debs/boot/vmlinuz-* kernel
rm -rf ./*.deb debs initrd root image
