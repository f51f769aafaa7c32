// A release that has never worked is never ready, and costs no good worker.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { ControlCommand } from '../../../../src/core/control.ts';
import { successToRemember } from '../../../../src/core/pool/success.ts';
import { one } from '../../../support/arbitraries.ts';
import { seeded } from '../../../support/settings.ts';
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
} from '../../../support/world.ts';

const RESTART = { name: 'restart', targets: [] } as const;
const range = (min: number, max: number, settings = {}): ProgramChanges => ({
  instances: min,
  range: { min, max },
  settings: { backlogCmd: 'count', scaleDownAfter: 0, ...settings },
});

function read(world: World, jobs: number, program = 'p0'): World {
  world.send({ type: 'backlogRead', program, jobs });
  return settle(world);
}

/** Lets time pass, while each run after `lastGood` crashes this far into its boot, and the others obey their signals. */
function crashFor(world: World, ms: number, lastGood: number, bootMs: number, each = () => {}): void {
  for (let passed = 0; passed < ms; passed += 500) {
    for (const [slot, { process }] of settle(world).slots) {
      if (process?.asked.length) exit(world, slot, 0);
      else if (process && process.run > lastGood && world.now - process.spawnedAt >= bootMs) exit(world, slot, 1);
    }
    world.pass(500);
    each();
  }
}

const goodRuns = (world: World, lastGood: number) =>
  [...world.slots.values()].filter(({ process }) => process && process.run <= lastGood && !process.asked.length).length;

test('a worker that crashes 4 s into its boot is never ready', () => {
  const world = running({});
  expect(statusIn(world).notReady).toBe('p0:0 has yet to prove itself, with 10s left');
  crashFor(world, 80_000, 0, 4000, () => expect(statusIn(world).ready).toBe(false));
  expect(world.finishes).toEqual([{ reason: 'RetriesExhausted', exitCode: 1 }]);
});

test('a worker is ready after 10 s or a clean exit, and its dependents do not wait for that', () => {
  const [lasting, clean] = [running({}, { dependsOn: [{ program: 'p0', condition: 'ready' }] }), running({})];
  expect(lasting.spawned).toEqual([1, 2]);
  const readiness = [9999, 1].map((ms) => lasting.pass(ms) ?? statusIn(lasting).ready);
  expect([...readiness, statusIn(exit(clean, 0, 0)).ready]).toEqual([false, true, true]);
});

test.for([false, true])(
  'a range whose every run fails neither goes to 0 nor turns ready; it once worked: %s',
  (hasWorked) => {
    const world = read((hasWorked ? proven : running)(range(0, 4, { maxRetries: Infinity })), 1);
    read(exit(world, 0, 1), 0);
    crashFor(world, 120_000, 0, 500, () => expect([world.slots.size, statusIn(world).ready]).toEqual([1, false]));
    crashFor(world, 80_000, Infinity, 0);
    expect([world.slots.size, statusIn(world).ready]).toEqual([0, true]);
  },
);

test('a restart onto code that crashes 6 s into its boot fails, and three of four keep the old code', () => {
  const world = proven({ instances: 4 });
  const replies = world.command(RESTART);
  crashFor(world, 600_000, 4, 6000);
  expect([replies.at(-1)?.kind, goodRuns(world, 4), world.stopped]).toEqual(['failed', 3, false]);
});

test('a second restart, right after a first, tries its release on one instance too', () => {
  const world = proven({ instances: 8 });
  const replies = world.command(RESTART);
  while (replies.at(-1)?.kind !== 'done') crashFor(world, 500, Infinity, 0);
  world.command(RESTART);
  expect(asked(world)).toHaveLength(1);
});

test('--max-lifetime gives up no good worker while the release is failing, and goes on once it works', () => {
  const world = proven({ instances: 4, settings: { maxLifetime: 60_000 } });
  world.command(RESTART);
  crashFor(world, 600_000, 4, 1000);
  expect(goodRuns(world, 4)).toBe(3);
  crashFor(world, 120_000, Infinity, 0);
  expect(goodRuns(world, 4)).toBe(0);
});

