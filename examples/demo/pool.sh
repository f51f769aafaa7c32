#!/bin/sh
# Supervises four consumers, restarts them one at a time as a deploy would, and then stops them.
cd "$(dirname "$0")" || exit
runagain=../../bin/runagain
# A default state directory of its own, so that the commands below cannot reach another runagain on this machine.
TMPDIR=$(mktemp -d) && export TMPDIR
say() { printf '\n$ runagain %s\n' "$*"; }

say '--instances 4 --prefix -- node pool-worker.js'
$runagain --instances 4 --prefix --ready-after 300ms --log-format text -- node pool-worker.js &
supervisor=$!
trap 'kill $supervisor 2>/dev/null; rm -rf "$TMPDIR"' EXIT INT TERM
until $runagain status --check ready --state-dir "$TMPDIR/runagain-$(id -u)" >/dev/null 2>&1; do kill -0 $supervisor || exit; done

say restart
$runagain restart
say status
$runagain status
printf '\nSIGTERM: each worker finishes its job.\n'
kill -TERM $supervisor
wait $supervisor
echo "The container exits with code $?."
