import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Model, Queue } from '../../support/queue-model.ts';
import { seededRandom } from '../../support/random.js';
import { seeded } from '../../support/settings.ts';

const one = fc.constantFrom;
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

const someShape = fc.record({
  min: one(0, 0, 0, 1, 2),
  more: fc.integer({ min: 1, max: 12 }),
  backlogPerInstance: one(1, 1, 3),
  scaleDownAfter: one(0, 2000, 8000),
  showsActivity: fc.boolean(),
});
const someSetup = fc.record({
  shapes: fc.array(someShape, { minLength: 1, maxLength: 5 }),
  beyondMins: one<(number | null)[]>(null, 1, 2, 5, 12),
});
const someChanges = fc.array(
  fc.record({
    queue: fc.nat(),
    ms: one(50, 500, 3000, 9000),
    jobs: fc.record({ count: one(0, 1, 5, 30), ms: one(100, 1000, 12_000) }),
    facts: fc.record(
      {
        hindrance: one(null, null, 'paused', 'failing', 'waiting'),
        headroom: one(Infinity, Infinity, 0),
        misreading: one(undefined, undefined, null, 0, 1e9),
      },
      { requiredKeys: [] },
    ),
  }),
  { maxLength: 12 },
);
type Value<T> = T extends fc.Arbitrary<infer V> ? V : never;

function modelOf({ shapes, beyondMins }: Value<typeof someSetup>): Model {
  const queues = shapes.map(({ min, more, showsActivity, ...settings }) =>
    Object.assign(new Queue(min, min + more, settings), { showsActivity }),
  );
  return new Model(queues, beyondMins === null ? null : sum(shapes.map(({ min }) => min)) + beyondMins);
}

function walk(model: Model, changes: Value<typeof someChanges>, afterTick?: () => void): void {
  for (const { queue: index, ms, jobs, facts } of changes) {
    const queue = model.queues[index % model.queues.length]!;
    Object.assign(queue, facts).add(jobs.count, jobs.ms, model.now);
    model.run(ms, afterTick);
  }
  for (const queue of model.queues)
    Object.assign(queue, { hindrance: null, headroom: Infinity, misreading: undefined });
}

/** Cheaper than `expect`, for what is checked at every tick. */
function hold(isTrue: boolean, rule: string, model: Model): void {
  if (!isTrue) expect.fail(`${rule}, at ${model.now}: ${JSON.stringify(model.queues.map(({ demand }) => demand))}`);
}

test('sizes keep to their bounds, and change only when the pool was told to ask', () => {
  const property = fc.property(someSetup, someChanges, (setup, changes) => {
    const model = modelOf(setup);
    let before = model.sizes;
    let stayed = model.sizes;
    walk(model, changes, () => {
      hold(sum(model.queues.map(({ present }) => present)) <= (model.total ?? Infinity), 'the total holds', model);
      model.queues.forEach(({ size, present, range, hindrance, headroom }, index) => {
        hold(size >= range.min && present <= range.max, 'the range holds', model);
        hold(hindrance !== 'paused' || size === range.min, 'a pause wins', model);
        const isHeld = hindrance !== null || headroom === 0;
        hold(!isHeld || size <= Math.max(stayed[index]!, range.min, 1), 'a hindered program does not grow', model);
      });
      before = model.sizes;
      stayed = model.queues.map(({ staying }) => staying);
      const again = model.decide().demands.map(({ size }) => size);
      hold(again.join() === before.join(), `asking again gives ${again}`, model);
    });
  });
  fc.assert(property, seeded(100));
});

test('every job is done, even if its source is wrong or dead, and a true source ends at MIN', () => {
  const someFaults = fc.array(one(undefined, undefined, null, 0), { minLength: 5, maxLength: 5 });
  const property = fc.property(someSetup, someChanges, someFaults, (setup, changes, faults) => {
    const model = modelOf(setup);
    walk(model, changes);
    model.queues.forEach((queue, index) => {
      // A source that has held a job, and then reads 0, is believed.
      if (faults[index] === null || !queue.demand.hasHeldJob) queue.misreading = faults[index];
      queue.add(3, 1000, model.now);
    });
    const isDone = () => model.queues.every((queue) => queue.backlogAt(model.now) === 0);
    while (!isDone() && model.now < 10_000_000) model.run(5000);
    expect(isDone()).toBe(true);
    model.run(9000);
    const proven = model.queues.filter(({ misreading, demand }) => misreading === undefined && demand.hasHeldJob);
    expect(proven.map(({ size }) => size)).toEqual(proven.map(({ range }) => range.min));
  });
  fc.assert(property, seeded(60));
});

