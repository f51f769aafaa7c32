// Whether one dependency has come about, will, or never can.
import type { Dependency } from '../../config/plan/plan.ts';
import { hasFailed, type Instance, resultOf } from '../instance/instance.ts';
import { countedOf, fatalFailureOf, programReadyFrom } from './readiness.ts';
import { isOutdated, type Pool } from './state.ts';
import type { Wanted } from './wanted.ts';

/**
 * The monotonic time from which it holds, or the instance whose failure means that it never will. A program that has
 * run before makes do with those instances of its dependency that have not failed.
 */
export function prospectOf(
  pool: Readonly<Pool>,
  { program, condition }: Dependency,
  present: readonly Instance[],
  hasRun: boolean,
): number | Instance {
  // supervisord's clients add and remove programs one at a time.
  const wanted = pool.wanted.get(program);
  const keys = new Set(present.map(({ key }) => key));
  const isBeingReplaced = pool.recycles.some(({ key, cause }) => cause !== 'max-lifetime' && keys.has(key));
  if (!wanted || wanted.isGone || isBeingReplaced) return Infinity;
  if (condition === 'ready') {
    const able = countedOf(present).filter((instance) => !hasFailed(instance));
    const judged = hasRun && able.length > 0 ? able : present;
    return fatalFailureOf(wanted, judged) ?? programReadyFrom(pool, wanted, judged);
  }
  const staying = present.filter(({ removedFor }) => !removedFor);
  const isDone = staying.length > 0 && staying.every((instance) => hasCompleted(pool, instance, hasRun));
  return staying.find(hasFailed) ?? (isDone ? -Infinity : Infinity);
}

/** Not while the old half of an overlap runs. And a changed job must run again before its dependents start anew. */
export function hasCompleted(pool: Readonly<Pool>, instance: Instance, hasRun: boolean): boolean {
  return resultOf(instance)?.exitCode === 0 && instance.replaces === null && !(hasRun && isOutdated(pool, instance));
}

export function hasRunBefore({ hasStarted }: Wanted, instances: readonly Instance[]): boolean {
  return hasStarted || instances.some(({ everStarted }) => everStarted);
}

export function describeUnmet({ program, condition }: Dependency): string {
  return `${program}, which it depends on, has failed and will not ${condition === 'ready' ? 'be ready' : 'complete'}`;
}
