// A command is a list of goals. They are judged from the state alone, so a command that says it is done is telling the truth.
import type { Program } from '../../../config/plan/plan.ts';
import { hasProcesses, type Instance, isAtWork, resultOf, staysScheduled } from '../../instance/instance.ts';
import type { RecycleCause } from '../../instance/state.ts';
import { passesAt } from '../../instance/trial.ts';
import { wouldRunAgain } from '../../instance/verdict.ts';
import { blockOf, isActive, isStaying } from '../blocks.ts';
import { factsOf, hasRunBefore } from '../dependencies/conditions.ts';
import { type Obstacle, obstaclesOf } from '../dependencies/obstacles.ts';
import { type Desired, isProven, modeOf, mostOf } from '../desired.ts';
import { workLingeringOf } from '../lingering-runs.ts';
import { failureOf } from '../releases/release.ts';
import {
  type Command,
  currentOf,
  type Goal,
  type Group,
  type Groups,
  hasOldProgram,
  type Pool,
  slotsOf,
} from '../state.ts';
import type { PoolTransition } from '../transition.ts';
import { type Failure, isDrain, replyDone, replyFailed, replyProgress } from './replies.ts';

type Standing = 'met' | 'open' | Failure;

export function goalFor({ key, name }: Instance, until: Goal['until'], generation?: number): readonly [string, Goal] {
  return [key, { name, until, generation: generation ?? (until === 'started' ? 0 : Infinity) }];
}

/** Whether the slot has a process that this goal waits to see gone. */
export function isInTheWay(slot: Instance, { generation }: Goal): boolean {
  return hasProcesses(slot) && (slot.run?.generation ?? 0) < generation;
}

export function hasOldRun(pool: Readonly<Pool>, key: string, goal: Goal): boolean {
  const isLingering = isDrain(goal) && workLingeringOf(pool, key).length > 0;
  return isLingering || slotsOf(pool, key).some((slot) => isInTheWay(slot, goal));
}

/** A restart that no run can follow would only end the work in hand. */
export function objectionToRestart(instance: Instance, cause: RecycleCause): string | null {
  const { key, run, streak, program } = instance;
  if (!run || run.exit || run.stage === 'preparing' || wouldRunAgain(instance, cause)) return null;
  const { maxRuns } = program.settings;
  const limit = streak.runs + 1 >= (maxRuns ?? Infinity) ? `--max-runs ${maxRuns}` : '--restart never';
  return `run ${run.number} of ${key} is the last that ${limit} allows, so no run could follow it. Let it finish`;
}

/** A job that others wait for has not passed until it has completed. */
function mustComplete({ plan }: Readonly<Pool>, { name, program }: Instance): boolean {
  const awaitsIt = ({ dependsOn }: Program): boolean =>
    dependsOn.some((each) => each.program === name.program && each.condition === 'completed');
  return program.settings.restart !== 'always' && plan.programs.some(awaitsIt);
}

function standingOfNewRun(pool: PoolTransition, desired: Desired, instance: Instance, goal: Goal): Standing {
  const { key, trial, isDue } = instance;
  const result = resultOf(instance);
  // Only a restart's proof is fresh. By the time of a `start` or a `scale`, the code on disk may be another.
  const hasPassed = pool.hasReached(passesAt(instance, goal.until === 'replaced' && isProven(desired)));
  if (result?.exitCode === 0 || (hasPassed && (goal.until === 'started' || !mustComplete(pool.state, instance))))
    return 'met';
  if (trial.hasFailed) return { message: `${key} failed before it was ready`, culprit: instance };
  if (result?.detail !== undefined) return { message: `${key} has given up, as ${result.reason}: ${result.detail}` };
  if (result) return { message: `${key} has given up, as ${result.reason}`, culprit: instance };
  if (!staysScheduled(instance) || isDue || hasProcesses(instance)) return 'open';
  return goal.until === 'started' ? { message: `the run of ${key} was called off` } : 'met';
}

function standingOfReplacement(
  pool: PoolTransition,
  group: Group,
  instance: Instance,
  goal: Goal,
  cause: RecycleCause,
): Standing {
  const { state } = pool;
  if (!isActive(state, instance)) return 'met';
  if (instance.trial.generation >= goal.generation) return standingOfNewRun(pool, group.desired, instance, goal);
  // The rollout has not reached it yet, and in these cases never will.
  const culprit = group.desired.release.status === 'failed' && failureOf(group);
  if (culprit) return { message: `${culprit.key} failed before it was ready`, culprit };
  const objection = isAtWork(instance) && !hasOldProgram(state, instance) && objectionToRestart(instance, cause);
  return objection ? { message: objection } : 'open';
}

