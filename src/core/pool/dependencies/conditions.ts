// Whether one dependency has come about, will, or is down.
import type { Dependency } from '../../../config/plan/plan.ts';
import { hasFailed, type Instance, resultOf } from '../../instance/instance.ts';
import { isFailingProbation } from '../../instance/trial.ts';
import { activeOf, isStaying } from '../blocks.ts';
import { fatalFailureOf, programReadyFrom, upFrom } from '../readiness.ts';
import { type Group, type Groups, hasOldProgram, type Pool, retiredOf } from '../state.ts';

/** All that the conditions are judged by. */
export interface Facts {
  readonly pool: Readonly<Pool>;
  readonly groups: Groups;
  /** The programs of which a command is replacing an instance. */
  readonly beingReplaced: ReadonlySet<string>;
  readonly now: number;
}

export function factsOf(pool: Readonly<Pool>, groups: Groups, now: number): Facts {
  const beingReplaced = new Set<string>();
  for (const { goals } of pool.commands)
    for (const { until, name } of goals.values()) if (until === 'replaced') beingReplaced.add(name.program);
  return { pool, groups, beingReplaced, now };
}

export function hasRunBefore({ desired, instances }: Group): boolean {
  return desired.hasWorked || instances.some(({ everStarted }) => everStarted);
}

/** Not while an old run of it is left. A changed job must also run again before its dependents start anew. */
export function hasCompleted(pool: Readonly<Pool>, instance: Instance, hasRun: boolean): boolean {
  const isStale = hasRun && hasOldProgram(pool, instance);
  return resultOf(instance)?.exitCode === 0 && retiredOf(pool, instance).length === 0 && !isStale;
}

/**
 * The monotonic time from which the condition holds, or the instance whose failure keeps it from holding. A dependent
 * that has run before makes do with those instances of its dependency that have not failed.
 */
export function metFrom(facts: Facts, { program, condition }: Dependency, hasRun: boolean): number | Instance {
  const { pool, groups, beingReplaced, now } = facts;
  const group = groups.get(program);
  // supervisord's clients add and remove programs one at a time.
  if (!group || group.desired.isRemoved || beingReplaced.has(program)) return Infinity;
  // One that is on probation may be retried without end.
  const isDown = (instance: Instance): boolean => hasFailed(instance) || isFailingProbation(instance, false, now);
  if (condition === 'ready') {
    const able = activeOf(pool, group.instances).filter((instance) => !isDown(instance));
    const judged = hasRun && able.length > 0 ? { ...group, instances: able } : group;
    const from = programReadyFrom(pool, judged, upFrom);
    return fatalFailureOf(pool, judged) ?? (from === Infinity ? fatalFailureOf(pool, judged, isDown) : null) ?? from;
  }
  const staying = group.instances.filter((instance) => isStaying(pool, instance));
  // A job that itself still waits was meant to run again, and has not.
  const isDone =
    staying.length > 0 &&
    group.desired.awaits.length === 0 &&
    staying.every((instance) => hasCompleted(pool, instance, hasRun));
  return staying.find(hasFailed) ?? (isDone ? -Infinity : Infinity);
}

export function describeUnmet({ program, condition }: Dependency, culprit: Instance): string {
  const outcome = condition === 'ready' ? 'be ready' : 'complete';
  return `${program}, which it depends on, ${hasFailed(culprit) ? `has failed and will not ${outcome}` : 'is failing'}`;
}
