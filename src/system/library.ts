/** The directory of bundles that runagain runs from. */
export interface Library {
  readonly directory: string;
  /** A code cache of every function in a bundle. */
  codeCacheOf(file: string): Buffer;
}

/** A file in the library that holds a pid. That process's child writes, as it exits, code caches of what it used. */
export const REHEARSAL_MARK = 'rehearsal';
