// Which runs' output to keep. It keeps running totals, so that a restart costs the same however many instances there are.
import type { InstanceName, Outcome, RunIdentity, RunRecord, StreakEnds } from './instance/state.ts';
import { sizeOfNewLog, totalSize } from './log-sizes.ts';

/** The outcome is unknown where a log has outlived the record of its run. */
export type KeptRecord = Omit<RunRecord, 'outcome'> & { readonly outcome: Outcome | 'unknown' };

export interface KeptRun {
  readonly record: KeptRecord;
  /** Bytes on disk. */
  readonly size: number;
}

export interface Pruning {
  readonly drop: readonly KeptRun[];
  /** Runs that are kept whatever the bounds, each to be cut down to a file of this size. */
  readonly trim: readonly KeptRun[];
}

export interface Bounds {
  readonly keepRuns: number;
  readonly logMaxSize: number;
  /** An instance may have two runs at once. */
  readonly overlap: boolean;
}

export type InstanceStreak = Partial<InstanceName> & StreakEnds;

interface Entry {
  readonly record: KeptRecord;
  size: number;
  /** How many reasons there are to keep it whatever the bounds. */
  pins: number;
}

interface Instance {
  running: number;
  /** Its last two ended runs. */
  latest: readonly number[];
  streak: InstanceStreak | null;
  pinned: readonly number[];
}

/** A single command's runs are those of the pool that it would be. */
export function instanceKey({ program = 'main', instance = 0 }: Partial<InstanceName>): string {
  return `${program}:${instance}`;
}

export class Retention {
  readonly #bounds: Bounds;
  readonly #instances = new Map<string, Instance>();
  /** In the order in which they ended. */
  readonly #entries = new Map<number, Entry>();
  /** The runs that are not pinned, oldest first. */
  readonly #spare = { clean: [] as Entry[], failed: [] as Entry[] };
  /** The pinned runs that hold more than their fair share. */
  readonly #large = new Set<Entry>();
  readonly #open = new Map<number, number>();
  /** The latest streak of any instance, which is kept even if that instance has gone. */
  #latestStreak: readonly number[] = [];
  #reserved = 0;
  #size = 0;
  #excess = 0;
  #fairShare = 0;

  constructor(bounds: Bounds, instances: readonly Partial<InstanceName>[]) {
    this.#bounds = bounds;
    this.setInstances(instances);
  }

