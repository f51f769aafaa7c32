// `dependsOn`: holds programs back until what they need has come about.
import type { Dependency } from '../../../config/plan/plan.ts';
import { proceed } from '../../instance/between-runs.ts';
import { hasFailed, type Instance, resultOf } from '../../instance/instance.ts';
import { blockOf } from '../blocks.ts';
import type { Group, Groups } from '../state.ts';
import type { PoolTransition } from '../transition.ts';
import { describeUnmet, factsOf, hasRunBefore, metFrom } from './conditions.ts';

/** Programs that one command starts or restarts wait for each other, as they did at first. */
export function awaitEachOther(pool: PoolTransition, names: ReadonlySet<string>): void {
  for (const name of names) {
    const desired = pool.state.desired.get(name);
    if (!desired || desired.isRemoved) continue;
    const awaits = desired.program.dependsOn.filter((each) => names.has(each.program) || desired.awaits.includes(each));
    pool.desire({ ...desired, awaits });
  }
}

function failDependents(pool: PoolTransition, group: Group, dependency: Dependency, culprit: Instance): void {
  const detail = `${group.desired.program.name} was not started: ${describeUnmet(dependency, culprit)}`;
  const result = { reason: 'DependencyFailed', exitCode: resultOf(culprit)?.exitCode ?? 1, detail } as const;
  for (const instance of group.instances) {
    const isWaiting = instance.phase.name === 'waiting' && blockOf(pool.state, instance) === 'dependency';
    if (isWaiting && !instance.nextProgram) proceed(pool.change(instance), { result });
  }
}

/** Strikes off the dependencies that have come about. A program that has never run fails with its dependency. */
export function checkDependencies(pool: PoolTransition, groups: Groups): void {
  const waiting = [...groups.values()].filter(({ desired }) => desired.awaits.length > 0);
  if (waiting.length === 0) return;
  const facts = factsOf(pool.state, groups, pool.at.now);
  for (const group of waiting) {
    const { desired } = group;
    const hasRun = hasRunBefore(group);
    const awaits = desired.awaits.filter((dependency) => {
      const from = metFrom(facts, dependency, hasRun);
      if (typeof from === 'number') return !pool.hasReached(from);
      if (!hasRun && hasFailed(from)) failDependents(pool, group, dependency, from);
      return true;
    });
    if (awaits.length < desired.awaits.length) pool.desire({ ...desired, awaits });
  }
}
