import type { Sample } from '../core/protocol.ts';
import { type Channel, CONGESTION_BYTES, type Cut, type RunLog, TAIL_BYTES } from '../runtime/output-port.ts';
import { type Addon, checked } from '../system/addon.ts';
import { systemError } from '../system/errors.ts';

// The layout of `struct cut` in native/addon/output.c: five numbers, then three tails.
const CUT = { logged: 0, backlog: 1, tailSizes: 2 };
const TAILS_AT = 5 * Float64Array.BYTES_PER_ELEMENT;
const cut = Buffer.alloc(TAILS_AT + 3 * TAIL_BYTES);
const cutNumbers = new Float64Array(cut.buffer);

function tailOf(source: number): string {
  const size = cutNumbers[CUT.tailSizes + source] ?? 0;
  const start = TAILS_AT + source * TAIL_BYTES;
  return size === 0 ? '' : cut.toString('utf8', start, start + size);
}

export class NativeChannel implements Channel {
  readonly fds: Channel['fds'];
  paused = true;
  readonly #addon: Addon;
  readonly #readNews: () => void;
  #log: RunLog | null = null;
  onUncongested: (() => void) | null = null;

  constructor(addon: Addon, fds: Channel['fds'], readNews: () => void) {
    this.#addon = addon;
    this.fds = fds;
    this.#readNews = readNews;
  }

  close(): void {}

  pause(): Cut {
    const unlogged: Buffer[] = [];
    checked(this.#addon.pauseOutput(cut, unlogged));
    this.paused = true;
    const logged = cutNumbers[CUT.logged] ?? 0;
    if (logged < 0) this.#log?.fail(systemError(logged));
    else this.#log?.handBack(logged, unlogged);
    this.#log = null;
    const tails = { stdout: tailOf(0), stderr: tailOf(1), hooks: tailOf(2) };
    return { tails, congested: (cutNumbers[CUT.backlog] ?? 0) > CONGESTION_BYTES };
  }

  resume(log: RunLog | null): void {
    this.paused = false;
    this.#log = log;
    this.#addon.resumeOutput(log?.fd ?? -1, log?.capacity ?? 0);
  }

  measure(): Pick<Sample, 'printed' | 'taken' | 'pipeFull'> {
    const [printed, taken, pipeFull] = this.#addon.measureOutput();
    return { printed, taken, pipeFull: pipeFull === 1 };
  }

  whenUncongested(callback: () => void): void {
    this.onUncongested = callback;
    this.#readNews();
  }

  failLog(errno: number): void {
    this.#log?.fail(systemError(errno));
  }
}
