// Finds the instances that a command has set to work, by comparing the pool before and after it.
import { type Instance, isAtWork, resultOf } from '../../instance/instance.ts';
import { reconsider, renew } from '../../instance/intents.ts';
import { activeOf } from '../blocks.ts';
import { allOf, desiredOf, type Goal, type Pool } from '../state.ts';
import type { PoolTransition } from '../transition.ts';
import { goalFor } from './goals.ts';

export function activeKeys(pool: Readonly<Pool>): ReadonlySet<string> {
  return new Set(activeOf(pool, allOf(pool)).map(({ key }) => key));
}

/** Gives it the present release, and a trial of its own. A run that was never asked to end simply goes on. */
export function startAnew(pool: PoolTransition, instance: Instance): Instance {
  const transition = pool.change(instance);
  if (isAtWork(transition.state)) return transition.state;
  const { program, release } = desiredOf(pool.state, instance);
  renew(transition, program, release.generation);
  reconsider(transition);
  return transition.state;
}

/** Starts the instances that are active now and were not before, and returns them. */
export function startNewlyActive(pool: PoolTransition, before: ReadonlySet<string>): readonly Instance[] {
  const started = activeOf(pool.state, allOf(pool.state)).filter(({ key }) => !before.has(key));
  return started.map((instance) => startAnew(pool, instance));
}

/** Waits until the started instances are ready. Those from which no new run is to come are left out. */
export function goalsForStarted(instances: readonly Instance[]): readonly (readonly [string, Goal])[] {
  const isComing = (instance: Instance): boolean => {
    const { run, trial, isDue } = instance;
    const hasNewRun = run !== null && run.number > trial.afterRun && !run.exit;
    if (resultOf(instance) || (isAtWork(instance) && run?.stage === 'alive')) return false;
    return hasNewRun || isDue || (instance.nextProgram ?? instance.program).settings.schedule === null;
  };
  return instances.filter(isComing).map((instance) => goalFor(instance, 'started'));
}
