// Makes a new plan what is desired, program by program.
import { afterReload, runsAlike } from '../../../config/plan/difference.ts';
import { objectionTo } from '../../../config/plan/instance-command.ts';
import { MOST_INSTANCES } from '../../../config/values/limits.ts';
import type { Dependency, Program } from '../../../config/plan/plan.ts';
import { newDemand } from '../../backlog/demand.ts';
import type { ControlCommand } from '../../control.ts';
import { type Block, hasProcesses, type Instance } from '../../instance/instance.ts';
import { isFailingProbation } from '../../instance/trial.ts';
import { applySizes } from '../backlog.ts';
import { blockOf, isActive } from '../blocks.ts';
import {
  type Desired,
  hasBacklog,
  isProven,
  mostOf,
  newDesired,
  newRelease,
  normalizePauses,
  withModes,
} from '../desired.ts';
import { withNewRelease } from '../releases/release.ts';
import { allOf, desiredOf, type Goal, type Group, groupsOf, hasOldProgram, type Pool, slotsOf } from '../state.ts';
import type { PoolTransition } from '../transition.ts';
import { updateWatchers } from '../watchers.ts';
import type { Answer } from './choose.ts';
import { goalFor } from './goals.ts';
import { activeKeys, goalsForStarted, startAnew, startNewlyActive } from './started.ts';

const WAITS: readonly (Block | null)[] = ['pause', 'dependency'];

/** A command runs with the program's variables and directory, and Laravel's prefix comes from a variable. */
function sourceOf({ settings, recipe }: Program): string {
  const { backlog, backlogCmd, backlogUrl, backlogPrefix } = settings;
  return JSON.stringify([
    backlog,
    backlogCmd,
    backlogUrl,
    backlogPrefix,
    recipe.variables.toSorted(),
    recipe.directory,
  ]);
}

/** A command may still have goals for an earlier program of this name, and only a later generation can meet those. */
function firstGenerationOf({ commands }: Readonly<Pool>, { name }: Program): number {
  const goals = commands.flatMap((command) => [...command.goals.values()]);
  const wanted = goals.filter((goal) => goal.name.program === name && goal.until === 'replaced');
  return wanted.reduce((most, { generation }) => (generation < Infinity ? Math.max(most, generation) : most), 1);
}

/** Pauses stay, and so does a count from `scale` unless the file's own has changed. */
function afterChange(
  pool: Readonly<Pool>,
  before: Desired | undefined,
  program: Program,
  changed: ReadonlySet<string>,
): Desired {
  if (!before) return { ...newDesired(program), release: newRelease(program, firstGenerationOf(pool, program)) };
  // Its last runs are still draining, and they must count as outdated.
  if (before.isRemoved) return withNewRelease({ ...newDesired(program), release: before.release });
  const old = before.program;
  const keepsCount = program.range !== null || (old.range === null && old.instances === program.instances);
  const count = keepsCount ? before.count : program.instances;
  const keptDemand =
    before.demand && sourceOf(old) === sourceOf(program) ? { ...before.demand, size: count } : newDemand(count);
  // A changed program waits for the dependencies that are new to it, or that this reload starts anew.
  const isAwaited = ({ program: name }: Dependency): boolean =>
    before.awaits.some((each) => each.program === name) ||
    !old.dependsOn.some((each) => each.program === name) ||
    (changed.has(program.name) && changed.has(name));
  const kept = normalizePauses({
    ...before,
    program,
    count,
    awaits: program.dependsOn.filter(isAwaited),
    demand: hasBacklog(program) ? keptDemand : null,
  });
  const desired = changed.has(program.name) ? withNewRelease(kept) : kept;
  return program.startsPaused ? desired : withModes(desired, null, (mode) => (mode === 'unstarted' ? 'run' : mode));
}

/** An instance that already runs what is desired takes the new copy of it, so that it is not outdated. */
function recognizeUnchanged(pool: PoolTransition): void {
  const verdicts = new Map<Program, boolean>();
  for (const instance of allOf(pool.state)) {
    const { program: desired } = desiredOf(pool.state, instance);
    const { state } = pool.change(instance);
    if (!verdicts.has(state.program)) verdicts.set(state.program, runsAlike(state.program, desired));
    if (verdicts.get(state.program)) state.program = desired;
    // One that was about to change its program changes to the newest.
    state.nextProgram &&= state.program === desired ? null : desired;
  }
}

