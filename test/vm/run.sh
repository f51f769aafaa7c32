#!/bin/bash
# The tests that need real cgroups, a real OOM killer or Docker Engine: run.sh [v1|v2] [boxes|docker] [PATTERN]
# PATTERN picks cases by name. TEST_DIST names another build.
set -euo pipefail
# shellcheck source=test/vm/lab/host.sh
. "$(dirname "$0")/lab/host.sh"

versions=(v2 v1)
if [[ ${1:-} = v[12] ]]; then
  versions=("$1")
  shift
fi
parts=(boxes docker)
if [[ ${1:-} =~ ^(boxes|docker)$ ]]; then
  parts=("$1")
  shift
fi
for version in "${versions[@]}"; do
  for part in "${parts[@]}"; do
    if [ "$part" = docker ]; then clock=real; else clock=counted; fi
    boot $clock "$version" suite.sh "$part" "$@" || true
  done
done | tee "$stage/results"

passed=$(grep -c '^ok ' "$stage/results" || true)
failed=$(grep -c '^FAILED ' "$stage/results" || true)
echo "$passed passed, $failed failed"
[ "$failed" = 0 ] && [ "$passed" != 0 ]
