export interface EnvironmentBindings {
  /** The size in bytes of what /proc/PID/environ shows. */
  environmentRoom(): number;
  /** Replaces it with exactly that many bytes. `process.env` and `getenv` do not change. */
  showEnvironment(variables: Buffer): number;
  /** 1 if the C library can load the character classes of this locale. */
  hasLocale(name: Buffer): number;
}