/** Whether it has, or will have, a run of a program that the file no longer describes. */
function isBehind(pool: Readonly<Pool>, instance: Instance): boolean {
  const { program } = desiredOf(pool, instance);
  const hasOldRun = slotsOf(pool, instance.key).some((slot) => hasProcesses(slot) && slot.program !== program);
  return hasOldRun || (isActive(pool, instance) && instance.program !== program);
}

/** The goals that bring the instances of one program in line with the file. */
function goalsFor(
  pool: PoolTransition,
  { desired, instances }: Group,
  isChanged: boolean,
): readonly (readonly [string, Goal])[] {
  const { state, at } = pool;
  const leaving = instances.filter(({ name }) => name.instance >= mostOf(desired));
  const others = instances.filter(({ name }) => name.instance < mostOf(desired));
  const isBroken = (instance: Instance): boolean =>
    isActive(state, instance) && isFailingProbation(instance, isProven(desired), at.now);
  const isAnyBehind = others.some((instance) => isBehind(state, instance));
  const toReplace = others.filter((instance) => isBehind(state, instance) || (isAnyBehind && isBroken(instance)));
  // The same file is tried again as a new release, and on the instances that it broke before any good one is risked.
  const isRetry = isAnyBehind && !isChanged && (desired.release.status === 'failed' || others.some(isBroken));
  if (isRetry) pool.desire(withNewRelease(desired));
  const generation = desired.release.generation + Number(isRetry);
  return [
    ...leaving.map((instance) => goalFor(instance, 'removed')),
    ...toReplace.map((instance) => goalFor(instance, 'replaced', generation)),
  ];
}

export function reload(pool: PoolTransition, command: ControlCommand<'reload'>, obstacle: string | null): Answer {
  const { state } = pool;
  if (!pool.isPool && command.plan.isPool)
    return 'the file now asks for a pool, and runagain was started for a single command. That needs a new container';
  const plan = afterReload(pool.plan, command.plan);
  const before = state.desired;
  const isKept = (program: Program, old: Desired | undefined): boolean =>
    old?.isRemoved === false && runsAlike(old.program, program);
  const changed = new Set(plan.programs.flatMap((each) => (isKept(each, before.get(each.name)) ? [] : each.name)));
  const staying = plan.programs.map((program) => afterChange(pool.state, before.get(program.name), program, changed));
  const total = staying.reduce((sum, { program, count }) => sum + (program.range ? 0 : count), 0);
  if (total > MOST_INSTANCES)
    return `with the counts from runagain scale, there would be ${total} instances. Scale down to ${MOST_INSTANCES} first`;
  const scaled = staying.filter(({ program, count }) => !program.range && count !== program.instances);
  const objection = obstacle ?? scaled.map(({ program, count }) => objectionTo(plan, program, count)).find(Boolean);
  if (objection) return objection;

  const names = new Set(plan.programs.map(({ name }) => name));
  const removed = [...before.values()].filter(({ program }) => !names.has(program.name));
  const wereActive = activeKeys(state);
  const wereWaiting = allOf(state).filter((each) => WAITS.includes(blockOf(state, each)) || each.phase.name === 'new');
  state.plan = plan;
  pool.desireOnly([...staying, ...removed.map((each) => ({ ...each, isRemoved: true, count: 0, awaits: [] }))]);
  updateWatchers(pool, before, state.desired);
  recognizeUnchanged(pool);
  applySizes(pool);
  const goals = new Map([...groupsOf(state)].flatMap(([name, group]) => goalsFor(pool, group, changed.has(name))));
  // These have no work to go on with, so they must not start the old program while they wait to be replaced.
  for (const instance of wereWaiting) {
    const fresh = pool.change(instance).state;
    if (hasOldProgram(state, fresh)) startAnew(pool, fresh);
  }
  for (const [key, goal] of goalsForStarted(startNewlyActive(pool, wereActive)))
    if (!goals.has(key)) goals.set(key, goal);
  return { goals, cause: 'reload', changed: [...goals.keys()] };
}
