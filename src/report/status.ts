// The shape of the status. It is released, so fields are only ever added.
import type { Dependency } from '../config/plan/plan.ts';
import type { Why } from '../core/backlog/demand.ts';
import type { HangCause, InstanceName, RunRecord } from '../core/instance/state.ts';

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
  'failed',
  'scheduled',
] as const;
export type Detail = (typeof DETAILS)[number];

interface Counts {
  readonly cleanExits: number;
  readonly recycles: number;
  readonly failures: number;
  readonly consecutiveFailures: number;
}

type OlderRun = Pick<InstanceStatus, 'run' | 'pid' | 'runStartedAt'>;

export interface InstanceStatus extends InstanceName, Counts {
  readonly detail: Detail;
  /** The current or latest run; null before the first. */
  readonly run: number | null;
  readonly pid: number | null;
  readonly runStartedAt: string | null;
  readonly nextStartAt: string | null;
  readonly memoryBytes: number | null;
  /** Whether its run holds a job; null if that is not known, and absent from what an older release has stored. */
  readonly busy?: boolean | null;
  /** Since when `busy` has had its value, as far as has been seen. */
  readonly busySince?: string | null;
  readonly ready: boolean;
  /** Why not, going on from the instance's name. */
  readonly notReady?: string;
  /** It has failed for good. */
  readonly failed?: true;
  /** The watch that is ending its run. */
  readonly hung?: HangCause;
  /** The old half of an overlap. */
  readonly oldRun?: OlderRun;
  /** Scheduled runs from before `oldRun` that are still going on, the newest first. */
  readonly earlierRuns?: readonly OlderRun[];
  readonly heartbeatAgeMs?: number;
  readonly outputAgeMs?: number;
  readonly lastRun: PublicRun | null;
  /** The `--wait-for` targets that it found down, or the programs that it depends on. */
  readonly waitingFor?: readonly string[];
  /** The dependencies that have yet to come about. */
  readonly dependsOn?: readonly Dependency[];
  /** The names that a supervisord file gives it, which are targets too. */
  readonly processName?: string;
  readonly group?: string;
}

export interface ProgramStatus {
  readonly program: string;
  readonly group?: string;
  readonly ready: boolean;
  readonly notReady?: string;
  /** How many instances it is to have. */
  readonly wanted: number;
  /** Only with a source, and null while that cannot be read. */
  readonly backlog?: number | null;
  readonly keys?: readonly string[];
  /** Only with a range. */
  readonly min?: number;
  readonly max?: number;
  readonly why?: Why;
  /** How many more instances than `wanted` it keeps, because their runs are busy or may be. */
  readonly surplus?: number;
  /** Its cron expression. */
  readonly schedule?: string;
}

export interface Status extends Counts {
  readonly version: 1;
  readonly state: StateName;
  readonly live: boolean;
  readonly ready: boolean;
  /** The instance and the cause. */
  readonly notReady?: string;
  /** Of all programs that have a source. Null while one cannot be read. */
  readonly backlog?: number | null;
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
  /** Absent from what an older release has answered or stored. */
  readonly programs?: readonly ProgramStatus[];
}

export function toPublic(record: RunRecord): PublicRun {
  return { ...record, startedAt: new Date(record.startedAt).toISOString() };
}

export function fromPublic(run: PublicRun): RunRecord {
  return { ...run, startedAt: Date.parse(run.startedAt) };
}

export function totalBacklog(programs: readonly ProgramStatus[]): number | null | undefined {
  const backlogs = programs.flatMap(({ backlog }) => (backlog === undefined ? [] : backlog));
  if (backlogs.length === 0) return undefined;
  return backlogs.includes(null) ? null : backlogs.reduce((sum: number, each) => sum + (each ?? 0), 0);
}

/** What a stored status means once its supervisor is known to be dead. */
export function afterDeath(status: Status): Status {
  const reason = status.reason ?? (status.state === 'stopping' ? 'Stopping' : 'Running');
  const idle = { detail: 'finished', pid: null, runStartedAt: null, nextStartAt: null, ready: false } as const;
  const over = {
    busy: null,
    busySince: null,
    notReady: undefined,
    hung: undefined,
    oldRun: undefined,
    earlierRuns: undefined,
    heartbeatAgeMs: undefined,
  };
  const instances = status.instances.map((instance) => ({ ...instance, ...idle, ...over }));
  const ended = { state: 'finished', live: false, ready: false, notReady: undefined, programs: undefined } as const;
  return { ...status, ...ended, runStartedAt: null, reason, instances };
}
