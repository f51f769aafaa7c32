import { readyFrom } from '../core/instance/readiness.ts';
import type { RunRecord, State } from '../core/instance/state.ts';

export type StateName = 'running' | 'waiting' | 'stopping' | 'held' | 'finished';
export const STATE_NAMES: readonly StateName[] = ['running', 'waiting', 'stopping', 'held', 'finished'];

export type PublicRun = Omit<RunRecord, 'startedAt'> & { readonly startedAt: string };

export interface Status {
  readonly version: 1;
  readonly state: StateName;
  readonly live: boolean;
  readonly ready: boolean;
  readonly run: number;
  /** Null between runs. */
  readonly runStartedAt: string | null;
  readonly cleanExits: number;
  readonly recycles: number;
  readonly failures: number;
  readonly consecutiveFailures: number;
  /** Null until it is held or finished. */
  readonly reason: string | null;
  readonly exitCode: number | null;
  readonly lastRun: PublicRun | null;
  readonly lastFailure: PublicRun | null;
  readonly recentRuns: readonly PublicRun[];
}

export function toPublic(record: RunRecord): PublicRun {
  return { ...record, startedAt: new Date(record.startedAt).toISOString() };
}

export function fromPublic(run: PublicRun): RunRecord {
  return { ...run, startedAt: Date.parse(run.startedAt) };
}

export function stateName({ phase, stop, run }: Readonly<State>): StateName {
  if (phase.name === 'finished' || phase.name === 'held') return phase.name;
  if (stop) return 'stopping';
  return run && run.stage !== 'preparing' ? 'running' : 'waiting';
}

export function statusOf(state: Readonly<State>, now: number): Status {
  const { phase, run, totals, history } = state;
  const recentRuns = history.recentRuns.map(toPublic);
  const result = 'result' in phase ? phase.result : null;
  return {
    version: 1,
    state: stateName(state),
    live: phase.name !== 'finished',
    ready: now >= readyFrom(state),
    run: run?.number ?? history.runNumber,
    runStartedAt: run && new Date(run.startedAtWall).toISOString(),
    cleanExits: totals.clean,
    recycles: totals.recycled,
    failures: totals.failed,
    consecutiveFailures: state.streak.failures,
    reason: result?.reason ?? null,
    exitCode: result?.exitCode ?? null,
    lastRun: recentRuns.at(-1) ?? null,
    lastFailure: history.lastFailure && toPublic(history.lastFailure),
    recentRuns,
  };
}

/** What a stored status means once its supervisor is known to be dead. */
export function afterDeath(status: Status): Status {
  const reason = status.reason ?? (status.state === 'stopping' ? 'Stopping' : 'Running');
  return { ...status, state: 'finished', live: false, ready: false, runStartedAt: null, reason };
}
