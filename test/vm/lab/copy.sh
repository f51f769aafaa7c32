# shellcheck shell=bash

# copy_libraries ROOT FILE...: copies the shared libraries that each FILE needs to the same paths under ROOT.
copy_libraries() {
  { ldd "${@:2}" 2>/dev/null || true; } | awk '/^\t/ && match($0, /\/[^ ]*/) { print substr($0, RSTART, RLENGTH) }' |
    sort -u | xargs -r cp -L --parents -t "$1"
}
