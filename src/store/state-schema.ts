// The shapes of what is stored. Keys that they do not name are allowed, so that a later release can add some.
import type * as Superstruct from 'superstruct';
import { STATE_NAMES } from '../report/status.ts';

type Name = 'run' | 'status' | 'heldSuccess' | 'stored' | 'pauses';

let schemas: Readonly<Record<Name, Superstruct.Struct<never>>> | undefined;

function define(library: typeof Superstruct): Readonly<Record<Name, unknown>> {
  const { array, boolean, enums, integer, nullable, number, optional, refine, size, string, type } = library;
  const count = size(integer(), 0, Number.MAX_SAFE_INTEGER);
  const time = refine(string(), 'time', (text) => !Number.isNaN(Date.parse(text)));
  const name = refine(string(), 'name', (text) => !/\p{Surrogate}/u.test(text));
  const owner = { program: optional(name), instance: optional(count) };
  const ends = { first: count, last: count };
  const run = type({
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
  });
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
  const status = type({
    ...counts,
    state: enums(STATE_NAMES),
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
  });
  const heldSuccess = type({ command: string(), reason: string() });
  const stored = type({
    version: enums([1, 1.1]),
    status,
    kept: array(run),
    streak: nullable(type(ends)),
    heldSuccess: nullable(heldSuccess),
    socket: nullable(string()),
    terminal: boolean(),
    pool: optional(
      type({
        overlap: boolean(),
        running: array(type({ ...owner, run: count, startedAt: time })),
        streaks: array(type({ ...owner, ...ends })),
      }),
    ),
  });
  const pauses = array(type({ program: name, instance: count, paused: boolean() }));
  return { run, status, heldSuccess, stored, pauses };
}

export function matches(name: Name, value: unknown): boolean {
  schemas ??= define(require('superstruct') as typeof Superstruct) as NonNullable<typeof schemas>;
  try {
    return schemas[name].is(value);
  } catch {
    return false; // the library turns a wrong value into text for its message, which some values do not survive
  }
}
