// A release is a program's code and settings since the container's start, a `restart` or a `reload`.
//
// A rolling restart goes like this:
// 1. The command begins a release with a higher generation, and has the goal `replaced` for each instance.
// 2. rollout.ts picks one instance whose run has a lower generation, and asks that run to end.
// 3. Once a new run has lasted 10 s or ended clean, the release is proven, and a quarter are picked at a time.
// 4. The command is done when every goal is met. If a new run fails first, the command fails. Its goals go with it, so
//    nothing more is picked, and the other instances keep their old runs.
import { hasFailed, type Instance } from '../../instance/instance.ts';
import { passesAt } from '../../instance/trial.ts';
import { type Desired, isProven, newRelease } from '../desired.ts';
import { type Group, type Groups, retiredOf } from '../state.ts';
import type { PoolTransition } from '../transition.ts';

export function withNewRelease(desired: Desired): Desired {
  return { ...desired, release: newRelease(desired.program, desired.release.generation + 1) };
}

export function runsRelease({ release }: Desired, { trial }: Instance): boolean {
  return trial.generation === release.generation;
}

/** An instance of the release that has failed its trial. */
export function failureOf({ desired, instances }: Group): Instance | undefined {
  return instances.find((each) => runsRelease(desired, each) && (each.trial.hasFailed || hasFailed(each)));
}

/** Marks each release as proven or failed, by what its runs have shown. */
export function judgeReleases(pool: PoolTransition, groups: Groups): void {
  for (const group of groups.values()) {
    const { desired, instances } = group;
    if (desired.hasWorked && isProven(desired)) continue;
    const passed = instances
      .flatMap((instance) => [...retiredOf(pool.state, instance), instance])
      .filter((instance) => pool.hasReached(passesAt(instance, false)));
    const hasWorked = desired.hasWorked || passed.length > 0;
    const isNowProven = isProven(desired) || passed.some((instance) => runsRelease(desired, instance));
    const status = isNowProven ? 'proven' : failureOf(group) ? 'failed' : desired.release.status;
    if (hasWorked !== desired.hasWorked || status !== desired.release.status)
      pool.desire({ ...desired, hasWorked, release: { ...desired.release, status } });
  }
}
