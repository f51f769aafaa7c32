import type { Sample } from '../core/protocol.ts';
import { type Channel, CONGESTION_BYTES, type Cut, type RunLog, TAIL_BYTES } from '../runtime/output-port.ts';
import { type Addon, checked } from '../system/addon.ts';
import { systemError } from '../system/errors.ts';

// The layout of `struct cut` in native/addon/output/output.h: five numbers, then three tails.
const CUT = { logged: 0, backlog: 1, tailSizes: 2 };
const TAILS_AT = 5 * Float64Array.BYTES_PER_ELEMENT;
// One serves every channel, since it is read as soon as it is filled.
const cut = Buffer.alloc(TAILS_AT + 3 * TAIL_BYTES);
const cutNumbers = new Float64Array(cut.buffer);

function tailOf(pipe: number): string {
  const size = cutNumbers[CUT.tailSizes + pipe] ?? 0;
  const start = TAILS_AT + pipe * TAIL_BYTES;
  return size === 0 ? '' : cut.toString('utf8', start, start + size);
}

function handBack(log: RunLog, logged: number, unlogged: readonly Buffer[]): void {
  if (logged < 0) log.fail(systemError(logged));
  else log.handBack(logged, unlogged);
}

/** What a channel needs from the output that opened it. */
export interface ChannelOwner {
  /** Called once all of a run's output has been taken from its pipes. */
  onPaused(): void;
  /** True if the channel is to stay open for leftovers. The owner then calls `free` once they have gone. */
  lingers(): boolean;
  onFreed(): void;
}

export class NativeChannel implements Channel {
  readonly fds: Channel['fds'];
  paused = true;
  readonly #addon: Addon;
  readonly #owner: ChannelOwner;
  /** -1 once closed, because the addon gives the id to the next channel. */
  #id: number;
  #log: RunLog | null = null;
  #isLogSuspended = false;
  #onUncongested: (() => void) | null = null;

  constructor(addon: Addon, id: number, fds: Channel['fds'], owner: ChannelOwner) {
    this.#addon = addon;
    this.#id = id;
    this.fds = fds;
    this.#owner = owner;
  }

  pause(): Cut {
    const unlogged: Buffer[] = [];
    checked(this.#addon.pauseChannel(this.#id, cut, unlogged));
    this.paused = true;
    const logged = cutNumbers[CUT.logged] ?? 0;
    const tails = { stdout: tailOf(0), stderr: tailOf(1), hooks: tailOf(2) };
    const congested = (cutNumbers[CUT.backlog] ?? 0) > CONGESTION_BYTES;
    const log = this.#log;
    this.#log = null;
    if (log && !this.#isLogSuspended) handBack(log, logged, unlogged);
    this.#owner.onPaused();
    return { tails, congested };
  }

  resume(log: RunLog | null): void {
    this.paused = false;
    this.#log = log;
    this.#isLogSuspended = false;
    this.#addon.resumeChannel(this.#id, log?.fd ?? -1, log?.capacity ?? 0, log?.written ?? 0);
    log?.lendTo({ suspend: () => this.#suspendLog(log), resume: () => this.#resumeLog(log) });
  }

  #suspendLog(log: RunLog): void {
    if (log !== this.#log || this.#isLogSuspended) return;
    this.#isLogSuspended = true;
    handBack(log, this.#addon.swapLog(this.#id, -1, 0, 0), []);
  }

  #resumeLog(log: RunLog): void {
    if (log !== this.#log) return;
    this.#isLogSuspended = false;
    this.#addon.swapLog(this.#id, log.fd, log.capacity, log.written);
  }

  measure(): Pick<Sample, 'printed' | 'taken' | 'pipeFull'> {
    const [printed, taken, pipeFull] = this.#addon.measureChannel(this.#id);
    return { printed, taken, pipeFull: pipeFull === 1 };
  }

  peek(): string | null {
    const size = this.#addon.peekChannel(this.#id, cut);
    return size < 0 ? null : cut.toString('latin1', 0, size);
  }

  lastOutputAgeMs(): number | null {
    const age = this.#addon.lastOutputAge(this.#id);
    return age < 0 ? null : age;
  }

  whenUncongested(callback: () => void): void {
    this.#onUncongested = callback;
    this.readNews();
  }

  close(): void {
    if (this.#id < 0) return;
    this.#onUncongested = null;
    if (!this.#owner.lingers()) return this.free();
    if (!this.paused) this.pause();
    this.resume(null);
  }

  free(): void {
    this.pause(); // for what has been printed since the last one
    this.#addon.closeChannel(this.#id);
    this.#id = -1;
    this.#owner.onFreed();
  }

  readNews(): void {
    const onUncongested = this.#onUncongested;
    const [backlog, logError] = this.#addon.checkChannel(this.#id, Number(onUncongested !== null));
    if (logError) this.#log?.fail(systemError(logError));
    if (!onUncongested || backlog > CONGESTION_BYTES) return;
    this.#onUncongested = null;
    onUncongested();
  }
}
