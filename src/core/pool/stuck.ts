// Fails the commands that would wait for ever for a dependency. The programs themselves go on waiting.
import type { Dependency } from '../../config/plan/plan.ts';
import { type Instance, resultOf } from '../instance/instance.ts';
import { describeUnmet, hasCompleted, hasRunBefore, prospectOf } from './prospects.ts';
import { isJudged } from './readiness.ts';
import { failRequests } from './requests.ts';
import { isOutdated, type Pool } from './state.ts';
import type { PoolTransition } from './transition.ts';
import type { Wanted } from './wanted.ts';

type Groups = ReadonlyMap<string, readonly Instance[]>;

/** Why only another command can bring a dependency about. */
interface Obstacle {
  readonly why: string;
  readonly isFailure: boolean;
}

/** `seen` ends a circle. */
function obstaclesTo(
  pool: Readonly<Pool>,
  groups: Groups,
  dependency: Dependency,
  hasRun: boolean,
  seen: Set<string>,
): readonly Obstacle[] {
  const { program, condition } = dependency;
  const wanted = pool.wanted.get(program);
  const present = groups.get(program) ?? [];
  const prospect = prospectOf(pool, dependency, present, hasRun);
  if (typeof prospect !== 'number') return [{ why: describeUnmet(dependency), isFailure: true }];
  if (prospect < Infinity || !wanted || wanted.isGone) return [];
  const needsStart = (what: string): readonly Obstacle[] => [
    { why: `${program}, which it depends on, ${what}. Use runagain start ${program}`, isFailure: false },
  ];
  const open = present.filter((each) => !each.removedFor && !hasCompleted(pool, each, hasRun));
  if (condition === 'ready' ? !isJudged(wanted, present) : open.some(({ paused }) => paused))
    return needsStart('is paused');
  const isQueued = ({ key }: Instance): boolean => pool.recycles.some((each) => each.key === key);
  const outdated = open.filter((each) => isOutdated(pool, each));
  if (condition === 'completed' && outdated.some((each) => resultOf(each) && !isQueued(each)))
    return needsStart('has not run since it was changed');
  const isHeld = open.some(({ awaitsDependency }) => awaitsDependency) || outdated.some(isQueued);
  return isHeld ? obstaclesBefore(pool, groups, wanted, seen) : [];
}

function obstaclesBefore(pool: Readonly<Pool>, groups: Groups, wanted: Wanted, seen: Set<string>): readonly Obstacle[] {
  const { name } = wanted.program;
  if (seen.has(name)) return [];
  seen.add(name);
  const hasRun = hasRunBefore(wanted, groups.get(name) ?? []);
  return wanted.awaits.flatMap((each) => obstaclesTo(pool, groups, each, hasRun, seen));
}

/** By `PROGRAM:N`, with the whole message as `why`. */
function stuckInstances(pool: Readonly<Pool>, groups: Groups): ReadonlyMap<string, Obstacle> {
  const stuck = new Map<string, Obstacle>();
  for (const [name, wanted] of pool.wanted) {
    const obstacles = wanted.awaits.length > 0 ? obstaclesBefore(pool, groups, wanted, new Set()) : [];
    const obstacle = obstacles.find(({ isFailure }) => isFailure) ?? obstacles[0];
    if (!obstacle) continue;
    const instances = groups.get(name) ?? [];
    const why = `${name} was not started${hasRunBefore(wanted, instances) ? ' anew' : ''}: ${obstacle.why}`;
    for (const each of instances)
      if (each.awaitsDependency || isOutdated(pool, each)) stuck.set(each.key, { ...obstacle, why });
  }
  return stuck;
}

export function failStuckRequests(pool: PoolTransition, groups: Groups): void {
  const { state } = pool;
  const stuck = stuckInstances(state, groups);
  for (const { id } of stuck.size > 0 ? state.requests : []) {
    const waits = state.waits.filter(({ requests, isOver }) => requests.includes(id) && !isOver);
    const parts = [
      ...waits.map(({ key, until }) => (until === 'ready' ? stuck.get(key) : undefined)),
      ...state.recycles.filter(({ requests }) => requests.includes(id)).map(({ key }) => stuck.get(key)),
    ];
    // A failure stops a release at once. Otherwise the command first does all that it can.
    const obstacle = parts.find((each) => each?.isFailure) ?? (parts.every(Boolean) ? parts[0] : undefined);
    if (obstacle) failRequests(pool, [id], { message: obstacle.why, culprit: null });
  }
}
