import { write } from 'node:fs';
import { codeOf } from '../system/errors.ts';

const PIECE_BYTES = 16 * 1024;
const RETRY_MS = 10;
const NEWLINE = 0x0a;

/** Writes to a descriptor from Node's thread pool, so that a stalled reader never blocks the supervisor. */
export class Sink {
  backlog = 0;
  taken = 0;
  readonly #fd: number;
  readonly #onProgress: (error?: Error) => void;
  readonly #queue: Buffer[] = [];
  #midLine = false;

  constructor(fd: number, onProgress: (error?: Error) => void) {
    this.#fd = fd;
    this.#onProgress = onProgress;
  }

  push(bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.#midLine = bytes.at(-1) !== NEWLINE;
    this.backlog += bytes.length;
    if (this.#queue.push(bytes) === 1) this.#writeNext();
  }

  pushLine(line: string): void {
    this.push(Buffer.from(this.#midLine ? `\n${line}` : line));
  }

  #writeNext(): void {
    const [bytes] = this.#queue;
    if (!bytes) return;
    write(this.#fd, bytes, 0, Math.min(bytes.length, PIECE_BYTES), null, (error, written) => {
      if (codeOf(error) === 'EAGAIN') return void setTimeout(() => this.#writeNext(), RETRY_MS);
      const done = error ? bytes.length : written;
      this.backlog -= done;
      this.taken += done;
      if (done < bytes.length) this.#queue[0] = bytes.subarray(done);
      else this.#queue.shift();
      this.#writeNext();
      this.#onProgress(error ?? undefined);
    });
  }
}
