// runagain.json, whose format docs/contributing/state-format.md describes. Every later release must read these versions.
import type { Result, RunIdentity, StreakEnds } from '../core/instance/state.ts';
import type { InstanceStreak, KeptRecord } from '../core/retention.ts';
import { STATE_NAMES, type Status } from '../report/status.ts';
import { statePath } from './layout.ts';
import { readJson } from './safe-files.ts';
import { matches } from './state-schema.ts';

/** Version 1 and more. A release that knows only version 1 leaves such a directory alone. */
export const NEWEST_VERSION = 1.1;
const MOST_SALVAGED = 5000;

export interface HeldSuccess {
  /** The fingerprint of the work that succeeded. */
  readonly command: string;
  readonly reason: Result['reason'];
}

export type StoredRun = Omit<KeptRecord, 'startedAt'> & { readonly startedAt: string };
export type StartedRun = RunIdentity & { readonly startedAt: string };

export interface Stored {
  readonly version: 1 | typeof NEWEST_VERSION;
  readonly status: Status;
  /** The ended runs whose output is kept, in the order in which they ended. */
  readonly kept: readonly StoredRun[];
  /** The latest of any instance. */
  readonly streak: StreakEnds | null;
  readonly heldSuccess: HeldSuccess | null;
  /** Where the supervisor answers, if it is alive. */
  readonly socket: string | null;
  /** Output went straight to a terminal, and so is not in the logs. */
  readonly terminal: boolean;
  readonly pool?: {
    readonly overlap: boolean;
    readonly running: readonly StartedRun[];
    readonly streaks: readonly InstanceStreak[];
  };
}

type Fields = Readonly<Record<string, unknown>>;

/** What can be told without loading the schema. */
export type Peek =
  | { readonly kind: 'absent' }
  | { readonly kind: 'newer'; readonly version: number }
  | { readonly kind: 'present'; readonly fields: Fields };

export type Reading =
  | Exclude<Peek, { kind: 'present' }>
  | { readonly kind: 'stored'; readonly stored: Stored }
  | { readonly kind: 'corrupt'; readonly salvaged: Pick<Stored, 'kept' | 'heldSuccess'> };

const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value !== null ? (value as Fields) : {});

/** Enough for a living supervisor's answer, which probes wait for. A file gets the whole schema. */
export function isStatus(status: unknown): status is Status {
  const { state, run, recentRuns } = fieldsOf(status);
  return STATE_NAMES.some((name) => name === state) && typeof run === 'number' && Array.isArray(recentRuns);
}

/** Throws if the file is there but may not be read. */
export function peekState(directory: string): Peek {
  const value = readJson(statePath(directory));
  if (value === undefined) return { kind: 'absent' };
  const fields = fieldsOf(value);
  const version = typeof fields.version === 'object' ? NaN : Number(fields.version);
  return version > NEWEST_VERSION ? { kind: 'newer', version } : { kind: 'present', fields };
}

/** Throws if the file is there but may not be read. */
export function readState(directory: string): Reading {
  const peek = peekState(directory);
  if (peek.kind !== 'present') return peek;
  const { fields } = peek;
  if (matches('stored', fields)) {
    const stored = fields as unknown as Stored;
    return {
      kind: 'stored',
      stored: { ...stored, status: { ...stored.status, instances: stored.status.instances ?? [] } },
    };
  }
  const kept = Array.isArray(fields.kept) ? fields.kept.slice(-MOST_SALVAGED) : [];
  const salvaged = {
    kept: kept.filter((run): run is StoredRun => matches('run', run)),
    heldSuccess: matches('heldSuccess', fields.heldSuccess) ? (fields.heldSuccess as HeldSuccess) : null,
  };
  return { kind: 'corrupt', salvaged };
}

export function describeNewer(directory: string, version: number): string {
  const what = `${directory} holds state of format version ${version}, newer than the version ${NEWEST_VERSION} that this runagain knows`;
  return `${what}. It is left untouched. Upgrade runagain, or use another --state-dir`;
}
