// Finds the programs that would wait for ever for a dependency, so that a command can fail instead of waiting with them.
import type { Dependency } from '../../../config/plan/plan.ts';
import { resultOf } from '../../instance/instance.ts';
import { blockOf, isStaying } from '../blocks.ts';
import { isJudged } from '../readiness.ts';
import { type Group, hasOldProgram } from '../state.ts';
import { describeUnmet, type Facts, hasCompleted, hasRunBefore, metFrom } from './conditions.ts';

/** Why only another command can bring a dependency about. */
export interface Obstacle {
  readonly why: string;
  readonly isFailure: boolean;
}

/** A group is returned where the dependency is itself waiting, so that its own obstacle is the answer. */
function obstacleTo(facts: Facts, dependency: Dependency, hasRun: boolean): Obstacle | Group | null {
  const { pool, groups, beingReplaced } = facts;
  const { program, condition } = dependency;
  const group = groups.get(program);
  const from = metFrom(facts, dependency, hasRun);
  if (typeof from !== 'number') return { why: describeUnmet(dependency, from), isFailure: true };
  if (from < Infinity || !group || group.desired.isRemoved) return null;
  const needsStart = (what: string): Obstacle => ({
    why: `${program}, which it depends on, ${what}. Use runagain start ${program}`,
    isFailure: false,
  });
  const open = group.instances.filter((each) => isStaying(pool, each) && !hasCompleted(pool, each, hasRun));
  const isPaused =
    condition === 'ready' ? !isJudged(pool, group) : open.some((each) => blockOf(pool, each) === 'pause');
  if (isPaused) return needsStart('is paused');
  const isStale = condition === 'completed' && open.some((each) => resultOf(each) && hasOldProgram(pool, each));
  if (isStale && !beingReplaced.has(program)) return needsStart('has not run since it was changed');
  const isWaiting = open.some((each) => blockOf(pool, each) === 'dependency' && !each.run);
  return isWaiting || condition === 'completed' || beingReplaced.has(program) ? group : null;
}

/** By program. Each is looked at once, so a long chain costs no more than its length. */
export function obstaclesOf(facts: Facts): ReadonlyMap<string, Obstacle | null> {
  const known = new Map<string, Obstacle | null>();
  const find = (group: Group): Obstacle | null => {
    const { program, awaits } = group.desired;
    if (known.has(program.name)) return known.get(program.name) ?? null;
    // This ends a circle.
    known.set(program.name, null);
    const obstacles = awaits.map((dependency) => {
      const found = obstacleTo(facts, dependency, hasRunBefore(group));
      return found && 'desired' in found ? find(found) : found;
    });
    const obstacle = obstacles.find((each) => each?.isFailure) ?? obstacles.find(Boolean) ?? null;
    known.set(program.name, obstacle);
    return obstacle;
  };
  for (const group of facts.groups.values()) find(group);
  return known;
}
