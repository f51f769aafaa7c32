#!/bin/bash
# Unpacks Debian's arm64 Node, its libraries and musl into DIR, for test/native/cross.long.test.js to run under qemu-user.
# apt keeps its lists in a directory of its own, so the machine's packages and architectures stay as they are.
#
#   arm64-root.sh [DIR]
set -euo pipefail
root=${1:-${ARM64_ROOT:-${TMPDIR:-/tmp}/runagain-arm64-root}}
[ ! -x "$root/usr/bin/node" ] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
mkdir -p "$work"/{lists,archives}/partial "$work/none" "$root"
touch "$work/status"
# Debian 13 is the first with Node 20. The mirror is the one that this machine uses already.
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$work/sources.list"

apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
  -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/none"
  -o "Dir::State::Lists=$work/lists" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends nodejs musl
for package in "$work"/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
ln -sfn usr/lib "$root/lib"
