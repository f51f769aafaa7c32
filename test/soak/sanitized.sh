#!/bin/sh
# Runs the soak, and the tests of the C that the soak does not reach, with the addon under AddressSanitizer and UBSan.
# The output threads run under ThreadSanitizer first.
set -eu
sh test/soak/threads.sh
TEST_DIST=$(mktemp -d)
export TEST_DIST
trap 'rm -rf "$TEST_DIST"' EXIT
node scripts/build.js --sanitize --out "$TEST_DIST"
node test/soak/soak.js "$@"
npx vitest run --project product terminal orphans start-errors hooks termination store/state.test pool-lines hook-output pool/instances process/user \
  log-file channel-ends