  /** In the order in which they ended. */
  get kept(): readonly KeptRun[] {
    return [...this.#entries.values()];
  }

  get streaks(): readonly InstanceStreak[] {
    return [...this.#instances.values()].flatMap(({ streak }) => streak ?? []);
  }

  get mostBytes(): number {
    return totalSize(this.#bounds.logMaxSize, this.#slots);
  }

  get mostFiles(): number {
    return Math.max(this.#bounds.keepRuns, 4 * this.#instances.size + this.#slots);
  }

  /** The runs of an instance that is no longer there are kept like any others, within the bounds. */
  setInstances(names: readonly Partial<InstanceName>[]): void {
    const wanted = new Set(names.map(instanceKey));
    for (const [key, instance] of this.#instances) {
      if (wanted.has(key) || instance.running > 0) continue;
      this.#repin(instance.pinned, []);
      this.#instances.delete(key);
    }
    for (const name of names) this.#instanceOf(name);
  }

  /** Returns the size to which the run's log may grow. */
  start(run: RunIdentity): number {
    const instance = this.#instanceOf(run);
    const size = sizeOfNewLog(this.mostBytes, this.#slots, this.#open.size, this.#reserved);
    this.#open.set(run.run, size);
    this.#reserved += size;
    instance.running += 1;
    this.#update(instance);
    return size;
  }

  /** `streak` counts only if this run is its last. */
  end({ record, size }: KeptRun, streak: StreakEnds | null): void {
    const instance = this.#instanceOf(record);
    const entry = { record, size, pins: 0 };
    this.#entries.set(record.run, entry);
    this.#add(entry);
    this.#reserved -= this.#open.get(record.run) ?? 0;
    if (this.#open.delete(record.run)) instance.running -= 1;
    instance.latest = [...instance.latest.slice(-1), record.run];
    if (streak?.last === record.run) {
      instance.streak = { program: record.program, instance: record.instance, first: streak.first, last: streak.last };
      this.#latestStreak = this.#repin(this.#latestStreak, [streak.first, streak.last]);
    }
    this.#update(instance);
  }

  prune(): Pruning {
    const total = this.mostBytes;
    const half = Math.floor(total / 2);
    const budget = total - Math.max(half, this.#reserved);
    this.#setFairShare(Math.floor((total - half) / 8 / Math.max(1, this.#instances.size)));

    // One loud run gives up its older output before quiet ones, which cost little, are dropped for it.
    const drop: KeptRun[] = [];
    while (this.#entries.size + this.#open.size > this.#bounds.keepRuns || this.#size - this.#excess > budget) {
      const dropped = this.dropSpare();
      if (!dropped) break;
      drop.push(dropped);
    }
    const trim: KeptRun[] = [];
    while (this.#size > budget) {
      const [oldest] = this.#large;
      if (!oldest) break;
      // Trimming copies the file, so cut deep enough that the next few runs need not do it again.
      const size = Math.max(this.#fairShare, oldest.size - (this.#size - budget) - this.#fairShare);
      this.resize(oldest.record.run, size);
      trim.push({ record: oldest.record, size });
    }
    return { drop, trim };
  }

  /** Forgets the run that will be missed least, unless all are pinned. */
  dropSpare(): KeptRun | undefined {
    const entry = this.#spare.clean[0] ?? this.#spare.failed[0];
    if (!entry) return undefined;
    this.#subtract(entry);
    this.#entries.delete(entry.record.run);
    return entry;
  }

  resize(run: number, size: number): void {
    this.#change(run, (entry) => (entry.size = size));
  }

  get #slots(): number {
    return Math.max(1, this.#instances.size) * (this.#bounds.overlap ? 2 : 1);
  }

  #instanceOf(name: Partial<InstanceName>): Instance {
    const key = instanceKey(name);
    const instance = this.#instances.get(key) ?? { running: 0, latest: [], streak: null, pinned: [] };
    this.#instances.set(key, instance);
    return instance;
  }

  #update(instance: Instance): void {
    const { running, latest, streak, pinned } = instance;
    const ends = streak ? [streak.first, streak.last] : [];
    instance.pinned = this.#repin(pinned, [...latest.slice(running > 0 ? -1 : -2), ...ends]);
  }

  #repin(before: readonly number[], after: readonly number[]): readonly number[] {
    const fresh = [...new Set(after)];
    for (const run of fresh) if (!before.includes(run)) this.#change(run, (entry) => (entry.pins += 1));
    for (const run of before) if (!fresh.includes(run)) this.#change(run, (entry) => (entry.pins -= 1));
    return fresh.filter((run) => this.#entries.has(run));
  }

  #setFairShare(fairShare: number): void {
    if (fairShare === this.#fairShare) return;
    const pinned = [...this.#entries.values()].filter(({ pins }) => pins > 0);
    for (const entry of pinned) this.#subtract(entry);
    this.#fairShare = fairShare;
    for (const entry of pinned) this.#add(entry);
  }

  #change(run: number, change: (entry: Entry) => void): void {
    const entry = this.#entries.get(run);
    if (!entry) return;
    this.#subtract(entry);
    change(entry);
    this.#add(entry);
  }

  #add(entry: Entry): void {
    this.#size += entry.size;
    if (entry.pins === 0) {
      const queue = this.#queueOf(entry);
      queue.splice(queue.findLastIndex(({ record }) => record.run < entry.record.run) + 1, 0, entry);
    } else if (entry.size > this.#fairShare) {
      this.#large.add(entry);
      this.#excess += entry.size - this.#fairShare;
    }
  }

  #subtract(entry: Entry): void {
    this.#size -= entry.size;
    if (entry.pins === 0) {
      const queue = this.#queueOf(entry);
      queue.splice(queue[0] === entry ? 0 : queue.lastIndexOf(entry), 1);
    } else if (this.#large.delete(entry)) this.#excess -= entry.size - this.#fairShare;
  }

  #queueOf({ record }: Entry): Entry[] {
    return record.outcome === 'failed' ? this.#spare.failed : this.#spare.clean;
  }
}
