// Which runs hold a job. That is sampled only while something depends on the answer.
import type { Program } from '../../config/plan/plan.ts';
import { recordActivity, showsActivity } from '../instance/activity.ts';
import { isQuieting } from '../instance/end-run.ts';
import { type Instance, isAtWork } from '../instance/instance.ts';
import type { PoolEvent } from '../protocol.ts';
import { type Desired, isProven, surplusOf } from './desired.ts';
import { allOf, desiredOf, type Pool } from './state.ts';
import type { PoolTransition } from './transition.ts';

const SAMPLE_EVERY_MS = 250;

const canBeSampled = ({ run, program }: Instance): boolean => run?.stage === 'alive' && showsActivity(program);

/** The slots whose runs can be sampled, among those that `isWanted` picks. */
export function slotsToSample(pool: Readonly<Pool>, isWanted: (instance: Instance) => boolean): readonly number[] {
  return allOf(pool).flatMap((instance) => (canBeSampled(instance) && isWanted(instance) ? instance.slot : []));
}

/** A finished job would prove its release. */
export function isUnproven(pool: Readonly<Pool>, instance: Instance): boolean {
  return !isProven(desiredOf(pool, instance));
}

/** Samples the runs that a shrink, a stop signal or a command is waiting for. */
export function watchActivity(pool: PoolTransition): void {
  const { state } = pool;
  const slots = slotsToSample(state, (instance) => {
    if (!isAtWork(instance)) return isQuieting(instance.run);
    return surplusOf(desiredOf(state, instance)) > 0 || (state.commands.length > 0 && isUnproven(state, instance));
  });
  if (slots.length === 0 || !pool.hasReached(state.nextActivitySampleAt)) return;
  state.nextActivitySampleAt = pool.at.now + SAMPLE_EVERY_MS;
  pool.hasReached(state.nextActivitySampleAt);
  pool.emit({ type: 'sampleActivity', slots });
}

export function onActivitySampled(pool: PoolTransition, event: PoolEvent & { readonly type: 'activitySampled' }): void {
  for (const { slot, run: number, ...sample } of event.runs) {
    const instance = pool.state.instances[slot];
    if (instance?.run?.number !== number || instance.run.stage !== 'alive') continue;
    const transition = pool.change(instance);
    if (transition.state.run) recordActivity(transition, transition.state.run, sample);
  }
}

/** A reading that has not changed still matters if it is added to the busy runs, or if a shrink waits for a fresh one. */
export function needsEveryReading(pool: Readonly<Pool>, name: string): boolean {
  const desired = pool.desired.get(name);
  if (!desired?.demand) return false;
  const { program, demand, numbers } = desired;
  if (surplusOf(desired) > 0) return true;
  return showsActivity(program) && (program.range ? numbers.size > 0 : addsBusyRuns(program) || demand.backlog > 0);
}

/** These sources cannot see a job once it has been taken, so --busy-file supplies that part. */
function addsBusyRuns({ settings: { backlog, busyFile } }: Program): boolean {
  return busyFile !== null && (backlog === null || backlog.kind === 'list' || backlog.kind === 'celery');
}

/** The backlog is at least the ready jobs plus the busy runs. Most sources count the jobs in flight themselves. */
export function withBusyRuns(pool: Readonly<Pool>, program: Program, jobs: number): number {
  const isBusy = ({ name, run }: Instance): boolean =>
    name.program === program.name && run?.stage === 'alive' && run.activity?.busy === true;
  const busy = allOf(pool).filter(isBusy).length;
  return addsBusyRuns(program) ? jobs + busy : Math.max(jobs, busy);
}

/** Since when its source has had nothing in flight, so that no run can hold a job; null if that is not so. */
export function emptySince({ demand }: Desired): number | null {
  return demand?.source === 'readable' ? demand.emptySince : null;
}

/** What status says of a run: its own sample, or else that its source is empty. Null if neither tells. */
export function activityOf(
  pool: Readonly<Pool>,
  instance: Instance,
): { readonly busy: boolean; readonly since: number } | null {
  const { run, program } = instance;
  if (run?.stage !== 'alive') return null;
  const { activity } = run;
  if (activity && activity.busy !== null) return { busy: activity.busy, since: activity.since };
  const desired = desiredOf(pool, instance);
  const since = emptySince(desired);
  // Celery's running tasks are in no key by default, and a source that has never held a job may be the wrong one.
  const isTrusted = desired.demand?.hasHeldJob && program.settings.backlog?.kind !== 'celery';
  return since !== null && isTrusted ? { busy: false, since: Math.max(since, run.startedAt) } : null;
}
