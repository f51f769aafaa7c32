// Tells the kernel's OOM killer from `kill -9`. The cgroup counts its kills, but says neither whom it killed nor when,
// so we note when the count rises, and blame it only for a death that follows closely.
import { openSync, readSync } from 'node:fs';
import { monotonicNow } from '../../runtime/clock.ts';
import type { Addon } from '../../system/addon.ts';
import { cgroupMemoryLimit, cgroupOomCounter, counterIn } from '../../system/cgroup.ts';
import { attempt } from '../../system/errors.ts';

const KILLED = 137;
/** How long a victim may take to die, and a shell around it to pass that on. */
const DYING_MS = 2000;
/** The same file counts each reclaim of page cache, which under a full cache is all the time. */
const REST_MS = 500;
const FIRST_POLL_MS = 1000;
const LONGEST_POLL_MS = 60_000;

export class OomWatch {
  readonly #root: string;
  readonly #fd: number | undefined;
  readonly #buffer = Buffer.allocUnsafe(512);
  #count: number;
  /** When we first saw each kill that has explained no death yet. */
  #unclaimed: number[] = [];
  #liveRuns = 0;
  #lookedAt = 0;

  /** `root` is where / is. */
  constructor(addon: Addon | null = null, root: string = '/') {
    const counter = cgroupOomCounter(root);
    this.#root = root;
    this.#fd = counter && attempt(() => openSync(counter.path, 'r'));
    this.#count = this.#readCount() ?? 0;
    if (this.#fd === undefined) return;
    const notifier = addon && counter?.announcesChanges ? addon.openChangeNotifier(this.#fd) : -1;
    if (addon && notifier >= 0) this.#listen(addon, notifier);
    else setImmediate(() => cgroupMemoryLimit(root) !== undefined && this.#poll(FIRST_POLL_MS)); // not before the first run
  }

  beforeRun(): void {
    this.#liveRuns += 1;
    if (this.#liveRuns > 1) return;
    this.#look();
    this.#unclaimed = [];
  }

  /** Beside other runs, a look only dates the kills, and so need not hold up the start. */
  afterStart(): void {
    if (this.#liveRuns > 1 && monotonicNow() - this.#lookedAt > REST_MS) this.#look();
  }

  /** Call it as each run exits. Each kill explains one death at most. */
  explains(exitCode: number): { readonly limit: number | null } | null {
    this.#liveRuns = Math.max(0, this.#liveRuns - 1);
    if (exitCode !== KILLED) return null;
    this.#look();
    return this.#unclaimed.shift() === undefined ? null : { limit: cgroupMemoryLimit(this.#root) ?? null };
  }

  #listen(addon: Addon, notifier: number): void {
    addon.whenReadable(notifier, () => {
      addon.stopWatching(notifier);
      this.#look();
      setTimeout(() => this.#listen(addon, notifier), REST_MS).unref();
    });
  }

  /** Version 1 announces a kill only to those who may write to the cgroup, and a container may not. */
  #poll(afterMs: number): void {
    setTimeout(() => {
      this.#look();
      this.#poll(Math.min(afterMs * 2, LONGEST_POLL_MS));
    }, afterMs).unref();
  }

  #look(): void {
    const now = monotonicNow();
    const count = this.#readCount() ?? this.#count;
    this.#lookedAt = now;
    this.#unclaimed = this.#unclaimed.filter((seenAt) => now - seenAt < DYING_MS);
    for (; this.#count < count; this.#count += 1) this.#unclaimed.push(now);
  }

  #readCount(): number | undefined {
    const fd = this.#fd;
    if (fd === undefined) return undefined;
    const length = attempt(() => readSync(fd, this.#buffer, 0, this.#buffer.length, 0)) ?? 0;
    return counterIn(this.#buffer.toString('latin1', 0, length), 'oom_kill');
  }
}
