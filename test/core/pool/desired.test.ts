// Pauses, counts and reloads: what is wanted, and how the slots follow it.
import { expect, test } from 'vitest';
import { pausesToRemember } from '../../../src/core/pool/desired.ts';
import {
  asked,
  exit,
  planWith,
  type ProgramChanges,
  proven,
  running,
  settle,
  statusIn,
  World,
} from '../../support/world.ts';

const PAUSE = { name: 'pause', targets: [] } as const;
const RESUME = { name: 'resume', targets: [] } as const;
const scale = (count: number) => ({ name: 'scale', program: 'p0', count }) as const;
const details = (world: World) => statusIn(world).instances.map(({ detail }) => detail);
const inNewContainer = ({ plan, state }: World) =>
  settle(new World(plan, [...state.desired.values()].flatMap(pausesToRemember)));
const reload = (world: World, ...programs: ProgramChanges[]) =>
  world.command({ name: 'reload', plan: planWith(true, ...programs) });
const CHANGED = { settings: { backoff: 7 } };

test('a pause waits for a run that a scale has already asked to leave', () => {
  const world = running({ instances: 2 });
  world.command(scale(1));
  const replies = world.command(PAUSE);
  expect([exit(world, 0, 0) && replies.at(-1)?.kind, details(world)]).toEqual(['progress', ['paused', 'stopping']]);
  expect([exit(world, 1, 0) && replies.at(-1)?.kind, details(world)]).toEqual(['done', ['paused']]);
});

test("an overlap's old run stays in status, and is waited for, after its replacement has left", () => {
  const world = running({ instances: 2, settings: { overlap: true } });
  world.command({ name: 'restart', targets: ['1'] });
  const replies = settle(world).command(scale(1));
  exit(world, 2, 0);
  expect([replies.at(-1)?.kind, statusIn(world).instances[1]]).toMatchObject([
    'accepted',
    { run: 2, detail: 'stopping' },
  ]);
  world.command(scale(2));
  expect([settle(world).slots.size, replies.at(-1)?.kind, statusIn(world).instances[1]]).toMatchObject([
    3,
    'failed',
    { run: 4, oldRun: { run: 2 } },
  ]);
});

test('scale reuses a number only once its run has ended', () => {
  const world = proven({ instances: 2 });
  world.command(scale(1));
  const replies = world.command(scale(2));
  expect(world.spawned).toEqual([1, 2]);
  exit(world, 1, 0).pass(10_000);
  expect([world.spawned, replies.at(-1)?.kind]).toEqual([[1, 2, 3], 'done']);
});

test('a pause covers the whole program in a new container, whatever its size was', () => {
  const world = running({ instances: 4 }, { instances: 1 });
  world.command(scale(2));
  world.command({ name: 'pause', targets: ['p0'] });
  const next = inNewContainer(world);
  next.command(scale(5));
  expect(details(next)).toEqual([...Array(5).fill('paused'), 'running']);
});

test('a paused program is remembered once, whatever its size', () => {
  const world = running({ instances: 0, range: { min: 0, max: 3 }, settings: { backlogCmd: 'count' } });
  world.command(PAUSE);
  const remembered = [...world.state.desired.values()].flatMap(pausesToRemember);
  expect(remembered).toEqual([{ program: 'p0', instance: null, paused: true }]);
});

test('a pause of one instance is remembered for that program and number alone', () => {
  const world = running({ instances: 2 }, { instances: 2 });
  world.command({ name: 'pause', targets: ['p1:0'] });
  expect(details(inNewContainer(world))).toEqual(['running', 'running', 'paused', 'running']);
  world.command(PAUSE);
  world.command({ name: 'resume', targets: ['p0:1'] });
  expect(details(inNewContainer(world))).toEqual(['paused', 'running', 'paused', 'paused']);
  world.command(RESUME);
  expect([...world.state.desired.values()].flatMap(pausesToRemember)).toEqual([]);
});

test('pauses that were saved for every single instance open as a pause of the program', () => {
  const world = new World(
    planWith(true, { instances: 2 }),
    [0, 1].map((instance) => ({ program: 'p0', instance, paused: true })),
  );
  world.command(scale(3));
  expect(world.spawned).toEqual([]);
});

