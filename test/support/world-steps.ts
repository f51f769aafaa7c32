// Short ways to move the model of the world on, and to look at it.
import type { Status } from '../../src/report/status.ts';
import { statusOf } from '../../src/report/status-of-pool.ts';
import type { World } from './world.ts';

/** Lets every spawn succeed, and every run's leftovers go. */
export function settle(world: World): World {
  for (let round = 0; round < 6; round++)
    for (const slot of world.slots.values()) if (!slot.process?.started) slot.answers(1)[0]?.();
  return world;
}

export function exit(world: World, slot: number, exitCode: number): World {
  world.slot(slot).exit({ exitCode, signal: null });
  return settle(world);
}

/** The slots whose run has been asked to end. */
export const asked = (world: World): number[] =>
  [...world.slots].flatMap(([index, { process }]) => (process?.asked.length ? index : []));

export const statusIn = (world: World): Status =>
  statusOf(world.state, { now: world.now, wall: 0, random: 0 }, { ofSlot: () => ({ pid: null, memoryBytes: null }) });
