import { expect, test } from 'vitest';
import { backlogOf, newDemand, withReading } from '../../../src/core/backlog/demand.ts';
import { Model, Queue } from '../../support/queue-model.ts';
import { seededRandom } from '../../support/random.js';

/** Gives each queue a reading that stands, lets time pass, and tells each size and its reason. */
function after(model: Model, ms: number, ...readings: (number | null)[]): string {
  model.queues.forEach((queue, index) => (queue.misreading = readings[index]));
  model.run(ms);
  return model.queues.map(({ demand }) => `${demand.size} ${demand.why}`).join(', ');
}

test('a pool grows in one step, and shrinks only to the most that was wanted lately', () => {
  const model = new Model([new Queue(0, 10)]);
  expect(after(model, 60_000, 0)).toBe('1 unproven');
  expect(after(model, 500, 100)).toBe('10 max');
  expect(after(model, 10_000, 4)).toBe('10 recent');
  expect(after(model, 20_000, 0)).toBe('10 recent');
  expect(after(model, 10_000, 0)).toBe('4 recent');
  expect(after(model, 500, 0)).toBe('0 backlog');
  expect(model.nextAt).toBeNull();
});

test('--backlog-per-instance rounds up, and MIN holds', () => {
  const model = new Model([new Queue(2, 10, { backlogPerInstance: 5 })]);
  expect([0, 10, 11].map((reading) => after(model, 500, reading))).toEqual(['2 min', '2 backlog', '3 backlog']);
});

test('while the source cannot be read the size holds, at no less than 1', () => {
  const model = new Model([new Queue(0, 10)]);
  after(model, 500, 6);
  expect(after(model, 100_000, null)).toBe('6 unreadable');
  expect([backlogOf(model.queues[0]!.demand), model.nextAt]).toEqual([null, null]);
  expect(after(model, 30_000, 0)).toBe('6 recent');
  expect(after(model, 500, 0)).toBe('0 backlog');
  expect(after(model, 500, null)).toBe('1 unreadable');
});

test('a program that is failing, waiting or short of memory gets its first instance and no more', () => {
  for (const facts of [{ hindrance: 'failing' }, { hindrance: 'waiting' }, { headroom: 0 }]) {
    const model = new Model([Object.assign(new Queue(0, 10), facts)]);
    expect(after(model, 500, 100)).toBe(`1 ${facts.hindrance ?? 'memory'}`);
  }
});

test('a paused program leaves its share to the others, and gets it back', () => {
  const mail = new Queue(0, 8);
  const model = new Model([mail, new Queue(0, 8)], 8);
  expect(after(model, 500, 50, 50)).toBe('4 shared, 4 shared');
  mail.hindrance = 'paused';
  expect(after(model, 500, 50, 50)).toBe('0 paused, 8 max');
  mail.hindrance = null;
  expect(after(model, 500, 60, 50)).toBe('4 shared, 4 shared');
});

test('growth goes on beside a drain, which counts toward MAX', () => {
  const queue = new Queue(0, 4, { scaleDownAfter: 0 });
  const model = new Model([queue]);
  queue.add(1, 60_000, 0);
  after(model, 500, 1);
  expect(after(model, 500, 0)).toBe('0 backlog');
  expect([after(model, 500, 9), queue.present]).toEqual(['3 draining', 4]);
  expect(after(model, 60_000, 9)).toBe('4 max');
});

test('a total is shared in proportion, and idle instances give way at once', () => {
  const model = new Model([new Queue(0, 8), new Queue(0, 8), new Queue(0, 8)], 9);
  after(model, 500, 1, 1, 1);
  expect(after(model, 31_000, 300, 0, 0)).toBe('8 max, 0 backlog, 0 backlog');
  expect(after(model, 500, 300, 120, 1)).toBe('6 shared, 2 shared, 1 backlog');
  expect(after(model, 500, 0, 100, 1)).toBe('0 backlog, 8 max, 1 backlog');
});

test('a queue does not wait for a long job of another, while other instances could give way', () => {
  const [busy, late] = [new Queue(0, 4), new Queue(0, 4)];
  const model = new Model([busy, late], 4);
  late.demand = { ...late.demand, hasHeldJob: true };
  busy.add(3, 1000, 0);
  busy.add(1, 3_600_000, 0);
  busy.add(1000, 1000, 0);
  late.add(1, 1000, 5000);
  model.run(40_000);
  expect(late.waits).toHaveLength(1);
});

test('a program whose runs can be known to be busy leaves a place for each of the others', () => {
  const model = new Model(
    [Object.assign(new Queue(0, 8), { showsActivity: true }), new Queue(0, 8), new Queue(0, 8)],
    8,
  );
  after(model, 500, 1, 1, 1);
  expect(after(model, 31_000, 300, 0, 0)).toBe('6 shared, 0 backlog, 0 backlog');
});

test('a falling backlog is remembered in at most MAX peaks', () => {
  const queue = new Queue(0, 16);
  let demand = newDemand();
  for (let reading = 10_000; reading >= 0; reading--) demand = withReading(demand, reading, 0, queue);
  expect(demand.peaks).toHaveLength(16);
});

test('360 jobs of a second, at a random 4 a second, start about 11 workers and hardly wait', () => {
  const runs = Array.from({ length: 21 }, (_, seed) => {
    const random = seededRandom(seed * 7919);
    const queue = new Queue(1, 10);
    let at = 0;
    for (let job = 0; job < 360; job++) queue.add(1, 1000, (at -= Math.log(1 - random()) * 250));
    new Model([queue]).run(at + 1500);
    expect(queue.waits.filter((wait) => wait < 1000).length).toBeGreaterThanOrEqual(360 * 0.95);
    return queue;
  });
  const median = (of: (queue: Queue) => number) => runs.map(of).toSorted((one, other) => one - other)[10];
  expect(median(({ started }) => started)).toBeLessThanOrEqual(12);
  expect(median(({ workerMs }) => workerMs / 1000)).toBeLessThan(813);
});
