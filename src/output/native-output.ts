import { fstatSync } from 'node:fs';
import type { Sample } from '../core/protocol.ts';
import {
  CONGESTION_BYTES,
  type Cut,
  type Output,
  OWN_LINES_BYTES,
  type RunLog,
  TAIL_BYTES,
  type Channel,
} from '../runtime/output-port.ts';
import type { Warn } from '../runtime/ports.ts';
import { systemError } from '../system/errors.ts';
import { type Streams, warnOfLostOutput } from './streams.ts';
import { type Addon, checked } from '../system/addon.ts';

// The layout of `struct cut` in native/addon/output.c: five numbers, then three tails.
const CUT = { logged: 0, backlog: 1, tailSizes: 2 };
const TAILS_AT = 5 * Float64Array.BYTES_PER_ELEMENT;

/** Drives the addon's pump. The same pipes serve every run, so no restart has to make new ones. */
export class NativeOutput implements Output, Channel {
  readonly fds: Channel['fds'];
  paused = true;
  readonly #addon: Addon;
  readonly #warn: Warn;
  readonly #cut = Buffer.alloc(TAILS_AT + 3 * TAIL_BYTES);
  readonly #cutNumbers = new Float64Array(this.#cut.buffer);
  #log: RunLog | null = null;
  #onUncongested: (() => void) | null = null;
  #onDelivered: (() => void) | null = null;

  constructor(addon: Addon, { pipeStdout, pipeStderr, merged }: Streams, warn: Warn) {
    this.#addon = addon;
    this.#warn = warn;
    const news = checked(addon.openPump());
    const stderr = pipeStderr ? checked(addon.openSource(1, 2, 1)) : -1;
    const ownSink = pipeStdout && !merged;
    const stdout = ownSink ? checked(addon.openSource(0, 1, 1)) : pipeStdout ? stderr : -1;
    this.fds = { stdout, stderr, hooks: checked(addon.openSource(2, 2, 0)) };
    for (const fd of ownSink ? ([1, 2] as const) : ([2] as const)) {
      const stats = fstatSync(fd);
      checked(addon.openSink(fd, Number(stats.isFIFO()), Number(stats.isFile())));
    }
    checked(addon.whenReadable(news, () => this.#readNews()));
  }

  open(): Channel {
    return this;
  }

  close(): void {}

  readerProgress(): number {
    return this.measure().taken;
  }

  pause(): Cut {
    const unlogged: Buffer[] = [];
    checked(this.#addon.pauseOutput(this.#cut, unlogged));
    this.paused = true;
    const logged = this.#cutNumbers[CUT.logged] ?? 0;
    if (logged < 0) this.#log?.fail(systemError(logged));
    else this.#log?.handBack(logged, unlogged);
    this.#log = null;
    const tails = { stdout: this.#tail(0), stderr: this.#tail(1), hooks: this.#tail(2) };
    return { tails, congested: (this.#cutNumbers[CUT.backlog] ?? 0) > CONGESTION_BYTES };
  }

  #tail(source: number): string {
    const size = this.#cutNumbers[CUT.tailSizes + source] ?? 0;
    const start = TAILS_AT + source * TAIL_BYTES;
    return size === 0 ? '' : this.#cut.toString('utf8', start, start + size);
  }

  resume(log: RunLog | null): void {
    this.paused = false;
    this.#log = log;
    this.#addon.resumeOutput(log?.fd ?? -1, log?.capacity ?? 0);
  }

  say(line: string): boolean {
    return this.#addon.say(Buffer.from(line), OWN_LINES_BYTES) === 1;
  }

  measure(): Pick<Sample, 'printed' | 'taken' | 'pipeFull'> {
    const [printed, taken, pipeFull] = this.#addon.measureOutput();
    return { printed, taken, pipeFull: pipeFull === 1 };
  }

  whenUncongested(callback: () => void): void {
    this.#onUncongested = callback;
    this.#readNews();
  }

  whenDelivered(callback: () => void): void {
    this.#onDelivered = callback;
    this.#readNews();
  }

  #readNews(): void {
    const waiting = this.#onUncongested !== null || this.#onDelivered !== null;
    const [, backlog, stdoutError, stderrError, logError] = this.#addon.readNews(Number(waiting));
    if (stdoutError) warnOfLostOutput(this.#warn, 1, systemError(stdoutError));
    if (stderrError) warnOfLostOutput(this.#warn, 2, systemError(stderrError));
    if (logError) this.#log?.fail(systemError(logError));
    const onUncongested = this.#onUncongested;
    if (onUncongested && backlog <= CONGESTION_BYTES) {
      this.#onUncongested = null;
      onUncongested();
    }
    // Asked again, since a warning may just have been queued.
    if (this.#onDelivered && this.#addon.readNews(1)[0]) this.#onDelivered();
  }
}
