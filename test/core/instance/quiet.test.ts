// A worker whose stop signal would interrupt its job is first told to take no more.
import { expect, test } from 'vitest';
import type { Settings } from '../../../src/config/options/options.ts';
import { asked, proven, SIDEKIQ, type World } from '../../support/world.ts';

function busyPool(settings: Partial<Settings> = {}): World {
  const world = proven({ worker: SIDEKIQ, settings });
  world.slot().activity = { busy: true };
  return world;
}

function restarting(settings: Partial<Settings> = {}, timeoutMs?: number): World {
  const world = busyPool(settings);
  world.command({ name: 'restart', targets: [], timeoutMs });
  return world;
}

test('the stop signal waits until the worker has confirmed that it is quiet and idle', () => {
  const world = restarting();
  world.pass(3_600_000);
  world.slot().activity = { busy: false };
  world.pass(1000);
  expect(world.slot().process).toMatchObject({ isQuiet: true, asked: [] });
  world.slot().activity = { busy: false, isQuiet: true };
  world.pass(1000);
  expect(world.slot().process?.asked).toEqual([15]);
});

test('a worker that cannot be told gets the stop signal at once', () => {
  const world = busyPool();
  world.slot().activity = { busy: null };
  world.command({ name: 'restart', targets: [] });
  expect(world.slot().process).toMatchObject({ isQuiet: false, asked: [15] });
});

test('a timeout sends it in time for the worker to put its jobs back', () => {
  for (const world of [restarting({ stopTimeout: 100_000 }), restarting({}, 100_000)]) {
    world.pass(69_000);
    expect(asked(world)).toEqual([]);
    world.pass(1250);
    expect(world.slot().process).toMatchObject({ asked: [15], killed: false });
  }
  expect(asked(restarting({}, 30_000))).toEqual([0]);
});

test('a stop of the container sends it at once, and only once', () => {
  const world = restarting();
  world.signal(15);
  expect(world.slot().process?.asked).toEqual([15]);
});

test('a hang sends it at once', () => {
  const world = restarting({ silenceTimeout: 1000 });
  const sample = { printed: 0, taken: 0, pipeFull: false, heartbeat: null };
  const answer = () => world.slot().send({ type: 'sampled', run: 1, sample });
  answer();
  world.pass(1500, answer);
  expect(world.slot().process?.asked).toEqual([15]);
});

test('a memory budget that is running out sends it at once, and a limit for each run does not', () => {
  const worlds = [
    busyPool({ maxMemory: { percent: 50 } }),
    restarting({ maxMemory: { percent: 50 } }),
    busyPool({ maxMemory: { bytes: 500 } }),
  ];
  for (const world of worlds) Object.assign(world, { memoryOf: () => 600 }).pass(2000);
  expect(worlds.map((world) => world.slot().process)).toMatchObject([
    { asked: [15] },
    { asked: [15] },
    { isQuiet: true, asked: [] },
  ]);
});
