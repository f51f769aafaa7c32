import { fstatSync } from 'node:fs';
import { type Channel, type ChannelSetup, type Output, OWN_LINES_BYTES } from '../runtime/output-port.ts';
import type { Warn } from '../runtime/ports.ts';
import { type Addon, checked } from '../system/addon.ts';
import { systemError } from '../system/errors.ts';
import { NativeChannel } from './native-channel.ts';
import { type Streams, warnOfDroppedHookOutput, warnOfLostOutput } from './streams.ts';

/** Drives the addon's pump, which native/addon/pump.h describes. */
export class NativeOutput implements Output {
  readonly #addon: Addon;
  readonly #streams: Streams;
  readonly #warn: Warn;
  readonly #channels = new Map<number, NativeChannel>();
  #onDelivered: (() => void) | null = null;

  constructor(addon: Addon, streams: Streams, warn: Warn) {
    this.#addon = addon;
    this.#streams = streams;
    this.#warn = warn;
    const news = checked(addon.openPump(Number(streams.wholeLines)));
    for (const fd of streams.pipeStdout && !streams.merged ? ([1, 2] as const) : ([2] as const)) {
      const stats = fstatSync(fd);
      checked(addon.openSink(fd, Number(stats.isFIFO()), Number(stats.isFile())));
    }
    checked(addon.whenReadable(news, () => this.#readNews()));
  }

  open({ prefix, redirectStderr, hasHooks }: ChannelSetup): Channel {
    const { pipeStdout, pipeStderr, merged } = this.#streams;
    // A pipe that serves both streams counts as stderr's, whose tail is the one that reports quote.
    const onePipe = pipeStdout && (merged || redirectStderr);
    const stderrTo = onePipe && !merged ? 1 : pipeStderr ? 2 : 0;
    const stdoutTo = pipeStdout && !onePipe ? 1 : 0;
    const [id, stdout, stderr, hooks] = this.#addon.openChannel(
      stdoutTo,
      stderrTo,
      hasHooks ? 2 : 0,
      Buffer.from(prefix),
    );
    const fds = { stdout: onePipe ? stderr : stdout, stderr, hooks };
    const channel = new NativeChannel(this.#addon, checked(id), fds, () => this.#channels.delete(id));
    this.#channels.set(id, channel);
    return channel;
  }

  say(line: string): boolean {
    return this.#addon.say(Buffer.from(line), OWN_LINES_BYTES) === 1;
  }

  readerProgress(): number {
    return this.#addon.readerProgress();
  }

  whenDelivered(callback: () => void): void {
    this.#onDelivered = callback;
    this.#readNews();
  }

  #readNews(): void {
    const addon = this.#addon;
    const [stdoutError, stderrError, droppedHookOutput] = addon.readNews();
    if (stdoutError) warnOfLostOutput(this.#warn, 1, systemError(stdoutError));
    if (stderrError) warnOfLostOutput(this.#warn, 2, systemError(stderrError));
    if (droppedHookOutput) warnOfDroppedHookOutput(this.#warn);
    for (let id = addon.nextChannelWithNews(); id >= 0; id = addon.nextChannelWithNews())
      this.#channels.get(id)?.readNews();
    // Last, since a warning may just have been queued.
    if (this.#onDelivered && addon.awaitIdle()) this.#onDelivered();
  }
}
