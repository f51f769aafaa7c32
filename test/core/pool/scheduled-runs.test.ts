import { expect, test } from 'vitest';
import type { Settings } from '../../../src/config/options/options.ts';
import { read } from '../../support/settings.ts';
import { asked, exit, running, settle, statusIn, type World } from '../../support/world.ts';

const { schedule, rules } = read({ file: "schedule: '* * * * *'\nrules: Done:9:Succeed" }).settings;
const skipped = ({ notices }: World) => notices.filter(({ event }) => event === 'schedule.skipped').length;
const atWork = ({ slots }: World) => [...slots.values()].flatMap(({ process }) => process?.run ?? []);

function due(world: World, times: number): World {
  for (let count = 0; count < times; count++) {
    world.pass(1000);
    world.send({ type: 'due', program: 'p0' });
    settle(world);
  }
  return world;
}

const overlapping = (times: number, more: Partial<Settings> = {}) =>
  due(running({ settings: { schedule, overlap: true, ...more } }), times);

test('up to 16 runs go on at once, none is asked to end, and the next time after one has ended gets its run', () => {
  const world = overlapping(18);
  expect([atWork(world).length, skipped(world), asked(world)]).toEqual([16, 2, []]);
  expect(statusIn(world).instances).toMatchObject([{ detail: 'running', run: 16 }]);
  expect(atWork(due(exit(world, 3, 0), 1))).toContain(17);
});

test('the failures of overlapped runs count in one streak, which a clean one ends', () => {
  const world = exit(exit(overlapping(4), 1, 3), 0, 3);
  expect(statusIn(world)).toMatchObject({ failures: 2, consecutiveFailures: 2 });
  expect(statusIn(exit(world, 2, 0))).toMatchObject({ cleanExits: 1, consecutiveFailures: 0 });
});

test('--max-runs counts runs that are going on, and the last to end gives the result', () => {
  const world = due(exit(overlapping(4, { maxRuns: 3 }), 2, 0), 1);
  expect([world.spawned, exit(world, 1, 0).finishes]).toEqual([[1, 2, 3], []]);
  expect(exit(world, 0, 5).finishes).toEqual([{ reason: 'Failed', exitCode: 5 }]);
});

test('a rule that an earlier run matches ends the schedule, once the later runs have finished', () => {
  const world = due(exit(overlapping(2, { rules }), 0, 9), 1);
  expect([world.spawned, world.finishes, asked(world)]).toEqual([[1, 2], [], []]);
  expect(exit(world, 1, 0).finishes).toEqual([{ reason: 'ExitRule_Done', exitCode: 0 }]);
});

test('a stop leaves every run to finish', () => {
  const world = overlapping(2);
  world.signal(15);
  expect([asked(world), exit(world, 1, 0).finishes]).toEqual([[], []]);
  expect(exit(world, 0, 0).finishes).toMatchObject([{ exitCode: 0 }]);
});

test('--max-lifetime ends an earlier run too', () => {
  const world = overlapping(2, { maxLifetime: 5000, jitter: 0 });
  world.pass(4500);
  expect(asked(world)).toEqual([0]);
});
