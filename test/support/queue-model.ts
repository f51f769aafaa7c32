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
  headroom = Infinity;
  /** Its workers tell whether they are busy. */
  showsActivity = false;
  hasWorked = true;
  readonly paused = 0;
  /** Takes the place of the true backlog. */
  misreading: number | null | undefined;
  jobs: { at: number; ms: number }[] = [];
  workers: { busyUntil: number; isDraining: boolean }[] = [];
  delivered: number | null | undefined;
  started = 0;
  workerMs = 0;
  readonly waits: number[] = [];
  #now = 0;

  constructor(min: number, max: number, settings: Partial<Scaled['settings']> = {}) {
    this.range = { min, max };
    this.settings = { backlogPerInstance: 1, scaleDownAfter: 30_000, ...settings };
  }

  get present(): number {
    return this.workers.length;
  }

  get staying(): number {
    return this.workers.filter(({ isDraining }) => !isDraining).length;
  }

  get busy(): number {
    return this.workers.filter((each) => this.showsActivity && !each.isDraining && each.busyUntil > this.#now).length;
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
    this.#now = now;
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
    // As src/core/pool/shrink.ts does it.
    const isIdle = ({ busyUntil }: (typeof staying)[number]) =>
      this.hindrance === 'paused' || (this.showsActivity ? busyUntil <= this.#now : this.delivered === 0);
    const idle = staying.filter(isIdle);
    const unknown = staying.filter((worker) => !this.showsActivity && !isIdle(worker)).toReversed();
    const leaving = [...idle, ...unknown.slice(0, demand.placesToYield)];
    for (const worker of leaving.slice(0, Math.max(0, staying.length - demand.size))) worker.isDraining = true;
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
    return decideSizes(this.queues, this.total, this.now);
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
    this.#facts = this.queues
      .map((each) => [each.delivered ?? -1, each.present, each.staying, each.busy, each.hindrance, each.headroom])
      .join();
    return this.#facts !== before;
  }

  #read(queue: Queue): void {
    const reading = queue.misreading === undefined ? queue.backlogAt(this.now) : queue.misreading;
    if (reading !== queue.delivered) queue.demand = withReading(queue.demand, reading, this.now, queue);
    queue.delivered = reading;
  }
}
