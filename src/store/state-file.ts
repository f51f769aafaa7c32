// runagain.json, whose format docs/contributing/state-format.md describes. Every later release must read these versions.
import { STATE_NAMES, type Status } from '../report/status.ts';
import { statePath } from './layout.ts';
import { readJson } from './safe-files.ts';
import { matches, type Stored } from './state-schema.ts';

export type { Stored };

/** A release leaves a directory alone if its version is higher than this. */
const NEWEST_VERSION = 1.2;
const MOST_SALVAGED = 5000;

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
  const value: unknown = peek.fields;
  if (matches('stored', value)) {
    // The first release wrote no instances.
    return {
      kind: 'stored',
      stored: { ...value, status: { ...value.status, instances: value.status.instances ?? [] } },
    };
  }
  const { kept, heldSuccess } = peek.fields;
  const salvaged = {
    kept: (Array.isArray(kept) ? (kept as unknown[]) : []).slice(-MOST_SALVAGED).filter((run) => matches('run', run)),
    heldSuccess: matches('heldSuccess', heldSuccess) ? heldSuccess : null,
  };
  return { kind: 'corrupt', salvaged };
}

export function describeNewer(directory: string, version: number): string {
  const what = `${directory} holds state of format version ${version}, newer than the version ${NEWEST_VERSION} that this runagain knows`;
  return `${what}. It is left untouched. Upgrade runagain, or use another --state-dir`;
}
