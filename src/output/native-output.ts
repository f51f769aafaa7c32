import { fstatSync } from 'node:fs';
import {
  type Channel,
  type ChannelSetup,
  CONGESTION_BYTES,
  type Output,
  OWN_LINES_BYTES,
} from '../runtime/output-port.ts';
import type { Warn } from '../runtime/ports.ts';
import { systemError } from '../system/errors.ts';
import { type Streams, warnOfLostOutput } from './streams.ts';
import { type Addon, checked } from '../system/addon.ts';
import { NativeChannel } from './native-channel.ts';

/** Drives the addon's pump. */
export class NativeOutput implements Output {
  readonly #addon: Addon;
  readonly #warn: Warn;
  readonly #channel: NativeChannel;
  #onDelivered: (() => void) | null = null;

  constructor(addon: Addon, { pipeStdout, pipeStderr, merged }: Streams, warn: Warn) {
    this.#addon = addon;
    this.#warn = warn;
    const news = checked(addon.openPump());
    const stderr = pipeStderr ? checked(addon.openSource(1, 2, 1)) : -1;
    const ownSink = pipeStdout && !merged;
    const stdout = ownSink ? checked(addon.openSource(0, 1, 1)) : pipeStdout ? stderr : -1;
    const fds = { stdout, stderr, hooks: checked(addon.openSource(2, 2, 0)) };
    this.#channel = new NativeChannel(addon, fds, () => this.#readNews());
    for (const fd of ownSink ? ([1, 2] as const) : ([2] as const)) {
      const stats = fstatSync(fd);
      checked(addon.openSink(fd, Number(stats.isFIFO()), Number(stats.isFile())));
    }
    checked(addon.whenReadable(news, () => this.#readNews()));
  }

  open(_setup: ChannelSetup): Channel {
    return this.#channel;
  }

  readerProgress(): number {
    return this.#channel.measure().taken;
  }

  say(line: string): boolean {
    return this.#addon.say(Buffer.from(line), OWN_LINES_BYTES) === 1;
  }

  whenDelivered(callback: () => void): void {
    this.#onDelivered = callback;
    this.#readNews();
  }

  #readNews(): void {
    const waiting = this.#channel.onUncongested !== null || this.#onDelivered !== null;
    const [, backlog, stdoutError, stderrError, logError] = this.#addon.readNews(Number(waiting));
    if (stdoutError) warnOfLostOutput(this.#warn, 1, systemError(stdoutError));
    if (stderrError) warnOfLostOutput(this.#warn, 2, systemError(stderrError));
    if (logError) this.#channel.failLog(logError);
    const onUncongested = this.#channel.onUncongested;
    if (onUncongested && backlog <= CONGESTION_BYTES) {
      this.#channel.onUncongested = null;
      onUncongested();
    }
    // Asked again, since a warning may just have been queued.
    if (this.#onDelivered && this.#addon.readNews(1)[0]) this.#onDelivered();
  }
}