test('a second restart does not erase the --timeout of one that is queued', () => {
  const world = proven({ instances: 2, settings: { readyAfter: 500 } });
  world.command({ ...RESTART, timeoutMs: 100 });
  world.command(RESTART);
  exit(world, 0, 0).pass(599);
  expect(world.slot(1).process).toMatchObject({ asked: [15], killed: false });
  world.pass(1);
  expect(world.slot(1).process?.killed).toBe(true);
});

test.for(['restart', 'reload'] as const)('%s waits for an old run that the backlog takes away meanwhile', (name) => {
  const world = read(proven(range(1, 2, { readyAfter: 500 })), 2);
  const plan = planWith(true, range(1, 2, { readyAfter: 400 }));
  const replies = world.command(name === 'reload' ? { name, plan } : { ...RESTART, timeoutMs: 3000 });
  exit(read(world, 0), 0, 0).pass(2999);
  expect([replies.at(-1)?.kind, world.slot(1).process?.killed]).toEqual(['progress', false]);
  world.pass(1);
  expect(world.slot(1).process?.killed).toBe(name === 'restart');
  expect(exit(world, 1, 0) && replies.at(-1)?.kind).toBe('done');
});

test("a pause of a range's draining instance fails when resume overtakes it", () => {
  const world = read(read(proven(range(0, 4)), 2), 1);
  const replies = world.command({ name: 'pause', targets: ['1'] });
  world.command({ name: 'resume', targets: [] });
  expect(replies.at(-1)).toMatchObject({ kind: 'failed', message: 'another command has resumed p0:1' });
});

const JOB = { settings: { restart: 'on-failure', maxRetries: 0 } } as const;
const AFTER_JOB = { dependsOn: [{ program: 'p0', condition: 'completed' }] } as const;

test.for([0, 3])('a restart of a migration and its dependent goes in order; the migration exits %i', (code) => {
  const world = exit(running(JOB, AFTER_JOB), 0, 0);
  const replies = world.command({ name: 'restart', targets: ['p0', 'p1'] });
  settle(world).pass(60_000);
  expect([asked(world), world.spawned.length]).toEqual([[], 3]);
  expect(asked(exit(world, 0, code))).toEqual(code === 0 ? [1] : []);
  crashFor(world, 20_000, Infinity, 0);
  expect([replies.at(-1)?.kind, goodRuns(world, 2), world.stopped]).toEqual(
    code ? ['failed', 1, false] : ['done', 0, false],
  );
});

test('a restart of a migration alone is not done until it has completed', () => {
  const world = exit(running(JOB, AFTER_JOB), 0, 0);
  const replies = world.command({ name: 'restart', targets: ['p0'] });
  settle(world).pass(60_000);
  expect([replies.at(-1)?.kind, exit(world, 0, 3) && replies.at(-1)?.kind]).toEqual(['accepted', 'failed']);
});

test('a remembered success holds the programs that had succeeded, and a sidecar runs', () => {
  const held = { ...JOB.settings, hold: 'success' } as const;
  const programs = [{ settings: held }, ...Array(2).fill({ settings: { ...held, essential: false } })];
  const success = successToRemember(exit(exit(running(...programs), 1, 0), 0, 0).state);
  const next = settle(new World(planWith(true, ...programs), [], typeof success === 'object' ? success : null));
  expect(statusIn(next).instances.map(({ detail }) => detail)).toEqual(['held', 'held', 'running']);
});

