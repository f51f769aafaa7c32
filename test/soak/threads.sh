#!/bin/sh
# Runs the pump's threads under ThreadSanitizer, and then again without their locks, which it must notice.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
addon=src/native/addon
sources="$(find $addon/output $addon/logfile -name '*.c' ! -name bindings.c)"
for name in background file_calls volume; do sources="$sources $addon/system/$name.c"; done

# shellcheck disable=SC2086 # a list of paths with no spaces
build() {
  ${CC:-cc} -std=gnu11 -O1 -g -Wall -Wextra -Werror -fsanitize=thread -I$addon -Inode_modules/node-api-headers/include \
    "$@" test/soak/pump-driver.c $sources -o "$work/driver"
}

# The driver's stderr is one of the pump's sinks, so reports go to a file. The sanitizer needs a fixed address space.
drive() (
  cd "$(mktemp -d -p "$work")"
  TSAN_OPTIONS="halt_on_error=1 log_path=$work/report ${2-}" setarch -R timeout 300 "$work/driver" "$1"
)

build
for mode in lines bytes; do
  drive $mode || { cat "$work"/report.* >&2; exit 1; }
done

build -Dpthread_mutex_lock=skip_lock -Dpthread_mutex_unlock=skip_lock
drive lines report_mutex_bugs=0 || : # a wait on a condition would be the first to complain
grep -q 'ThreadSanitizer: data race' "$work"/report.* || { echo 'The sanitizer missed a race that was put there.' >&2; exit 1; }
echo 'No races, and the sanitizer does find one when the locks are taken out.'