test('steady backlogs settle on fair shares, and then nothing starts', () => {
  const someBacklogs = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 5, maxLength: 5 });
  const property = fc.property(someSetup, someChanges, someBacklogs, (setup, changes, backlogs) => {
    const model = modelOf({ ...setup, beyondMins: setup.beyondMins && setup.beyondMins + setup.shapes.length });
    walk(model, changes);
    model.queues.forEach((queue, index) => Object.assign(queue, { misreading: backlogs[index], jobs: [] }));
    model.run(40_000);
    const started = model.queues.map((queue) => queue.started);
    model.run(20_000);
    expect([model.queues.map((queue) => queue.started), model.nextAt]).toEqual([started, null]);
    expect(Math.min(...model.sizes)).toBeGreaterThan(0);
    for (const short of model.queues.filter(({ demand }) => demand.why === 'shared')) {
      expect(sum(model.sizes)).toBe(model.total);
      // No program keeps an instance that another needs more than half as much again.
      for (const { size, demand } of model.queues.filter((each) => each.size > Math.max(1, each.range.min)))
        expect(short.demand.backlog / (short.size + 0.5)).toBeLessThanOrEqual((demand.backlog / (size - 0.5)) * 1.5);
    }
  });
  fc.assert(property, seeded(100));
});

test('backlogs that waver by a fifth at every reading move few instances', () => {
  const property = fc.property(fc.nat(), one(null, 8, 24), one(5, 12, 400), (seed, total, level) => {
    const random = seededRandom(seed);
    const model = new Model([new Queue(0, 16), new Queue(0, 16), new Queue(0, 16)], total);
    const waver = () => model.queues.forEach((each) => (each.misreading = Math.round(level * (0.8 + 0.4 * random()))));
    const started = () => sum(model.queues.map((queue) => queue.started));
    model.run(30_000, waver);
    const before = started();
    model.run(120_000, waver);
    // Of 720 readings.
    expect(started() - before).toBeLessThanOrEqual(total === null ? 3 : 6);
  });
  fc.assert(property, seeded(30));
});

test('no queue starves behind floods in the others, whether or not their workers are known to be busy', () => {
  const someFloods = fc.array(fc.tuple(fc.boolean(), one(100, 1000, 12_000)), { minLength: 2, maxLength: 5 });
  const property = fc.property(someFloods, one(0, 1, 7), (floods, spare) => {
    const queues = floods.map(([showsActivity]) =>
      Object.assign(new Queue(0, 16, { scaleDownAfter: 2000 }), { showsActivity }),
    );
    const model = new Model(queues, queues.length + spare);
    for (const queue of queues) queue.add(1, 100, 0);
    model.run(10_000);
    expect(sum(model.sizes)).toBe(0);
    // Each flood outlasts the test, so none of its workers is ever idle.
    queues.forEach((queue, index) => {
      queue.add(5000, floods[index]![1], model.now);
      Object.assign(queue, { misreading: 5000 });
      model.run(15_000);
      expect(queue.waits.length).toBeGreaterThan(1);
    });
  });
  fc.assert(property, seeded(40));
});

test('with more busy queues than the total, each has its time slice', () => {
  const someJobs = fc.array(one(100, 5000, 10_000, 20_000), { minLength: 4, maxLength: 6 });
  const property = fc.property(someJobs, one(1, 2, 3), (lengths, total) => {
    const queues = lengths.map(() => new Queue(0, 4, { scaleDownAfter: 5000 }));
    const model = new Model(queues, total);
    for (let round = 0; round < 2; round++) {
      queues.forEach((queue, index) => {
        Object.assign(queue, { misreading: 10 ** index, jobs: [] }).add(2000, lengths[index]!, 0);
        queue.waits.length = 0;
      });
      // A time slice, and the drain of the longest job, for each queue.
      model.run(queues.length * 26_000);
      expect(queues.filter(({ waits }) => waits.length === 0)).toEqual([]);
    }
  });
  fc.assert(property, seeded(30));
});
