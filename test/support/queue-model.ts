// Queues, workers and a clock around the decision of src/core/backlog/, with no processes.
import type { Scaled } from '../../src/core/backlog/claim.ts';
import { type Demand, newDemand, withReading } from '../../src/core/backlog/demand.ts';
import { decideSizes } from '../../src/core/backlog/resize.ts';

export const TICK_MS = 50;
const READ_EVERY_MS = 500;

export class Queue implements Scaled {
  readonly range: Scaled['range'];
  readonly settings: Scaled['settings'];
  demand: Demand = newDemand();
  hindrance: Scaled['hindrance'] = null;
  room = Infinity;
  hasWorked = true;
  readonly setAside = 0;
  /** Takes the place of the true backlog. */
  misreading: number | null | undefined;
  jobs: { at: number; ms: number }[] = [];
  workers: { busyUntil: number; isDraining: boolean }[] = [];
  delivered: number | null | undefined;
  started = 0;
  workerMs = 0;
  readonly waits: number[] = [];

  constructor(min: number, max: number, settings: Partial<Scaled['settings']> = {}) {
    this.range = { min, max };
    this.settings = { backlogPerInstance: 1, scaleDownAfter: 30_000, ...settings };
  }

  get present(): number {
    return this.workers.length;
  }

  get size(): number {
    return this.demand.size;
  }

  add(count: number, ms: number, at: number): void {
    for (let index = 0; index < count; index++) this.jobs.push({ at, ms });
  }

  backlogAt(now: number): number {
    return this.jobs.filter(({ at }) => at <= now).length + this.workers.filter((each) => each.busyUntil > now).length;
  }

  work(now: number): void {
    this.workers = this.workers.filter(({ isDraining, busyUntil }) => !isDraining || busyUntil > now);
    this.workerMs += this.present * TICK_MS;
    for (const worker of this.hindrance ? [] : this.workers) {
      const job = this.jobs[0];
      if (worker.busyUntil > now || !job || job.at > now) continue;
      this.jobs.shift();
      this.waits.push(now - job.at);
      worker.busyUntil = now + job.ms;
    }
  }

  follow(demand: Demand): void {
    this.demand = demand;
    const staying = this.workers.filter(({ isDraining }) => !isDraining);
    for (const worker of staying.slice(demand.size)) worker.isDraining = true;
    for (let count = staying.length; count < demand.size; count++, this.started++)
      this.workers.push({ busyUntil: 0, isDraining: false });
  }
}

/** Asks for a decision only when the pool would: after a new reading, a changed fact, or at `nextAt`. */
export class Model {
  readonly queues: readonly Queue[];
  readonly total: number | null;
  now = 0;
  nextAt: number | null = null;
  #facts = '';

  constructor(queues: readonly Queue[], total: number | null = null) {
    this.queues = queues;
    this.total = total;
  }

  get sizes(): number[] {
    return this.queues.map(({ size }) => size);
  }

  decide(): ReturnType<typeof decideSizes> {
    const programs = this.queues.map(({ range, settings, demand, present, setAside, hindrance, room, hasWorked }) => {
      return { range, settings, demand, present, setAside, hindrance, room, hasWorked };
    });
    return decideSizes(programs, this.total, this.now);
  }

  run(ms: number, afterTick: () => void = () => {}): void {
    for (const end = this.now + ms; this.now < end; this.now += TICK_MS) {
      for (const queue of this.queues) queue.work(this.now);
      if (this.now % READ_EVERY_MS === 0) for (const queue of this.queues) this.#read(queue);
      while (this.#hasNews() || this.now >= (this.nextAt ?? Infinity)) {
        const { demands, nextAt } = this.decide();
        this.nextAt = nextAt;
        demands.forEach((demand, index) => this.queues[index]?.follow(demand));
      }
      afterTick();
    }
  }

  #hasNews(): boolean {
    const before = this.#facts;
    this.#facts = this.queues.map((each) => [each.delivered ?? -1, each.present, each.hindrance, each.room]).join();
    return this.#facts !== before;
  }

  #read(queue: Queue): void {
    const reading = queue.misreading === undefined ? queue.backlogAt(this.now) : queue.misreading;
    if (reading !== queue.delivered) queue.demand = withReading(queue.demand, reading, this.now, queue);
    queue.delivered = reading;
  }
}