test('a pause goes in the order of a stop, and another pause does not wait for it', () => {
  const world = running({ priority: 1 }, { priority: 2 }, { priority: 3 });
  world.command({ name: 'pause', targets: ['p1', 'p2'] });
  expect(asked(world)).toEqual([2]);
  world.command({ name: 'pause', targets: ['p0'] });
  expect(asked(world)).toEqual([0, 2]);
  expect(asked(exit(world, 2, 0))).toEqual([0, 1]);
});

test('a pause that is partly undone before it ends has failed', () => {
  const world = running({ instances: 2 });
  const replies = world.command(PAUSE);
  exit(world, 0, 0).command({ name: 'resume', targets: ['0'] });
  expect(replies.at(-1)).toMatchObject({ kind: 'failed', message: 'another command has resumed p0:0' });
});

test('resume alone leaves autostart=false alone, until somebody has started it', () => {
  const world = running({ startsPaused: true });
  for (const command of [PAUSE, RESUME]) world.command(command);
  expect([world.spawned, statusIn(world).notReady]).toEqual([[], 'p0:0 has autostart=false, and has not been started']);
  world.command({ name: 'resume', targets: ['p0'] });
  settle(world).command(PAUSE);
  exit(world, 0, 0).command(RESUME);
  expect([world.spawned, details(inNewContainer(world))]).toEqual([[1, 2], ['running']]);
});

test('a reload touches only what has changed', () => {
  const world = running({}, { instances: 2 }, {}, {});
  const replies = reload(world, {}, { instances: 1 }, CHANGED, { name: 'new' });
  expect([asked(settle(world)), world.spawned.length]).toEqual([[2, 3, 4], 6]);
  for (const slot of [2, 3, 4]) exit(world, slot, 0);
  world.pass(10_000);
  expect([replies.at(-1)?.kind, world.slot(3).settings.backoff, [...world.state.desired.keys()]]).toEqual([
    'done',
    7,
    ['p0', 'p1', 'p2', 'new'],
  ]);
  expect(statusIn(world).instances.map(({ run }) => run)).toEqual([1, 2, 7, 6]);
});

test('a reload keeps pauses, and a count from scale unless the file has another', () => {
  const world = running({ instances: 2 }, { startsPaused: true });
  world.command(scale(3));
  settle(world).command({ name: 'pause', targets: ['p0'] });
  for (const slot of asked(world)) exit(world, slot, 0);
  reload(world, { instances: 2, ...CHANGED }, {});
  expect([details(settle(world)), world.slot(0).settings.backoff]).toEqual([
    ['paused', 'paused', 'paused', 'running'],
    7,
  ]);
  reload(world, { instances: 1, ...CHANGED }, {});
  expect(details(world)).toEqual(['paused', 'running']);
});

test('after a bad reload the good workers keep their old program from run to run, and going back restarts only the bad one', () => {
  const world = running({ instances: 3 });
  const replies = reload(world, { instances: 3, settings: { backoff: 60_000 } });
  exit(world, 1, 0);
  exit(exit(world, 0, 0), 0, 3);
  exit(world, 2, 0);
  expect([replies.at(-1)?.kind, ...[0, 1, 2].map((slot) => world.slot(slot).settings.backoff)]).toEqual([
    'failed',
    60_000,
    1000,
    1000,
  ]);
  const back = reload(world, { instances: 3 });
  settle(world).pass(10_000);
  expect([back, asked(world)]).toEqual([[{ kind: 'accepted', instances: ['p0:0'] }, { kind: 'done' }], []]);
});

test('a program that a reload adds cannot end the container by failing', () => {
  const world = running({});
  const replies = reload(world, {}, {});
  world.slot(1).exit({ exitCode: 127, signal: null, startError: { message: 'gone', transient: false } });
  expect([settle(world).stopped, replies.at(-1)?.kind, statusIn(world).ready]).toEqual([false, 'failed', false]);
});

test('32 restarts of 256 instances at once recycle each instance once', () => {
  const world = running({ instances: 256, settings: { readyAfter: 0 } });
  const all = Array.from({ length: 32 }, () => world.command({ name: 'restart', targets: [] }));
  expect(world.command(PAUSE)[0]?.kind).toBe('refused');
  while (asked(world).length > 0) {
    for (const slot of asked(world)) world.slot(slot).exit({ exitCode: 0, signal: null });
    settle(world);
  }
  expect([world.spawned.length, ...new Set(all.map((replies) => replies.at(-1)?.kind))]).toEqual([512, 'done']);
  expect(all[0]?.length).toBeLessThan(20);
});
