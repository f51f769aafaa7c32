// The decision as the pool carries it out, beside commands, reloads, failures and the memory budget.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Settings } from '../../../src/config/options/options.ts';
import type { ControlCommand } from '../../../src/core/control.ts';
import { allOf } from '../../../src/core/pool/state.ts';
import { seeded } from '../../support/settings.ts';
import { asked, exit, planWith, running, settle, statusIn, type World } from '../../support/world.ts';

const ranged = (min: number, max: number, settings: Partial<Settings> = {}) => ({
  instances: min,
  range: { min, max },
  settings: { backlogCmd: 'count', busyFile: 'busy', scaleDownAfter: 1000, maxRetries: Infinity, ...settings },
});

function read(world: World, jobs: number | null, program = 'p0'): World {
  world.read(program, jobs);
  return settle(world);
}

const namesOf = (world: World, program?: string) =>
  new Set(allOf(world.state).flatMap(({ key, name }) => (program && name.program !== program ? [] : key)));

/** Lets time pass, with every run that is asked to end obeying. */
function calmDown(world: World, seconds: number): void {
  for (let second = 0; second < seconds; second++) {
    for (const slot of asked(settle(world))) exit(world, slot, 0);
    for (const slot of world.slots.values()) slot.activity = { busy: false };
    for (const slot of world.slots.values()) if (slot.congested) slot.send({ type: 'uncongested' });
    world.pass(1000);
  }
}

test('a pool grows only as far as its memory budget has room for', () => {
  const world = running(ranged(0, 10, { maxMemory: { percent: 50 } }));
  // The container has 1000 bytes.
  world.memoryOf = () => 110;
  calmDown(read(world, 100), 10);
  expect(statusIn(world).programs).toMatchObject([{ wanted: 4, why: 'memory' }]);
  calmDown(read(world, 0), 10);
  expect(namesOf(world).size).toBe(0);
  calmDown(read(world, 100), 10);
  expect(namesOf(world).size).toBe(4);
  world.memoryOf = () => 45;
  calmDown(world, 10);
  expect([namesOf(world).size, world.notices.filter(({ event }) => event.startsWith('memory'))]).toEqual([10, []]);
});

test("a pause's --timeout reaches a run that a smaller backlog was already draining", () => {
  const world = read(read(running(ranged(0, 4)), 2), 1);
  world.pass(2000);
  expect(asked(world)).toEqual([1]);
  const replies = world.command({ name: 'pause', targets: [], timeoutMs: 100 });
  exit(world, 0, 0);
  expect(replies.at(-1)?.kind).not.toBe('done');
  world.pass(100);
  expect(world.slot(1).process).toMatchObject({ killed: true });
});

test('bounds hold whatever else goes on, and the pool comes back to its backlog, and no queue starves', () => {
  const one = fc.constantFrom;
  const someCommand = fc.record({
    name: one('pause', 'resume', 'resume', 'restart', 'reload'),
    targets: one<string[][]>([], ['p0'], ['p1'], ['p0:0']),
  });
  const someSteps = fc.array(fc.oneof({ arbitrary: fc.nat(), weight: 9 }, someCommand), {
    minLength: 50,
    maxLength: 200,
  });
  const someSettings = fc.record({ maxInstances: one(null, 3, 5), overlap: fc.boolean(), readyAfter: one(null, 200) });
  const property = fc.property(someSettings, one(0, 1), someSteps, (settings, min, steps) => {
    const programs = (backlogPerInstance: number) => [
      ranged(min, 4, settings),
      ranged(0, 3, { ...settings, backlogPerInstance }),
    ];
    const world = running(...programs(1));
    // Signals are left to the walk of the whole pool, since a stop would end this one early.
    const send = world.send.bind(world);
    world.send = (event) => (event.type === 'signal' || event.type === 'internalError' ? undefined : send(event));
    for (const [index, step] of steps.entries()) {
      if (typeof step === 'number') {
        const moves = world.possibilities(step);
        moves[Math.floor(step / 7) % moves.length]?.();
      } else {
        // An instance that is paused by itself gets a stand-in at once, which the total does not hold back.
        if (step.name === 'pause' && step.targets[0] === 'p0:0' && settings.maxInstances !== null) continue;
        const plan = planWith(true, ...programs(1 + (index % 2)));
        world.command((step.name === 'reload' ? { name: 'reload', plan } : step) as ControlCommand);
      }
      if (world.state.stop) return;
      const atWork = new Set(allOf(world.state).flatMap(({ key, run }) => (run ? key : [])));
      expect(atWork.size).toBeLessThanOrEqual(settings.maxInstances ?? Infinity);
      expect(namesOf(world, 'p0').size).toBeLessThanOrEqual(4);
      expect(namesOf(world, 'p1').size).toBeLessThanOrEqual(3);
    }
    calmDown(world, 5);
    world.command({ name: 'resume', targets: [] });
    calmDown(read(read(world, 2), 1, 'p1'), 100);
    expect([namesOf(world, 'p0').size, namesOf(world, 'p1').size]).toEqual([2, 1]);
    calmDown(read(read(world, 0), 0, 'p1'), 5);
    expect([namesOf(world).size, world.state.commands]).toEqual([min, []]);
    // No queue starves, even behind a flood whose workers are never idle.
    for (const slot of read(world, 1000).slots.values()) slot.activity = { busy: true };
    expect(namesOf(read(read(world, 1000), 1, 'p1'), 'p1').size).toBe(1);
  });
  fc.assert(property, { ...seeded(25), endOnFailure: true });
});
