# yaml-language-server: $schema=../runagain.schema.json
maxRetries: 5
backoffMax: 30s
maxLifetime: 1h
rules:
  # No retry can mend a bad setting.
  - name: BadConfig
    action: Fail
    onExitCodes: { operator: In, values: [78] }
  # PHP exits 255 for every fatal error, so tell this one by its text.
  - name: DatabaseDown
    action: Ignore
    onOutput: Connection refused
