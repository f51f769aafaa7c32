// A range beside the rest of the pool. The decision itself is in ../backlog/.
import { expect, test } from 'vitest';
import type { Settings } from '../../../src/config/options/options.ts';
import {
  asked,
  exit,
  planWith,
  type ProgramChanges,
  proven,
  running,
  settle,
  statusIn,
  type World,
} from '../../support/world.ts';

const range = (settings: Partial<Settings> = {}, max = 6): ProgramChanges => ({
  instances: 0,
  range: { min: 0, max },
  settings: { backlogCmd: 'count', busyFile: 'busy', scaleDownAfter: 0, ...settings },
});
const ranged = (settings: Partial<Settings> = {}) => proven(range(settings));
const reload = (world: World, ...programs: ProgramChanges[]) =>
  world.command({ name: 'reload', plan: planWith(true, ...programs) });

function read(world: World, jobs: number): World {
  world.read('p0', jobs);
  return world;
}

const numbers = (world: World) => statusIn(world).instances.map(({ instance, detail }) => `${instance} ${detail}`);

test('growth takes the lowest free numbers at once, and stays ready', () => {
  const world = read(settle(read(ranged(), 3)), 1);
  exit(world, 1, 0);
  expect([numbers(read(world, 3)), statusIn(world).ready]).toEqual([
    ['0 running', '1 starting', '2 stopping', '3 starting'],
    true,
  ]);
});

test('at 0 the pool is ready, goes on, can be paused, and stops with 0', () => {
  const world = exit(read(read(ranged(), 1), 0), 0, 0);
  expect([
    world.slots.size,
    statusIn(world).ready,
    world.command({ name: 'restart', targets: [] }).at(-1)?.kind,
  ]).toEqual([0, true, 'done']);
  expect(world.command({ name: 'pause', targets: ['p0'] })[0]).toEqual({ kind: 'accepted', instances: ['p0'] });
  expect([read(world, 5).slots.size, statusIn(world).notReady]).toEqual([0, 'p0 is paused']);
  world.signal(15);
  expect(world.finishes).toMatchObject([{ reason: 'Stopped', exitCode: 0 }]);
});

test('an instance that is paused by itself strands no job', () => {
  const world = settle(read(ranged(), 2));
  world.command({ name: 'pause', targets: ['0'] });
  expect(numbers(settle(read(exit(world, 0, 0), 1)))).toEqual(['0 paused', '1 running', '2 stopping']);
});

test('status gives MAX as the limit beside such an instance, once it has drained', () => {
  const world = settle(read(running(range({}, 3)), 1));
  world.command({ name: 'pause', targets: ['0'] });
  expect(statusIn(read(exit(world, 0, 0), 9)).programs).toMatchObject([{ wanted: 2, why: 'max' }]);
});

test('an instance that is paused while the backlog drains it stays paused', () => {
  const world = read(settle(read(ranged(), 2)), 1);
  world.command({ name: 'pause', targets: ['1'] });
  expect(numbers(settle(read(exit(world, 1, 0), 2)))).toEqual(['0 running', '1 paused', '2 running']);
});

test('once it is idle, a paused instance takes no part of --max-instances', () => {
  const world = settle(read(ranged({ maxInstances: 1 }), 1));
  world.command({ name: 'pause', targets: ['0'] });
  exit(read(exit(world, 0, 0), 0), 1, 0);
  expect(numbers(settle(read(world, 5)))).toEqual(['0 paused', '1 running']);
});

test('a clean exit runs again whatever --restart says, and a failing program does not grow', () => {
  const world = exit(ranged({ restart: 'on-failure' }), 0, 0);
  expect(read(exit(world, 0, 1), 5).slots.size).toBe(1);
  world.pass(1000);
  settle(world).pass(10_000);
  expect(world.slots.size).toBe(5);
});

test('a percentage in --max-memory bounds growth, once the size of a run is known', () => {
  const world = running(range({ maxMemory: { percent: 80 } }));
  world.memoryOf = () => 250;
  expect(read(world, 6).slots.size).toBe(1);
  world.pass(3000);
  settle(world).pass(3000);
  expect([world.slots.size, asked(world), statusIn(world).programs?.[0]?.why]).toEqual([3, [], 'memory']);
});

test.for(['pause', 'stop'])('shrinking knows no --stop-timeout, but a %s that follows does', (how) => {
  const world = read(settle(read(ranged({ stopTimeout: 50 }), 2)), 1);
  world.pass(60_000);
  expect(world.slot(1).process).toMatchObject({ asked: [15], killed: false });
  if (how === 'stop') world.signal(15);
  else world.command({ name: 'pause', targets: [] });
  world.pass(50);
  expect([0, 1].map((slot) => world.slot(slot).process)).toMatchObject(Array(2).fill({ asked: [15], killed: true }));
});

test.for(['pause', 'stop'])('a %s sets that deadline for what a drained run has left behind, too', (how) => {
  const world = read(read(ranged({ stopTimeout: 50 }), 1), 0);
  const killed = () => world.notices.some(({ event }) => event === 'run.killing');
  // With no answer to `clear`, the leftovers stay: the worker behind a shell that died of the signal.
  world.slot(0).exit({ exitCode: 143, signal: 15 });
  world.pass(60_000);
  expect(killed()).toBe(false);
  if (how === 'stop') world.signal(15);
  else world.command({ name: 'pause', targets: [] });
  world.pass(50);
  expect(killed()).toBe(true);
});

test('a reload that removes a program waits for a run that was already draining, and keeps its dependency till then', () => {
  const world = running({}, {}, { ...range(), dependsOn: [{ program: 'p1', condition: 'ready' }] });
  for (const jobs of [1, 0]) world.read('p2', jobs);
  const replies = reload(world, {});
  expect([asked(world), asked(exit(world, 2, 0))]).toEqual([[2], [1]]);
  expect([replies[0], exit(world, 1, 0).slots.size]).toEqual([{ kind: 'accepted', instances: ['p1:0', 'p2:0'] }, 1]);
});

test('a reload that lowers MAX leaves no number above it, where a pause could not hold', () => {
  const world = settle(read(read(settle(read(ranged(), 2)), 1), 2));
  reload(exit(world, 1, 0), range({}, 2));
  expect(numbers(settle(world))).toEqual(['0 running', '1 running', '2 stopping']);
});

test('after a reload that changes the variables which a source may read, it must be seen to hold a job again', () => {
  const world = exit(read(read(ranged(), 1), 0), 0, 0);
  reload(world, range({ backoff: 7 }));
  expect(read(world, 0).slots.size).toBe(0);
  reload(world, { ...range(), recipe: { arguments: ['worker'], variables: ['APP_NAME=other'], directory: null } });
  expect(statusIn(read(world, 0)).programs).toMatchObject([{ wanted: 1, why: 'unproven' }]);
});

test('with --overlap, a run and its replacement count as one toward MAX', () => {
  const world = settle(read(running(range({ overlap: true }, 2)), 9));
  world.command({ name: 'restart', targets: [] });
  expect([settle(world).slots.size, statusIn(world).instances.length]).toEqual([3, 2]);
});
