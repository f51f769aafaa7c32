// `dependsOn`: holds programs back until what they need has come about, and orders the end of programs.
import type { Dependency } from '../../config/plan/plan.ts';
import { proceed } from '../instance/between-runs.ts';
import { type Instance, resultOf } from '../instance/instance.ts';
import { reconsider } from '../instance/intents.ts';
import { describeUnmet, hasRunBefore, prospectOf } from './prospects.ts';
import { countedOf } from './readiness.ts';
import { allOf, byProgram, type Pool, wantedFor } from './state.ts';
import { failStuckRequests } from './stuck.ts';
import type { PoolTransition } from './transition.ts';
import type { Wanted } from './wanted.ts';

/** Programs that one command starts wait for each other, as they did at first. */
export function awaitEachOther(pool: PoolTransition, names: ReadonlySet<string>): void {
  for (const name of names) {
    const wanted = wantedFor(pool.state, name);
    const awaits = wanted.program.dependsOn.filter((each) => names.has(each.program) || wanted.awaits.includes(each));
    if (awaits.length === 0 || wanted.isGone) continue;
    pool.want({ ...wanted, awaits });
    pool.state.hasDependents = true;
  }
}

function failDependents(
  pool: PoolTransition,
  wanted: Wanted,
  instances: readonly Instance[],
  dependency: Dependency,
  culprit: Instance,
): void {
  const detail = `${wanted.program.name} was not started: ${describeUnmet(dependency)}`;
  const result = { reason: 'DependencyFailed', exitCode: resultOf(culprit)?.exitCode ?? 1, detail } as const;
  for (const instance of countedOf(instances)) {
    if (!instance.awaitsDependency || instance.phase.name !== 'waiting' || instance.nextProgram) continue;
    proceed(pool.change(instance), { result });
    pool.isUnsettled = true;
  }
}

export function releaseDependents(pool: PoolTransition): void {
  const { state, at } = pool;
  const groups = byProgram(state);
  let soonest = Infinity;
  for (const [name, wanted] of state.wanted) {
    const instances = groups.get(name) ?? [];
    const hasRun = hasRunBefore(wanted, instances);
    const awaits = wanted.awaits.filter((dependency) => {
      const prospect = prospectOf(state, dependency, groups.get(dependency.program) ?? [], hasRun);
      if (typeof prospect === 'number') {
        if (prospect > at.now) soonest = Math.min(soonest, prospect);
        return prospect > at.now;
      }
      if (!hasRun) failDependents(pool, wanted, instances, dependency, prospect);
      return true;
    });
    if (awaits.length < wanted.awaits.length) pool.want({ ...wanted, awaits });
  }
  for (const instance of allOf(state)) {
    if (!instance.awaitsDependency || wantedFor(state, instance.name.program).awaits.length > 0) continue;
    const transition = pool.change(instance);
    transition.state.awaitsDependency = false;
    reconsider(transition);
    pool.isUnsettled = true;
  }
  state.hasDependents = [...state.wanted.values()].some(({ awaits }) => awaits.length > 0);
  // Only once all else has settled is it known what will not come about.
  if (state.requests.length > 0 && !pool.isUnsettled) failStuckRequests(pool, groups);
  pool.setTimerAt('dependencies', soonest);
}

/** Of these programs, those that may be asked to end: the highest priority, and not what the others there depend on. */
export function firstToEnd(pool: Readonly<Pool>, names: Iterable<string>): ReadonlySet<string> {
  const programs = [...new Set(names)].map((name) => wantedFor(pool, name).program);
  const highest = Math.max(...programs.map(({ priority }) => priority));
  const first = programs.filter(({ priority }) => priority === highest);
  const needed = new Set(first.flatMap(({ dependsOn }) => dependsOn.map(({ program }) => program)));
  for (const name of needed)
    for (const { program } of pool.wanted.get(name)?.program.dependsOn ?? []) needed.add(program);
  const free = first.filter(({ name }) => !needed.has(name));
  // Programs that were updated one at a time can form a circle, and a stop must still end them.
  return new Set((free.length > 0 ? free : first).map(({ name }) => name));
}
