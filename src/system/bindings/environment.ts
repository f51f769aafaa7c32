export interface EnvironmentBindings {
  /** The size in bytes of what /proc/PID/environ shows. */
  environmentRoom(): number;
  /** Replaces it with exactly that many bytes. `process.env` and `getenv` do not change. */
  showEnvironment(variables: Buffer): number;
}
