import { expect, test } from 'vitest';
import type { Settings } from '../../../src/config/options/options.ts';
import type { Event } from '../../../src/core/protocol.ts';
import { asked as askedIn, planWith, running, settle, World } from '../../support/world.ts';

const MIB = 2 ** 20;

/** A pool in a container of 1000 MiB. Sizes are in MiB. */
class LimitedWorld extends World {
  limit = 1000;
  overhead = 10;
  /** How much the cheap figure overstates each run, by counting shared pages twice. */
  doubleCounted = 0;
  used: (slot: number) => number = () => 0;
  readonly samples = { cheap: 0, exact: 0 };

  constructor(instances: number, maxMemory: Settings['maxMemory']) {
    super(planWith(true, { instances, settings: { maxMemory } }));
    settle(this);
  }

  override send(event: Event): void {
    if (event.type !== 'memorySampled') return super.send(event);
    const { exact } = event.sample;
    this.samples[exact ? 'exact' : 'cheap'] += 1;
    const extra = exact ? 0 : this.doubleCounted;
    const runs = event.sample.runs.map(({ slot }) => ({ slot, bytes: (this.used(slot) + extra) * MIB }));
    super.send({ ...event, sample: { exact, runs, limit: this.limit * MIB, overhead: this.overhead * MIB } });
  }

  get asked(): readonly number[] {
    return askedIn(this);
  }
}

test('a size applies to each run, and no run waits for another', () => {
  const world = new LimitedWorld(3, { bytes: 100 * MIB });
  world.used = (slot) => [101, 99, 150][slot] ?? 0;
  world.pass(2000);
  expect(world.asked).toEqual([0, 2]);
});

test('a percentage is one budget: the largest run goes, and the next waits for it', () => {
  const world = new LimitedWorld(3, { percent: 50 });
  const used = [300, 400, 350];
  world.used = (slot) => used[slot] ?? 0;
  world.pass(5000);
  expect(world.asked).toEqual([1]);
  used[1] = 0;
  world.slot(1).exit({ exitCode: 0, signal: null });
  settle(world);
  world.pass(300);
  expect(world.asked).toEqual([2]);
});

test('a percentage follows the limit', () => {
  const world = new LimitedWorld(1, { percent: 80 });
  world.used = () => 500;
  world.pass(5000);
  expect(world.asked).toEqual([]);
  world.limit = 600;
  world.pass(1000);
  expect(world.asked).toEqual([0]);
});

test.each([
  { overhead: 150, asked: [], notices: 0 },
  { overhead: 170, asked: [0], notices: 1 },
])('with $overhead MiB of its own, the mark keeps all under 95%', ({ overhead, asked, notices }) => {
  const world = new LimitedWorld(1, { percent: 80 });
  world.overhead = overhead;
  world.used = () => 790;
  world.pass(5000);
  expect(world.asked).toEqual(asked);
  expect(world.notices.filter(({ event }) => event === 'memory.markLowered')).toHaveLength(notices);
});

test.each([10, 50, 200])('a leak of %d MiB a second is caught within 16 MiB of the mark', (rate) => {
  const world = new LimitedWorld(1, { percent: 80 });
  world.used = () => (rate * world.now) / 1000;
  while (world.asked.length === 0 && world.used(0) < 1000) world.pass(10);
  expect(world.used(0)).toBeGreaterThan(800);
  expect(world.used(0)).toBeLessThan(816);
});

test('a leak that comes in bursts is not taken for one that has stopped', () => {
  const overshoots = Array.from({ length: 40 }, (_, start) => {
    const world = new LimitedWorld(1, { percent: 80 });
    world.used = () => 680 + start + 4 * Math.floor(world.now / 80);
    while (world.asked.length === 0 && world.used(0) < 1000) world.pass(10);
    return world.used(0) - 800;
  });
  expect(Math.max(...overshoots)).toBeLessThanOrEqual(8);
});

test.each([
  { name: 'far from the mark', used: 100, doubleCounted: 0, most: { cheap: 11, exact: 0 } },
  { name: 'creeping up just under the mark', used: 799, doubleCounted: 0, most: { cheap: 41, exact: 0 } },
  { name: 'far from the mark but for shared pages', used: 100, doubleCounted: 900, most: { cheap: 11, exact: 11 } },
])('a run $name is sampled sparingly', ({ used, doubleCounted, most }) => {
  const world = new LimitedWorld(1, { percent: 80 });
  world.doubleCounted = doubleCounted;
  world.used = () => used + world.now / 100_000;
  world.pass(10_000);
  expect(world.asked).toEqual([]);
  expect(world.samples.cheap).toBeGreaterThanOrEqual(10);
  expect(world.samples.cheap).toBeLessThanOrEqual(most.cheap);
  expect(world.samples.exact).toBeLessThanOrEqual(most.exact);
});

test('a long drain costs the small runs nothing, unless what they have gained would bring the total under the mark', () => {
  const world = new LimitedWorld(4, { percent: 80 });
  world.used = (slot) => (slot === 0 ? 700 : 50);
  world.pass(45_000);
  expect(world.asked).toEqual([0]);
  world.used = (slot) => [640, 50, 120, 50][slot] ?? 0;
  world.pass(2000);
  expect(world.asked).toEqual([0, 2]);
});

test('percentages that were set in different places are different budgets', () => {
  const own = (place: string) => ({ settings: { maxMemory: { percent: 40 } }, origins: { maxMemory: place } });
  const [apart, shared] = [running(own('a'), own('b')), running(own('top'), own('top'))];
  for (const world of [apart, shared]) {
    world.memoryOf = (slot) => 300 + slot;
    world.pass(2000);
  }
  expect([askedIn(apart), askedIn(shared)]).toEqual([[], [1]]);
});
