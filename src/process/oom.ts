// Tells the kernel's OOM killer from `kill -9`. The cgroup counts its kills, but says neither whom it killed nor when.
import { openSync, readSync } from 'node:fs';
import { cgroupMemoryLimit, cgroupOomCounter } from '../system/cgroup.ts';
import { attempt } from '../system/errors.ts';

const KILLED = 137;
/** How long a victim may take to die, and a shell around it to pass that on. */
const DYING_MS = 2000;

export class OomWatch {
  readonly #root: string;
  readonly #fd: number | undefined;
  readonly #buffer = Buffer.allocUnsafe(512);
  #count: number;
  /** When we first saw each kill that has explained no death yet. */
  #unclaimed: number[] = [];
  #liveRuns = 0;

  /** `root` is where / is. */
  constructor(root: string = '/') {
    const counter = cgroupOomCounter(root);
    this.#root = root;
    this.#fd = counter && attempt(() => openSync(counter.path, 'r'));
    this.#count = this.#readCount() ?? 0;
  }

  beforeRun(): void {
    this.#look();
    if (this.#liveRuns === 0) this.#unclaimed = [];
    this.#liveRuns += 1;
  }

  /** Call it as each run exits. Each kill explains one death at most. */
  explains(exitCode: number): { readonly limit: number | null } | null {
    this.#liveRuns = Math.max(0, this.#liveRuns - 1);
    if (exitCode !== KILLED) return null;
    this.#look();
    const now = uptimeMs();
    this.#unclaimed = this.#unclaimed.filter((seenAt) => now - seenAt < DYING_MS);
    return this.#unclaimed.shift() === undefined ? null : { limit: cgroupMemoryLimit(this.#root) ?? null };
  }

  #look(): void {
    const count = this.#readCount() ?? this.#count;
    for (; this.#count < count; this.#count += 1) this.#unclaimed.push(uptimeMs());
  }

  #readCount(): number | undefined {
    const fd = this.#fd;
    if (fd === undefined) return undefined;
    const length = attempt(() => readSync(fd, this.#buffer, 0, this.#buffer.length, 0)) ?? 0;
    const count = /^oom_kill (\d+)/m.exec(this.#buffer.toString('latin1', 0, length))?.[1];
    return count === undefined ? undefined : Number(count);
  }
}

const uptimeMs = (): number => process.uptime() * 1000;
