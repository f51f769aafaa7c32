import { fstatSync } from 'node:fs';
import type { Sample } from '../../core/protocol.ts';
import {
  CONGESTION_BYTES,
  type Cut,
  type Output,
  OWN_LINES_BYTES,
  type RunLog,
  type Warn,
} from '../../runtime/ports.ts';
import { systemError } from '../errors.ts';
import { type Streams, warnOfLostOutput } from '../streams.ts';
import { type Addon, checked } from './addon.ts';

/** Drives the addon's pump. The same pipes serve every run, so no restart has to make new ones. */
export class NativeOutput implements Output {
  /** What the command gets as stdout and stderr; -1 for our own. */
  readonly commandFds: readonly [number, number];
  readonly hookFd: number;
  paused = true;
  readonly #addon: Addon;
  readonly #warn: Warn;
  #log: RunLog | null = null;
  #onUncongested: (() => void) | null = null;
  #onDelivered: (() => void) | null = null;

  constructor(addon: Addon, { pipeStdout, pipeStderr, merged }: Streams, warn: Warn) {
    this.#addon = addon;
    this.#warn = warn;
    const news = checked(addon.openPump());
    const stderr = pipeStderr ? checked(addon.openSource(1, 2, 1)) : -1;
    const ownSink = pipeStdout && !merged;
    this.commandFds = [ownSink ? checked(addon.openSource(0, 1, 1)) : pipeStdout ? stderr : -1, stderr];
    this.hookFd = checked(addon.openSource(2, 2, 0));
    for (const fd of ownSink ? ([1, 2] as const) : ([2] as const)) {
      const stats = fstatSync(fd);
      checked(addon.openSink(fd, Number(stats.isFIFO()), Number(stats.isFile())));
    }
    checked(addon.whenReadable(news, () => this.#readNews()));
  }

  pause(): Cut {
    const [stdout, stderr, hooks, firstRest, secondRest, written, backlog] = this.#addon.pauseOutput();
    this.paused = true;
    if (written < 0) this.#log?.fail(systemError(written));
    else
      this.#log?.handBack(
        written,
        [firstRest, secondRest].filter((rest) => rest !== undefined),
      );
    this.#log = null;
    return { tails: { stdout, stderr, hooks }, congested: backlog > CONGESTION_BYTES };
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
