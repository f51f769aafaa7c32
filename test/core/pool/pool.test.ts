import { expect, test } from 'vitest';
import { readyFrom } from '../../../src/core/pool/readiness.ts';
import { asked, exit, proven, running, settle, type World } from '../../support/world.ts';

const RESTART = { name: 'restart', targets: [] } as const;

const isReady = (world: World) => world.now >= readyFrom(world.state);

test('an idle pool has no timer', () => {
  const world = proven({ instances: 64 });
  expect([world.timers.size, ...new Set([...world.slots.values()].map(({ timers }) => timers.size))]).toEqual([0, 0]);
});

test('a restart tries one instance, and then goes on a quarter at a time', () => {
  const world = running({ instances: 8 });
  world.command(RESTART);
  expect(asked(world)).toEqual([0]);
  exit(world, 0, 0);
  world.pass(9999);
  expect(asked(world)).toEqual([]);
  world.pass(1);
  expect(asked(world)).toEqual([1, 2]);
  exit(exit(world, 1, 0), 2, 0).pass(1000);
  expect(asked(world)).toEqual([3, 4]);
});

test('a restart stops at a replacement that fails, also when it is sent again', () => {
  const world = running({ instances: 8 });
  const first = world.command(RESTART);
  exit(world, 0, 0);
  exit(world, 0, 3);
  const second = world.command(RESTART);
  exit(settle(world), 0, 3);
  world.pass(1500);
  expect([first.at(-1), second.at(-1), asked(world)]).toMatchObject([
    { kind: 'failed', run: { exitCode: 3 } },
    { kind: 'failed' },
    [],
  ]);
});

test('a run that has drained for 30 s no longer holds the others up', () => {
  const world = running({ instances: 3, settings: { maxLifetime: 1000, jitter: 0 } });
  world.pass(30_999);
  expect(asked(world)).toEqual([0]);
  world.pass(1);
  expect(asked(world)).toEqual([0, 1]);
});

test('an instance that fails for ever does not keep the others from their --max-lifetime', () => {
  const world = running({
    instances: 2,
    settings: { maxLifetime: 5000, jitter: 0, maxRetries: Infinity, backoff: 60_000 },
  });
  exit(world, 0, 1).pass(5000);
  expect(asked(world)).toEqual([1]);
});

test.each([
  [3, false],
  [3, true],
  [8, false],
])(
  'runs that outlive --max-lifetime before they are ready hog no turn: %i instances, overlap %s',
  (instances, overlap) => {
    const world = running({ instances, settings: { overlap, maxLifetime: 300, readyAfter: 1000, jitter: 0 } });
    const recycled = new Set<string>();
    const obey = () => {
      for (const slot of asked(world)) {
        recycled.add(world.slot(slot).name);
        exit(world, slot, 0);
      }
      settle(world);
    };
    world.pass(20_000, obey);
    expect(recycled.size).toBe(instances);
    const replies = world.command(RESTART);
    obey();
    world.pass(20_000, obey);
    expect(replies.at(-1)).toEqual({ kind: 'done' });
  },
);

test('with --overlap and --max-lifetime, the old run stays until a replacement is ready, and the failures count', () => {
  const world = running({ settings: { overlap: true, maxLifetime: 10_000, restartOn: [1], jitter: 0 } });
  world.pass(10_000);
  exit(settle(world), 1, 3);
  expect([asked(world), isReady(world), world.state.instances[1]?.streak.counted]).toEqual([[], true, 1]);
  world.pass(1000);
  settle(world).pass(1000);
  expect(asked(world)).toEqual([0]);
  world.signal(1);
  expect([asked(world), world.slots.size]).toEqual([[0], 2]);
  exit(world, 0, 0);
  expect(world.spawned).toEqual([1, 2, 3, 4]);
});

test('a percentage is one budget, and the largest run goes first, one at a time', () => {
  const world = running({ instances: 4, settings: { maxMemory: { percent: 80 } } });
  world.memoryOf = (slot) => [190, 190, 220, 190][slot] ?? 0;
  world.pass(5000);
  expect(asked(world)).toEqual([]);
  world.memoryOf = (slot) => [190, 200, 230, 190][slot] ?? 0;
  world.pass(5000);
  expect(asked(world)).toEqual([2]);
});

test('a size applies to each run, and those recycles do not queue', () => {
  const world = running({ instances: 4, settings: { maxMemory: { bytes: 100 } } });
  world.memoryOf = (slot) => (slot === 0 ? 100 : 101);
  world.pass(1000);
  expect(asked(world)).toEqual([1, 2, 3]);
});

