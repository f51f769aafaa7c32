// The shape of the status. It is released, so fields are only ever added.
import type { InstanceName, RunRecord } from '../core/instance/state.ts';

export type StateName = 'running' | 'waiting' | 'stopping' | 'held' | 'finished';
export const STATE_NAMES: readonly StateName[] = ['running', 'waiting', 'stopping', 'held', 'finished'];

export type PublicRun = Omit<RunRecord, 'startedAt'> & { readonly startedAt: string };

export const DETAILS = [
  'starting',
  'running',
  'recycling',
  'backoff',
  'throttled',
  'waiting-for',
  'paused',
  'held',
  'stopping',
  'finished',
] as const;
export type Detail = (typeof DETAILS)[number];

interface Counts {
  readonly cleanExits: number;
  readonly recycles: number;
  readonly failures: number;
  readonly consecutiveFailures: number;
}

export interface InstanceStatus extends InstanceName, Counts {
  readonly detail: Detail;
  /** The current or latest run; null before the first. */
  readonly run: number | null;
  readonly pid: number | null;
  readonly runStartedAt: string | null;
  readonly nextStartAt: string | null;
  readonly memoryBytes: number | null;
  readonly ready: boolean;
  readonly lastRun: PublicRun | null;
  /** The `--wait-for` targets that it found down. */
  readonly waitingFor?: readonly string[];
  /** The names that a supervisord file gives it, which are targets too. */
  readonly processName?: string;
  readonly group?: string;
}

export interface Status extends Counts {
  readonly version: 1;
  readonly state: StateName;
  readonly live: boolean;
  readonly ready: boolean;
  readonly run: number;
  /** Null between runs. */
  readonly runStartedAt: string | null;
  /** Null until it is held or finished. */
  readonly reason: string | null;
  readonly exitCode: number | null;
  readonly lastRun: PublicRun | null;
  readonly lastFailure: PublicRun | null;
  readonly recentRuns: readonly PublicRun[];
  readonly instances: readonly InstanceStatus[];
}

export function toPublic(record: RunRecord): PublicRun {
  return { ...record, startedAt: new Date(record.startedAt).toISOString() };
}

export function fromPublic(run: PublicRun): RunRecord {
  return { ...run, startedAt: Date.parse(run.startedAt) };
}

/** What a stored status means once its supervisor is known to be dead. */
export function afterDeath(status: Status): Status {
  const reason = status.reason ?? (status.state === 'stopping' ? 'Stopping' : 'Running');
  const idle = { detail: 'finished', pid: null, runStartedAt: null, nextStartAt: null, ready: false } as const;
  const instances = status.instances.map((instance) => ({ ...instance, ...idle }));
  return { ...status, state: 'finished', live: false, ready: false, runStartedAt: null, reason, instances };
}
