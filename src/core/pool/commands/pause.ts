// pause and resume change the desired modes, and then wait for the instances to follow.
import type { ControlCommand } from '../../control.ts';
import { comingResultOf, hasProcesses, type Instance, reasonToWait, resultOf } from '../../instance/instance.ts';
import { reconsider, restart } from '../../instance/intents.ts';
import { applySizes } from '../backlog.ts';
import { blockOf, isStaying } from '../blocks.ts';
import { awaitEachOther } from '../dependencies/waiting.ts';
import { type Mode, mostOf, withModes } from '../desired.ts';
import { desiredOf, type Pool } from '../state.ts';
import type { PoolTransition } from '../transition.ts';
import { type Answer, type Choice, choose, keysOf } from './choose.ts';
import { goalFor } from './goals.ts';
import { activeKeys, goalsForStarted, startAnew, startNewlyActive } from './started.ts';

/** Returns the programs in which a mode has changed. */
function changeModes(pool: PoolTransition, choice: Choice, change: (mode: Mode) => Mode): ReadonlySet<string> {
  const numbers = new Map<string, number[]>();
  for (const instance of choice.instances) {
    const { program, instance: number } = instance.name;
    // A draining instance of a range counts, since the backlog may give its number to a new one at once.
    if (number < mostOf(desiredOf(pool.state, instance)))
      numbers.set(program, [...(numbers.get(program) ?? []), number]);
  }
  const changed = new Set<string>();
  for (const [name, desired] of pool.state.desired) {
    const chosen = choice.programs.has(name) ? null : numbers.get(name);
    if (chosen === undefined || desired.isRemoved) continue;
    const noted = (mode: Mode): Mode => {
      if (change(mode) !== mode) changed.add(name);
      return change(mode);
    };
    pool.desire(withModes(desired, chosen, noted));
  }
  return changed;
}

/** A program at 0 instances has only its own name to show. */
function namesOf(instances: readonly Instance[], programs: Iterable<string>): readonly string[] {
  const shown = new Set(instances.map(({ name }) => name.program));
  return [...keysOf(instances), ...[...programs].filter((name) => !shown.has(name))];
}

export function pause(pool: PoolTransition, { targets, timeoutMs }: ControlCommand<'pause'>): Answer {
  const choice = choose(pool.state, targets);
  if (typeof choice === 'string') return choice;
  const { instances, programs } = choice;
  changeModes(pool, choice, (mode) => (mode === 'run' ? 'paused' : mode));
  for (const instance of instances) {
    const transition = pool.change(instance);
    transition.state.isDue = false;
    reconsider(transition);
  }
  const goals = new Map(instances.map((instance) => goalFor(instance, 'paused')));
  return { goals, timeoutMs: timeoutMs ?? null, changed: namesOf(instances, programs) };
}

/** Whether a TARGET starts it, pause or no pause. `all` runs no finished job again, and no schedule. */
function needsStart(pool: Readonly<Pool>, instance: Instance, isNamed: boolean, runsNow: boolean): boolean {
  const result = comingResultOf(instance);
  const block = blockOf(pool, instance);
  const isScheduled = instance.program.settings.schedule !== null;
  if (isScheduled && block === 'pause' && !runsNow) return false;
  if (!isStaying(pool, instance) || (hasProcesses(instance) && !result)) return false;
  if (result) return isNamed || result.exitCode !== 0;
  return isScheduled ? isNamed : reasonToWait(instance, block) !== null;
}

export function resume(pool: PoolTransition, { targets, runsNow = false }: ControlCommand<'resume'>): Answer {
  const { state } = pool;
  const choice = choose(state, targets);
  if (typeof choice === 'string') return choice;
  const hasTarget = targets.length > 0;
  const toStart = choice.instances.filter(
    (each) => hasTarget && needsStart(state, each, choice.isNamed(each), runsNow),
  );
  const before = new Set([...activeKeys(state), ...keysOf(toStart)]);
  const changed = changeModes(pool, choice, (mode) => (hasTarget || mode === 'paused' ? 'run' : mode));
  awaitEachOther(pool, new Set([...changed, ...toStart.map(({ name }) => name.program)]));
  applySizes(pool);
  const started = [...startNewlyActive(pool, before)];
  for (const instance of toStart) {
    const renewed = startAnew(pool, instance);
    started.push(renewed);
    if (!renewed.run) restart(pool.change(renewed), 'restart');
  }
  const going = started.filter((instance) => !resultOf(instance));
  const idle = [...changed].filter((name) => state.desired.get(name)?.count === 0);
  return { goals: new Map(goalsForStarted(started)), changed: namesOf(going, idle) };
}
