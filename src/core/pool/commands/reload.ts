// Makes a new plan what is wanted, program by program.
import { afterReload, runsAlike } from '../../../config/plan/difference.ts';
import { objectionTo } from '../../../config/plan/instance-command.ts';
import { MOST_INSTANCES } from '../../../config/values/limits.ts';
import type { Dependency, Program } from '../../../config/plan/plan.ts';
import { newDemand } from '../../backlog/demand.ts';
import type { ControlCommand } from '../../control.ts';
import { type Instance, isLeaving } from '../../instance/instance.ts';
import { changeProgram, reconsider } from '../../instance/intents.ts';
import { queueDrain } from '../drains.ts';
import { queueRecycles } from '../recycles.ts';
import { setWanted } from '../starting.ts';
import { allOf, byProgram, isOutdated, programOf } from '../state.ts';
import type { PoolTransition } from '../transition.ts';
import { addWaits } from '../waits.ts';
import { hasBacklog, newWanted, tidied, type Wanted, withWishes } from '../wanted.ts';
import { type Answer, keysOf } from './choose.ts';
import { followWishes } from './pause.ts';
import { awaitStarted } from './scale.ts';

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

/** Pauses stay, and so does a count from `scale` unless the file's own has changed. */
function rewished(before: Wanted | undefined, program: Program, renewed: ReadonlySet<string>): Wanted {
  if (!before || before.isGone) return newWanted(program);
  const old = before.program;
  const keepsCount = program.range !== null || (old.range === null && old.instances === program.instances);
  const count = keepsCount ? before.count : program.instances;
  const keptDemand =
    before.demand && sourceOf(old) === sourceOf(program) ? { ...before.demand, size: count } : newDemand(count);
  // A changed program waits for the dependencies that are new to it, or that this reload starts anew.
  const isAwaited = ({ program: name }: Dependency): boolean =>
    before.awaits.some((each) => each.program === name) ||
    !old.dependsOn.some((each) => each.program === name) ||
    (renewed.has(program.name) && renewed.has(name));
  const wanted = tidied({
    ...before,
    program,
    count,
    awaits: program.dependsOn.filter(isAwaited),
    demand: hasBacklog(program) ? keptDemand : null,
  });
  return program.startsPaused ? wanted : withWishes(wanted, null, (wish) => (wish === 'unstarted' ? 'run' : wish));
}

/** An instance that already runs what is wanted takes the new copy of it, so that it is not outdated. */
function recognizeUnchanged(pool: PoolTransition): void {
  const verdicts = new Map<Program, boolean>();
  for (const instance of allOf(pool.state)) {
    const wanted = programOf(pool.state, instance);
    const current = (program: Program): Program => {
      if (!verdicts.has(program)) verdicts.set(program, runsAlike(program, wanted));
      return verdicts.get(program) ? wanted : program;
    };
    const { state } = pool.change(instance);
    state.program = current(state.program);
    state.nextProgram &&= state.program === wanted ? null : current(state.nextProgram);
  }
}

/** Those of a program's instances that need a restart. The others take the new program for their next run. */
function toRoll(pool: PoolTransition, instances: readonly Instance[]): readonly Instance[] {
  const { state } = pool;
  const staying = instances.filter((instance) => !isLeaving(instance));
  const outdated = staying.filter((instance) => {
    if (!isOutdated(state, instance)) return false;
    if (!instance.paused) return true;
    changeProgram(pool.change(instance), programOf(state, instance));
    reconsider(pool.change(instance));
    return false;
  });
  // One that an earlier reload has broken is tried again first, before another good one is risked.
  const isBroken = (instance: Instance): boolean =>
    instance.sparedBy !== null &&
    !instance.paused &&
    !instance.run &&
    !instance.awaitsDependency &&
    instance.phase.name !== 'new';
  return outdated.length > 0 ? staying.filter((instance) => outdated.includes(instance) || isBroken(instance)) : [];
}

export function reload(
  pool: PoolTransition,
  command: ControlCommand<'reload'>,
  id: number,
  obstacle: string | null,
): Answer {
  const { state } = pool;
  if (!pool.isPool && command.plan.isPool)
    return 'the file now asks for a pool, and runagain was started for a single command. That needs a new container';
  const plan = afterReload(pool.plan, command.plan);
  const before = state.wanted;
  const isKept = (program: Program, old: Wanted | undefined): boolean =>
    old?.isGone === false && runsAlike(old.program, program);
  const renewed = new Set(plan.programs.flatMap((each) => (isKept(each, before.get(each.name)) ? [] : each.name)));
  const staying = plan.programs.map((program) => rewished(before.get(program.name), program, renewed));
  const total = staying.reduce((sum, wanted) => sum + (wanted.program.range ? 0 : wanted.count), 0);
  if (total > MOST_INSTANCES)
    return `with the counts from runagain scale, there would be ${total} instances. Scale down to ${MOST_INSTANCES} first`;
  const scaled = staying.filter(({ program, count }) => !program.range && count !== program.instances);
  const objection = obstacle ?? scaled.map(({ program, count }) => objectionTo(plan, program, count)).find(Boolean);
  if (objection) return objection;

  const names = new Set(plan.programs.map(({ name }) => name));
  const gone = [...before.values()].filter(({ program }) => !names.has(program.name));
  const { lastRunNumber } = state;
  state.plan = plan;
  setWanted(pool, [...staying, ...gone.map((wanted) => ({ ...wanted, isGone: true, count: 0, awaits: [] }))]);
  // Instances that waited for a dependency may have none left.
  state.hasDependents = true;
  recognizeUnchanged(pool);
  const { started, removed } = followWishes(pool);
  for (const instance of started) instance.sparedBy = 'pool';
  // With those that were draining already, since what they depend on must outlast them too.
  const dropped = gone.flatMap(({ program, isGone }) => (isGone ? [] : (byProgram(state).get(program.name) ?? [])));
  const awaited = [...new Set([...removed.filter(({ removedFor }) => removedFor !== 'backlog'), ...dropped])];
  const leaving = [...new Set([...removed, ...dropped])];
  queueDrain(pool, leaving, null, false);
  addWaits(pool, awaited, 'removed', [id]);
  const starting = awaitStarted(pool, started, id, lastRunNumber);

  const rolled = [...byProgram(state).values()].flatMap((instances) => toRoll(pool, instances));
  queueRecycles(pool, rolled, { cause: 'reload', requests: [id] });
  return keysOf([...new Set([...leaving, ...starting, ...rolled])]);
}