test('whatever follows a bad release, the container lives, web is untouched, and mail loses one good worker at most', () => {
  const someMail = fc.record({
    size: one<number | 'range' | 'idle' | 'paused'>(1, 2, 4, 8, 'range', 'idle', 'paused'),
    overlap: fc.boolean(),
    maxRetries: one(0, 1, 5),
    bootMs: one(0, 500, 6000, 9000),
  });
  const someActs = fc.array(
    fc.tuple(
      one('restart', 'reload', 'as range', 'together', 'scale', 'start', 'burst', 'hup'),
      one(0, 500, 7000, 70_000),
    ),
    { minLength: 1, maxLength: 6 },
  );
  const property = fc.property(someMail, someActs, ({ size, overlap, maxRetries, bootMs }, acts) => {
    const settings = { overlap, maxRetries, restartOn: [1], backoffMax: 5000 };
    const mail = (backoff: number, isRange = size === 'range' || size === 'idle'): ProgramChanges =>
      isRange
        ? range(0, 12, { ...settings, backoff })
        : { instances: Number(size) || 2, settings: { ...settings, backoff } };
    const world = read(read(proven(mail(100), {}), 3), size === 'idle' ? 0 : 3);
    if (size === 'paused') world.command({ name: 'pause', targets: ['p0'] });
    crashFor(world, 2000, Infinity, 0);
    const lastGood = Math.max(...world.spawned);
    const web = [...world.slots.values()].find(({ name }) => name === 'p1:0');
    let mayLose = overlap ? 0 : 1;
    const good = goodRuns(world, lastGood);
    for (const [index, [act, ms]] of acts.entries()) {
      const commands: Partial<Record<typeof act, ControlCommand>> = {
        restart: { name: 'restart', targets: ['p0'] },
        together: { name: 'restart', targets: ['p0'], together: true },
        reload: { name: 'reload', plan: planWith(true, mail(200 + (index % 2)), {}) },
        'as range': { name: 'reload', plan: planWith(true, mail(300, true), {}) },
        scale: { name: 'scale', program: 'p0', count: 9 + index },
        start: { name: 'resume', targets: ['p0'] },
      };
      const command = commands[act];
      // These two are meant to end good runs, or to change how many there are.
      if (act === 'together' || (act === 'as range' && typeof size === 'number')) mayLose = Infinity;
      if (command) world.command(command);
      else if (act === 'hup') world.signal(1);
      else read(world, 12);
      crashFor(world, ms, lastGood, bootMs);
    }
    crashFor(world, 60_000, lastGood, bootMs);
    expect([world.stopped, web?.process?.asked, world.state.commands]).toEqual([false, [], []]);
    expect(good - goodRuns(world, lastGood)).toBeLessThanOrEqual(mayLose);
  });
  fc.assert(property, seeded(60));
});

test('with --overlap, a restart onto code that is over --max-memory at once fails, and does not go round for ever', () => {
  const world = proven({ settings: { overlap: true, maxMemory: { bytes: 300 } } });
  world.memoryOf = (slot) => (world.slot(slot).process?.run === 1 ? 0 : 400);
  const replies = world.command(RESTART);
  crashFor(settle(world), 9000, Infinity, 0);
  expect(replies.at(-1)?.kind).toBe('failed');
});

test('a program that is removed and added again during a restart --together meets that restart', () => {
  const world = proven({}, {});
  const replies = world.command({ ...RESTART, together: true });
  exit(world, 1, 0).command({ name: 'reload', plan: planWith(true, {}) });
  world.command({ name: 'reload', plan: planWith(true, {}, {}) });
  exit(world, 0, 0).pass(10_000);
  expect(replies.at(-1)?.kind).toBe('done');
});

test('a reload that gives a program a schedule ends the old half of its overlap', () => {
  const world = proven({ settings: { overlap: true, maxLifetime: 20_000, jitter: 0 } });
  world.pass(10_000);
  const schedule = { expression: '0 0 1 1 *', zone: 'UTC' };
  exit(settle(world), 1, 1).command({ name: 'reload', plan: planWith(true, { settings: { schedule } }) });
  expect(asked(world)).toEqual([0]);
});
