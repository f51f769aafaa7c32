import { expect, test } from 'vitest';
import { MOST_BACKGROUND_RUNS, MOST_DRAINING_RUNS } from '../../../src/core/pool/lingering-runs.ts';
import { read } from '../../support/settings.ts';
import { exit, running, settle, type World } from '../../support/world.ts';

const { schedule } = read({ file: "schedule: '* * * * *'" }).settings;
const crowded = ({ notices }: World) => notices.filter(({ event }) => event === 'leftover.crowded');

function endAndLinger(world: World): void {
  world.pass(2000);
  world.slot().exit({ exitCode: 0, signal: null });
  world.slot().linger();
  settle(world);
}

test('once too many runs are draining, the next waits, and nothing is killed', () => {
  const world = running({});
  for (let count = 0; count < MOST_DRAINING_RUNS; count++) endAndLinger(world);
  expect(world.slot().terms.askedLingerAfterMs).toBe(30_000);
  exit(world, 0, 0);
  expect([world.slot().terms.askedLingerAfterMs, crowded(world).length, world.endsOfLingering]).toEqual([null, 1, []]);
  world.endLingering(1);
  expect(exit(world, 0, 0).slot().terms.askedLingerAfterMs).toBe(30_000);
});

test('once too many scheduled runs have background jobs, those of the oldest are ended', () => {
  const world = running({ settings: { schedule } });
  for (let count = 0; count < MOST_BACKGROUND_RUNS + 2; count++) {
    world.send({ type: 'due', program: 'p0' });
    endAndLinger(settle(world));
  }
  expect(world.endsOfLingering).toMatchObject([1, 2].map((run) => ({ run, signal: 15, killAfterMs: 30_000 })));
  expect([world.spawned.length, crowded(world).length]).toEqual([MOST_BACKGROUND_RUNS + 2, 2]);
});

test('daemons are asked to end only when every program has ended, and have their own deadline', () => {
  const world = running({ settings: { leftovers: 'daemons', stopTimeout: 7000 } }, {});
  endAndLinger(world);
  world.signal(15);
  expect(exit(world, 0, 0).endsOfLingering).toEqual([]);
  expect(exit(world, 1, 0).endsOfLingering).toMatchObject([{ run: 1, signal: 15, killAfterMs: 7000 }]);
  expect(world.finishes).toEqual([]);
  world.endLingering(1);
  expect(world.finishes).toMatchObject([{ exitCode: 0 }]);
});
