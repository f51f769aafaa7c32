/** The directory of bundles that runagain runs from. */
export interface Library {
  readonly directory: string;
  /** Undefined for a file that is not a bundle. */
  codeCacheOf(file: string): Buffer | undefined;
}
