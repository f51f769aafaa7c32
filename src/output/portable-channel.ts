import type { Readable } from 'node:stream';
import type { Sample } from '../core/protocol.ts';
import { monotonicNow } from '../runtime/clock.ts';
import { type Channel, CONGESTION_BYTES, type Cut, type RunLog, TAIL_BYTES } from '../runtime/output-port.ts';
import type { Sink } from './portable-sink.ts';

const BACK_PRESSURE_BYTES = 64 * 1024;
// How long a run's streams may stay open after its exit, held by something that it left behind.
const LINGER_MS = 200;

export class PortableChannel implements Channel {
  readonly fds = { stdout: -1, stderr: -1, hooks: 2 };
  paused = true;
  readonly #sinks: Readonly<Record<1 | 2, Sink>>;
  readonly #sources = new Map<Readable, Sink>();
  #tails = { 1: Buffer.alloc(0), 2: Buffer.alloc(0) };
  #log: RunLog | null = null;
  #printed = 0;
  #printedAt: number | null = null;
  #pressureLimit = BACK_PRESSURE_BYTES;
  #waiting: { readonly backlog: number; readonly callback: () => void } | null = null;
  #onSourcesClosed: (() => void) | null = null;

  constructor(sinks: Readonly<Record<1 | 2, Sink>>) {
    this.#sinks = sinks;
  }

  attach(source: Readable, fd: 1 | 2): void {
    const sink = this.#sinks[fd];
    this.#sources.set(source, sink);
    source.on('data', (bytes: Buffer) => {
      this.#printed += bytes.length;
      this.#printedAt = monotonicNow();
      this.#tails[fd] = Buffer.concat([this.#tails[fd], bytes.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
      this.#log?.append(bytes);
      sink.push(bytes);
      if (sink.backlog > this.#pressureLimit) source.pause();
    });
    source.on('close', () => {
      this.#sources.delete(source);
      if (this.#sources.size === 0) this.#onSourcesClosed?.();
    });
  }

  /** Takes in what an ended run has left in its streams, even if the reader is behind. */
  collect(done: () => void): void {
    if (this.#sources.size === 0) return done();
    const finish = (): void => {
      clearTimeout(timer);
      this.#onSourcesClosed = null;
      this.#pressureLimit = BACK_PRESSURE_BYTES;
      done();
    };
    const timer = setTimeout(finish, LINGER_MS);
    this.#onSourcesClosed = finish;
    this.#pressureLimit = 2 * CONGESTION_BYTES;
    this.onProgress();
  }

  close(): void {
    for (const source of this.#sources.keys()) source.destroy();
  }

  pause(): Cut {
    const tails = { stdout: this.#tails[1].toString(), stderr: this.#tails[2].toString(), hooks: '' };
    this.#tails = { 1: Buffer.alloc(0), 2: Buffer.alloc(0) };
    this.paused = true;
    this.#log = null;
    return { tails, congested: this.#backlog() > CONGESTION_BYTES };
  }

  resume(log: RunLog | null): void {
    this.paused = false;
    this.#log = log;
  }

  measure(): Pick<Sample, 'printed' | 'taken' | 'pipeFull'> {
    const pipeFull = [...this.#sources.keys()].some((source) => source.isPaused());
    return { printed: this.#printed, taken: this.#sinks[1].taken + this.#sinks[2].taken, pipeFull };
  }

  peek(): string | null {
    return this.measure().pipeFull ? null : this.#tails[1].toString('latin1');
  }

  lastOutputAgeMs(): number | null {
    return this.#printedAt === null ? null : Math.round(monotonicNow() - this.#printedAt);
  }

  whenUncongested(callback: () => void): void {
    this.#waiting = { backlog: CONGESTION_BYTES, callback };
    this.onProgress();
  }

  #backlog(): number {
    return Math.max(this.#sinks[1].backlog, this.#sinks[2].backlog);
  }

  onProgress(): void {
    for (const [source, sink] of this.#sources) if (sink.backlog <= this.#pressureLimit) source.resume();
    const waiting = this.#waiting;
    if (!waiting || this.#backlog() > waiting.backlog) return;
    this.#waiting = null;
    waiting.callback();
  }
}