function standingOf(pool: PoolTransition, groups: Groups, { cause }: Command, key: string, goal: Goal): Standing {
  const { state } = pool;
  const { name, until } = goal;
  const group = groups.get(name.program);
  const instance = currentOf(state, key);
  const overtaken = (what: string): Failure => ({ message: `another command has ${what} ${key}` });
  const isWanted = group !== undefined && name.instance < mostOf(group.desired);
  const isPaused = group !== undefined && modeOf(group.desired, name.instance) !== 'run';
  const onceGone = (): Standing => (hasOldRun(state, key, goal) ? 'open' : 'met');
  switch (until) {
    case 'paused':
      return isWanted && !isPaused ? overtaken('resumed') : onceGone();
    case 'removed':
      return isWanted ? overtaken('brought back') : onceGone();
    case 'started':
      if (!isWanted || isPaused) return overtaken(isWanted ? 'paused' : 'removed');
      // A backlog may take it away again.
      return instance && isStaying(state, instance) ? standingOfNewRun(pool, group.desired, instance, goal) : 'met';
    case 'replaced': {
      const standing = group && instance ? standingOfReplacement(pool, group, instance, goal, cause) : 'met';
      return standing === 'met' ? onceGone() : standing;
    }
  }
}

/** Returns what is left of the command, which is the same object if nothing has changed. */
function judge(pool: PoolTransition, groups: Groups, command: Command): Command | null {
  const left: string[] = [];
  const over: string[] = [];
  for (const [key, goal] of command.goals) {
    const standing = standingOf(pool, groups, command, key, goal);
    if (typeof standing === 'object' && command.id !== null) return replyFailed(pool, command, standing);
    if (standing === 'open') left.push(key);
    // The instances of a `restart --together` stay listed, since that is what holds them back.
    else if (standing !== 'met' || (!isDrain(goal) && !command.isDrainingTogether)) over.push(key);
  }
  if (left.length === 0) {
    replyDone(pool, command);
    return null;
  }
  const reported = replyProgress(pool, command, left);
  if (over.length === 0) return reported;
  const goals = new Map(command.goals);
  for (const key of over) goals.delete(key);
  return { ...reported, goals };
}

function update(pool: PoolTransition, change: (command: Command) => Command | null): void {
  const before = pool.state.commands;
  const after = before.map(change);
  if (after.some((each, index) => each !== before[index])) pool.setCommands(after.filter((each) => each !== null));
}

export function judgeCommands(pool: PoolTransition, groups: Groups): void {
  update(pool, (command) => judge(pool, groups, command));
}

/** Fails the commands that would wait for ever for a dependency. The programs themselves go on waiting. */
export function failStuckCommands(pool: PoolTransition, groups: Groups): void {
  const { state, at } = pool;
  if (state.commands.length === 0 || [...state.desired.values()].every(({ awaits }) => awaits.length === 0)) return;
  const obstacles = obstaclesOf(factsOf(state, groups, at.now));
  const obstacleTo = ([key, goal]: readonly [string, Goal]): Obstacle | null => {
    const { program } = goal.name;
    const [obstacle, group, instance] = [obstacles.get(program), groups.get(program), currentOf(state, key)];
    if (!obstacle || !group || !instance || isDrain(goal) || !isActive(state, instance)) return null;
    const isWaiting = instance.trial.generation < goal.generation || (blockOf(state, instance) && !instance.run);
    const why = `${program} was not started${hasRunBefore(group) ? ' anew' : ''}: ${obstacle.why}`;
    return isWaiting ? { ...obstacle, why } : null;
  };
  update(pool, (command) => {
    const open = [...command.goals].filter(([key, goal]) => !isDrain(goal) || hasOldRun(state, key, goal));
    const found = open.map(obstacleTo);
    // A failure stops a release at once. Otherwise the command first does all that it can.
    const obstacle = found.find((each) => each?.isFailure) ?? (found.every(Boolean) ? found[0] : null);
    return obstacle ? replyFailed(pool, command, { message: obstacle.why }) : command;
  });
}
