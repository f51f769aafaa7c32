version: 2
updates:
  - package-ecosystem: npm
    directories: [/, /bench, /examples/bullmq]
    schedule:
      interval: weekly
    # A week lets a bad or hijacked release be withdrawn. Security updates do not wait.
    cooldown:
      default-days: 7
    groups:
      tools:
        dependency-type: development
        update-types: [minor, patch]
    ignore:
      # The types stay at the oldest Node that runagain supports.
      - dependency-name: "@types/node"
        update-types: ["version-update:semver-major"]

  - package-ecosystem: github-actions
    directory: /
    schedule:
      interval: monthly
