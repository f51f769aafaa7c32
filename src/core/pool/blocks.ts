// Why an instance may start no run. It follows from what is desired and from the commands, so no flag can go stale.
import { type Block, hasProcesses, type Instance } from '../instance/instance.ts';
import { modeOf } from './desired.ts';
import { allOf, type Command, desiredOf, hasOldProgram, type Pool } from './state.ts';

const heldByCommands = new WeakMap<readonly Command[], ReadonlySet<string>>();

/** The instances that wait for the others of a `restart --together`. There may be hundreds of commands, so it is cached. */
function heldTogether(commands: readonly Command[]): ReadonlySet<string> {
  const held =
    heldByCommands.get(commands) ??
    new Set(commands.flatMap(({ isDrainingTogether, goals }) => (isDrainingTogether ? [...goals.keys()] : [])));
  heldByCommands.set(commands, held);
  return held;
}

export function blockOf(pool: Readonly<Pool>, instance: Instance): Block | null {
  const desired = desiredOf(pool, instance);
  const { key, name, retiredFor } = instance;
  if (retiredFor) return 'retired';
  if (!desired.numbers.has(name.instance)) return 'removed';
  if (modeOf(desired, name.instance) !== 'run') return 'pause';
  if (pool.commands.length > 0 && heldTogether(pool.commands).has(key)) return 'together';
  // One that still has the old program goes on with that, from run to run.
  return desired.awaits.length > 0 && !hasOldProgram(pool, instance) ? 'dependency' : null;
}

/** It has no run, and gets none until a dependency has come about. */
export function waitsForDependency(pool: Readonly<Pool>, instance: Instance): boolean {
  return !hasProcesses(instance) && blockOf(pool, instance) === 'dependency';
}

/** It is neither on its way out, nor retired. */
export function isStaying(pool: Readonly<Pool>, instance: Instance): boolean {
  return !instance.retiredFor && desiredOf(pool, instance).numbers.has(instance.name.instance);
}

/** It is staying, and is not paused. */
export function isActive(pool: Readonly<Pool>, instance: Instance): boolean {
  return isStaying(pool, instance) && modeOf(desiredOf(pool, instance), instance.name.instance) === 'run';
}

export function stayingOf(pool: Readonly<Pool>): readonly Instance[] {
  return allOf(pool).filter((instance) => isStaying(pool, instance));
}

export function activeOf(pool: Readonly<Pool>, instances: readonly Instance[]): readonly Instance[] {
  return instances.filter((instance) => isActive(pool, instance));
}
