# Runs every check. For a tag such as v1.0.0, it then publishes the release.
# The logic is in .ci/run and scripts/release/, where it can be run without GitHub.
name: CI

on:
  push:
    branches: [main]
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    # .ci/run wants root on Debian, and the tests make namespaces of their own.
    container:
      image: node:20-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with:
          # Some tests build earlier releases from the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --system --add safe.directory "$PWD"
      - run: bash .ci/run

  # A standalone copy holds the Node and the libc that built it, so each CPU builds its own.
  files:
    if: github.ref_type == 'tag'
    needs: checks
    strategy:
      matrix:
        include:
          - cpu: x64
            runner: ubuntu-24.04
            cross: gcc-aarch64-linux-gnu libc6-dev-arm64-cross
          - cpu: arm64
            runner: ubuntu-24.04-arm
            cross: gcc-x86-64-linux-gnu libc6-dev-amd64-cross
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    container: node:24-bookworm
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: git config --system --add safe.directory "$PWD"
      - run: apt-get update && apt-get install -y --no-install-recommends ${{ matrix.cross }}
      - run: npm ci --ignore-scripts
      - run: npm run release
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.cpu }}
          path: release/
          if-no-files-found: error

  publish:
    needs: files
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
      # For npm's provenance.
      id-token: write
    env:
      IMAGE: ghcr.io/${{ github.repository }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          path: built
      - run: scripts/release/publish.sh gather "$GITHUB_REF_NAME" built/x64 built/arm64 release
      - run: scripts/release/publish.sh image "$GITHUB_REF_NAME" release "$IMAGE"
      - name: Log in and publish
        env:
          GH_TOKEN: ${{ github.token }}
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          printenv GH_TOKEN | buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "${NPM_TOKEN:?Add this secret to the repository}"
          scripts/release/publish.sh push "$GITHUB_REF_NAME" release "$IMAGE"
