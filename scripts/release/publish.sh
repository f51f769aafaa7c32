#!/bin/bash
# What the workflow does with the files of `npm run release`. Only `push` reaches the network.
#
#   publish.sh gather TAG X64_DIR ARM64_DIR OUT   check the two CPUs' files against the tag, and put them together
#   publish.sh notes TAG                          print the tag's section of the changelog
#   publish.sh image TAG OUT IMAGE                build IMAGE:VERSION for both CPUs, in buildah's own storage
#   publish.sh push TAG OUT IMAGE                 publish the image, the npm package and the files
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")/../..

fail() {
  echo "publish.sh: $*" >&2
  exit 1
}

[[ ${2:-} =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ ]] || fail "the tag \"${2:-}\" is not a version. Use one such as v1.0.0"
tag=$2
version=${tag#v}
name=runagain-$version

gather() {
  local x64=$1 arm64=$2 out=$3 directory
  for directory in "$x64" "$arm64"; do
    [ -f "$directory/$name.tgz" ] || fail "$directory has no $name.tgz. The tag must match the version in package.json"
    (cd "$directory" && sha256sum --check --quiet SHA256SUMS)
  done
  mkdir "$out"
  cp "$x64/$name"{.tgz,.cdx.json,-linux-x64.tar.gz} "$arm64/$name-linux-arm64.tar.gz" "$out"
  cp "$arm64/$name.cdx.json" "$out/$name-linux-arm64.cdx.json"
  (cd "$out" && sha256sum -- "$name"* >SHA256SUMS)
}

notes() {
  awk -v version="$version" '/^## / { inside = $2 == version; next } inside { print; found += NF } END { exit !found }' \
    "$root/CHANGELOG.md" || fail "CHANGELOG.md has no section \"## $version\""
}

# The image is the standalone copy and nothing else. No program runs in it here, so neither CPU needs an emulator.
image() {
  local out=$1 image=${2,,}:$version cpu container
  buildah manifest create "$image"
  for cpu in x64 arm64; do
    container=$(buildah from scratch)
    buildah add --quiet "$container" "$out/$name-linux-$cpu.tar.gz" /opt/
    buildah config --os linux --arch "${cpu/x64/amd64}" --user 65532:65532 --env PATH=/opt/runagain \
      --entrypoint '["/opt/runagain/runagain"]' --label "org.opencontainers.image.version=$version" "$container"
    buildah commit --quiet --rm --timestamp "$(git -C "$root" show --no-patch --format=%ct)" --manifest "$image" "$container"
  done
}

# npm never takes a version twice, so it comes after the image, which can be pushed again.
push() {
  local out=$1 image=${2,,}:$version text
  text=$(notes)
  buildah manifest push --all "$image" "docker://$image"
  npm publish --provenance --access public "$(readlink -f "$out/$name.tgz")"
  gh release create "$tag" --verify-tag --title "runagain $version" --notes "$text" "$out"/*
}

case $1 in
  gather) gather "${@:3}" ;;
  notes) notes ;;
  image) image "${@:3}" ;;
  push) push "${@:3}" ;;
  *) fail "there is no command \"$1\". Use gather, notes, image or push" ;;
esac
