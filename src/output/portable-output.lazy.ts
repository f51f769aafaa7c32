import {
  type ChannelSetup,
  CONGESTION_BYTES,
  type Output,
  OWN_LINES_BYTES,
  type StreamName,
} from '../runtime/output-port.ts';
import type { Warn } from '../runtime/ports.ts';
import { PortableChannel } from './portable-channel.ts';
import { Sink } from './portable-sink.ts';
import { type Streams, warnOfLostOutput } from './streams.ts';

/** Copies output with Node's streams. */
export class PortableOutput implements Output {
  readonly #sinks: Readonly<Record<1 | 2, Sink>>;
  readonly #channels = new Set<PortableChannel>();
  #onDelivered: (() => void) | null = null;

  constructor({ merged }: Streams, warn: Warn) {
    const sinkOf = (fd: number): Sink =>
      new Sink(fd, (error) => {
        if (error) warnOfLostOutput(warn, fd, error);
        this.#onProgress();
      });
    const stderr = sinkOf(2);
    this.#sinks = { 1: merged ? stderr : sinkOf(1), 2: stderr };
  }

  open(_setup: ChannelSetup): PortableChannel {
    const channel = new PortableChannel(this.#sinks);
    this.#channels.add(channel);
    return channel;
  }

  readerProgress(): number {
    return this.#sinks[1].taken + this.#sinks[2].taken;
  }

  say(line: string, stream: StreamName = 'stderr'): boolean {
    const sink = this.#sinks[stream === 'stdout' ? 1 : 2];
    const hasRoom = sink.backlog < 2 * CONGESTION_BYTES + OWN_LINES_BYTES;
    if (hasRoom) sink.pushLine(line);
    return hasRoom;
  }

  logFiles(): never {
    throw new Error('log files need the native addon');
  }

  whenDelivered(callback: () => void): void {
    for (const channel of this.#channels) channel.close();
    this.#onDelivered = callback;
    this.#onProgress();
  }

  #onProgress(): void {
    for (const channel of this.#channels) channel.onProgress();
    const onDelivered = this.#onDelivered;
    if (!onDelivered || this.#sinks[1].backlog + this.#sinks[2].backlog > 0) return;
    this.#onDelivered = null;
    onDelivered();
  }
}
