// The shape of runagain.json, from which its type follows too. Keys that it does not name are allowed.
// The released builds check the same, so a new key is safe after a rollback, and a wider value for an old key is not.
import type * as Superstruct from 'superstruct';
import type { Result } from '../core/instance/state.ts';
import type { KeptRecord } from '../core/retention.ts';
import type { Status } from '../report/status.ts';

export type Library = typeof Superstruct;
export type StoredRun = Omit<KeptRecord, 'startedAt'> & { readonly startedAt: string };

type Frozen<T> = T extends object ? { readonly [Key in keyof T]: Frozen<T[Key]> } : T;

/** Gives a schema the type of what we write there. It compiles only while the schema accepts all of that type. */
function holding<Written>(): <Accepted>(
  schema: Superstruct.Struct<Accepted> & (Frozen<Written> extends Frozen<Accepted> ? unknown : never),
) => Superstruct.Struct<Written> {
  return (schema) => schema as unknown as Superstruct.Struct<Written>;
}

// oxlint-disable-next-line typescript/explicit-function-return-type -- the types are inferred from this
function define(library: Library) {
  const { array, boolean, enums, integer, nullable, number, optional, refine, size, string, type } = library;
  const count = size(integer(), 0, Number.MAX_SAFE_INTEGER);
  const time = refine(string(), 'time', (text) => !Number.isNaN(Date.parse(text)));
  const name = refine(string(), 'name', (text) => !/\p{Surrogate}/u.test(text));
  const owner = { program: optional(name), instance: optional(count) };
  const ends = { first: count, last: count };
  const run = holding<StoredRun>()(
    type({
      ...owner,
      run: count,
      outcome: string(),
      exitCode: nullable(count),
      signal: nullable(string()),
      startedAt: time,
      durationMs: count,
      cause: optional(string()),
      rule: optional(string()),
      error: optional(string()),
    }),
  );
  const counts = { cleanExits: count, recycles: count, failures: count, consecutiveFailures: count };
  const instance = type({
    ...counts,
    program: name,
    instance: count,
    detail: string(),
    run: nullable(count),
    pid: nullable(count),
    runStartedAt: nullable(time),
    nextStartAt: nullable(time),
    memoryBytes: nullable(number()),
    ready: boolean(),
    lastRun: nullable(run),
    waitingFor: optional(array(string())),
    processName: optional(string()),
    group: optional(string()),
  });
  const status = holding<Status>()(
    type({
      ...counts,
      // Not the status's own list: the first release deletes the logs when it meets a state that it does not know.
      state: enums(['running', 'waiting', 'stopping', 'held', 'finished']),
      live: boolean(),
      ready: boolean(),
      run: count,
      runStartedAt: nullable(time),
      reason: nullable(string()),
      exitCode: nullable(count),
      lastRun: nullable(run),
      lastFailure: nullable(run),
      recentRuns: array(run),
      instances: optional(array(instance)),
    }),
  );
  // `command` is the fingerprint of the work that succeeded. Older releases did not list the `programs` that had.
  const heldSuccess = type({
    command: string(),
    reason: holding<Result['reason']>()(string()),
    programs: optional(array(string())),
  });
  const startedRun = type({ ...owner, run: count, startedAt: time });
  const stored = type({
    version: enums([1, 1.1, 1.2]),
    status,
    /** The ended runs whose output is kept, in the order in which they ended. */
    kept: array(run),
    /** The latest of any instance. */
    streak: nullable(type(ends)),
    heldSuccess: nullable(heldSuccess),
    /** Where the supervisor answers, if it is alive. */
    socket: nullable(string()),
    /** Output went straight to a terminal, and so is not in the logs. */
    terminal: boolean(),
    pool: optional(
      type({ overlap: boolean(), running: array(startedRun), streaks: array(type({ ...owner, ...ends })) }),
    ),
  });
  const pauses = array(type({ program: name, instance: count, paused: boolean() }));
  return { run, heldSuccess, startedRun, stored, pauses };
}

type Schemas = ReturnType<typeof define>;
type Shape<Name extends keyof Schemas> = Frozen<Superstruct.Infer<Schemas[Name]>>;

export type Stored = Shape<'stored'>;
export type HeldSuccess = Shape<'heldSuccess'>;
export type StartedRun = Shape<'startedRun'>;

let schemas: Schemas | undefined;

/** The library is loaded only now, since most starts read no state. */
export function fits<T>(
  schemaIn: (library: Library) => { is(value: unknown): value is T },
  value: unknown,
): value is T {
  const schema = schemaIn(require('superstruct') as Library);
  try {
    return schema.is(value);
  } catch {
    return false; // the library turns a wrong value into text for its message, which some values do not survive
  }
}

export function matches<Name extends keyof Schemas>(name: Name, value: unknown): value is Shape<Name> {
  return fits<unknown>((library) => (schemas ??= define(library))[name], value);
}
