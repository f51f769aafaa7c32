#!/bin/bash
# The tests that need real cgroups, a real OOM killer or Docker Engine: run.sh [v1|v2] [PATTERN]
# PATTERN picks cases by name. TEST_DIST names another build.
set -euo pipefail
# shellcheck source=test/vm/lab/host.sh
. "$(dirname "$0")/lab/host.sh"

versions=(v2 v1)
if [[ ${1:-} = v[12] ]]; then
  versions=("$1")
  shift
fi
for version in "${versions[@]}"; do
  boot "$version" suite.sh "$@" || true
done | tee "$stage/results"

passed=$(grep -c '^ok ' "$stage/results" || true)
failed=$(grep -c '^FAILED ' "$stage/results" || true)
echo "$passed passed, $failed failed"
[ "$failed" = 0 ] && [ "$passed" != 0 ]
