import { expect, test } from 'vitest';
import type { Settings } from '../../../src/config/options/options.ts';
import {
  asked,
  exit,
  type ProgramChanges,
  proven,
  running,
  settle,
  statusIn,
  type World,
} from '../../support/world.ts';

const range = (settings: Partial<Settings> = {}): ProgramChanges => ({
  instances: 0,
  range: { min: 0, max: 8 },
  settings: { backlogCmd: 'count', scaleDownAfter: 0, ...settings },
});
const withFile = (settings: Partial<Settings> = {}) => range({ busyFile: 'busy', ...settings });

function read(world: World, jobs: number, program = 'p0'): World {
  world.read(program, jobs);
  return settle(world);
}

function setBusy(world: World, ...slots: number[]): World {
  for (const [index, slot] of world.slots) slot.activity = { busy: slots.includes(index) };
  return world;
}

test('idle runs are drained whatever their numbers, and a busy one goes once it is idle', () => {
  const world = read(setBusy(read(proven(withFile()), 7), 4, 5, 6), 0);
  expect(asked(world)).toEqual([0, 1, 2, 3]);
  expect(statusIn(world).programs).toMatchObject([{ backlog: 3, wanted: 3 }]);
  expect(asked(read(setBusy(world, 6), 0))).toEqual([0, 1, 2, 3, 4, 5]);
});

test('the backlog is the waiting jobs plus the busy runs, unless its source counts those itself', () => {
  const backlogOf = (program: ProgramChanges, jobs: number) =>
    statusIn(read(setBusy(read(proven(program), 2), 0, 1), jobs)).backlog;
  const counted = withFile({ backlogCmd: null, backlog: { kind: 'bullmq', queues: ['jobs'] } });
  expect([backlogOf(withFile(), 3), backlogOf(counted, 3), backlogOf(counted, 0)]).toEqual([5, 3, 2]);
});

test('a run that was idle a moment ago is looked at again before it is signalled', () => {
  const world = read(read(proven(withFile({ scaleDownAfter: 1000 })), 2), 1);
  setBusy(world, 1).pass(1000);
  expect(asked(world)).toEqual([0]);
});

test('runs whose state is unknown stay until they exit by themselves, or the source is empty', () => {
  const world = read(read(proven(range()), 4), 2);
  world.pass(600_000);
  expect([asked(world), statusIn(world).programs]).toMatchObject([[], [{ wanted: 2, surplus: 2 }]]);
  for (const slot of [0, 2, 3]) exit(world, slot, 0);
  expect(statusIn(world).instances).toMatchObject([
    { instance: 1, busy: null },
    { instance: 3, cleanExits: 1 },
  ]);
  expect(asked(read(world, 0))).toEqual([1, 3]);
});

test('an empty source counts only at a fresh reading', () => {
  const world = read(read(proven(range({ scaleDownAfter: 1000 })), 2), 0);
  const seen: number[] = [];
  world.pass(1200, () => seen.push(...asked(world)));
  expect([seen, asked(world)]).toEqual([[], [0, 1]]);
});

test('growth reuses the instances that a shrink was waiting for', () => {
  const world = read(read(read(proven(range()), 4), 1), 5);
  expect([world.slots.size, world.spawned.length, asked(world)]).toEqual([5, 5, []]);
});

test('for a program that waits under --max-instances, as many unknown runs are drained as it needs', () => {
  const world = proven(range({ maxInstances: 5 }), range());
  exit(read(read(world, 1, 'p1'), 0, 'p1'), 1, 0);
  read(read(read(world, 5), 1), 2, 'p1');
  expect(asked(world)).toHaveLength(2);
  for (const slot of asked(world)) exit(world, slot, 0);
  expect([
    asked(world),
    statusIn(world)
      .instances.map(({ program }) => program)
      .join(' '),
  ]).toEqual([[], 'p0 p0 p0 p1 p1']);
});

test('a busy run keeps its place even so', () => {
  const world = proven(withFile({ maxInstances: 4 }), range());
  read(read(setBusy(read(world, 3), 0, 2, 3), 0), 1000, 'p1');
  world.pass(600_000);
  expect(asked(world)).toEqual([]);
  setBusy(world, 0, 3).pass(250);
  expect(asked(world)).toEqual([2]);
});

test("the run with RQ's scheduler is the last to go", () => {
  const world = setBusy(read(proven(withFile()), 3), 0);
  world.slot(2).activity = { busy: false, runsScheduler: true };
  expect(asked(read(world, 0))).toEqual([1]);
  world.slot(0).activity = { busy: false };
  expect(asked(read(world, 0))).toEqual([0, 1, 2]);
});

test('a run that is seen to finish a job proves its release, unless --ready-after says otherwise', () => {
  const isReadyAfterJob = (settings: Partial<Settings>) =>
    statusIn(read(setBusy(read(setBusy(running(withFile(settings)), 0), 0)), 1)).ready;
  expect([isReadyAfterJob({}), isReadyAfterJob({ readyAfter: 5000 })]).toEqual([true, false]);
});

test('a pool with no range is never sampled by itself', () => {
  const world = proven({ instances: 2, settings: { busyFile: 'busy' } });
  expect([world.slot(0).process?.sample, world.timers.size]).toEqual([null, 0]);
});

test('a resume keeps the busy runs that the pause before it had not reached', () => {
  const world = setBusy(read(proven({ ...withFile(), priority: 1 }, { priority: 2 }), 2), 0, 2);
  world.command({ name: 'pause', targets: [] });
  read(world, 0).command({ name: 'resume', targets: [] });
  expect(asked(settle(world))).toEqual([1]);
});