test('a stop exits with the first code that is not 0', () => {
  const world = running({ instances: 3 });
  world.signal(15);
  for (const [slot, code] of [
    [1, 0],
    [2, 7],
    [0, 9],
  ] as const)
    exit(world, slot, code);
  expect(world.finishes).toEqual([{ reason: 'Stopped', exitCode: 7 }]);
});

test('a stop from outside does not ask again the runs that a failure has asked to end', () => {
  const world = running({ instances: 2, settings: { restart: 'never' } });
  exit(world, 0, 4);
  world.signal(15);
  expect(world.slot(1).process?.asked).toEqual([15]);
  exit(world, 1, 0);
  expect(world.finishes).toEqual([{ reason: 'Failed', exitCode: 4 }]);
});

test('a program that is not essential neither ends the others nor counts for readiness, and is stopped after them', () => {
  const once = { restart: 'never' } as const;
  const world = proven(
    { settings: once },
    { settings: { ...once, essential: false } },
    { settings: { essential: false } },
  );
  exit(world, 1, 5);
  expect([asked(world), isReady(world)]).toEqual([[], true]);
  exit(world, 0, 0);
  exit(world, 2, 143);
  expect(world.finishes).toEqual([{ reason: 'Completed', exitCode: 0 }]);
});

test("with nothing essential, it ends when nothing is left, with a failure's code", () => {
  const world = proven({ instances: 2, settings: { restart: 'never', essential: false } });
  exit(world, 0, 5);
  expect([world.finishes, isReady(world)]).toEqual([[], true]);
  exit(world, 1, 0);
  expect(world.finishes).toEqual([{ reason: 'Failed', exitCode: 5 }]);
});

test('a pause is no failure, ends nothing under --restart never, and is kept by scaling up', () => {
  const world = running({ settings: { restart: 'never' } });
  const replies = world.command({ name: 'pause', targets: [] });
  exit(world, 0, 143);
  world.command({ name: 'scale', program: null, count: 2 });
  expect([replies.at(-1), world.state.totals.failed, world.spawned, isReady(world)]).toEqual([
    { kind: 'done' },
    0,
    [1],
    false,
  ]);
  world.command({ name: 'resume', targets: [] });
  expect(world.spawned).toEqual([1, 2, 3]);
});

test('a replacement that is being judged holds its turn beyond 30 s', () => {
  const world = running({ instances: 3, settings: { readyAfter: 40_000 } });
  world.command(RESTART);
  exit(world, 0, 0);
  world.pass(39_000);
  expect(asked(world)).toEqual([]);
});

test('a restart fails if the replacement is over --max-memory before it is ready', () => {
  const world = running({ settings: { maxMemory: { bytes: 100 }, readyAfter: 5000 } });
  const replies = world.command(RESTART);
  exit(world, 0, 0);
  world.memoryOf = () => 101;
  world.pass(1000);
  exit(world, 0, 0);
  expect(replies.at(-1)).toMatchObject({ kind: 'failed', run: { cause: 'max-memory' } });
});

test('--max-lifetime onto broken code gives the first replacement 30 s to recover before it risks another', () => {
  const world = running({ instances: 4, settings: { maxLifetime: 1000, jitter: 0, backoff: 60_000 } });
  world.pass(1000);
  exit(world, 0, 0);
  exit(world, 0, 1);
  world.pass(29_999);
  expect(asked(world)).toEqual([]);
  world.pass(1);
  expect(asked(world)).toEqual([1]);
});

test('with --overlap, a run that is over a size stays until its replacement is ready', () => {
  const world = running({ settings: { overlap: true, maxMemory: { bytes: 100 }, readyAfter: 5000 } });
  world.memoryOf = (slot) => (slot === 0 ? 101 : 0);
  world.pass(1000);
  settle(world).pass(4000);
  expect([asked(world), world.spawned]).toEqual([[], [1, 2]]);
  world.pass(1000);
  expect(asked(world)).toEqual([0]);
});

test('an instance that is added while the command is missing is retried, and ends nothing', () => {
  const world = running({ instances: 2 });
  const replies = world.command({ name: 'scale', program: null, count: 3 });
  world.slot(2).exit({ exitCode: 127, signal: null, startError: { message: 'gone', transient: false } });
  expect([asked(settle(world)), replies.at(-1)?.kind]).toEqual([[], 'failed']);
});
