// How the queues of one framework are counted. It is done in Lua, so that a reading is one round trip, and a job that
// moves from one key to another is counted once.

export type Variable = (name: string) => string | undefined;

export interface Kind {
  /** `given` is --backlog-prefix, and `variable` reads the program's environment. */
  readonly prefixes: (given: string | null, variable: Variable) => readonly string[];
  readonly keys: (prefix: string, queue: string) => readonly string[];
  /** Keys that hold the jobs of all queues. */
  readonly sharedKeys?: (prefix: string) => readonly string[];
  /** Whether this name is one of the keys that are read anyway for another of the queues. */
  readonly isPartOf?: (name: string, queues: readonly string[]) => boolean;
  /** Its script also reads keys whose names it works out. */
  readonly readsOtherKeys?: true;
  /**
   * Defines `count`, which is given one queue's keys, and perhaps `countShared`, which is given the shared keys and the
   * count so far. Both may use what src/backlog/script.ts defines.
   */
  readonly lua: string;
}

export const noPrefix: Kind['prefixes'] = (given) => [given ?? ''];

/** For frameworks that put a colon after the prefix themselves. */
export const withColon = (prefix: string): string => (prefix === '' || prefix.endsWith(':') ? prefix : `${prefix}:`);
