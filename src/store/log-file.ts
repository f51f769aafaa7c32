// One run's output: a header, then a ring. docs/state.md has the format, and native/addon/run_log.c writes it too.
import { closeSync, constants, fstatSync, openSync, renameSync, writeSync } from 'node:fs';
import type { RunLog } from '../runtime/output-port.ts';
import { attempt } from '../system/errors.ts';
import { readInto, withFile } from '../system/files.ts';
import { createScratch, NEW_FILE, writeAll } from './safe-files.ts';

const MAGIC = 'RUNAGLOG';
const HEADER_SIZE = 32;
const [CAPACITY_AT, DROPPED_AT, WRITTEN_AT] = [8, 16, 24];
const SMALLEST_CAPACITY = 16;

export const READ_LOG = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

function stepOf(capacity: number): number {
  return Math.floor(capacity / 8);
}

function header(capacity: number, dropped: number): Buffer {
  const bytes = Buffer.allocUnsafe(HEADER_SIZE).fill(0);
  bytes.write(MAGIC, 'latin1');
  bytes.writeBigUInt64LE(BigInt(capacity), CAPACITY_AT);
  bytes.writeBigUInt64LE(BigInt(dropped), DROPPED_AT);
  return bytes;
}

export class LogWriter implements RunLog {
  readonly fd: number;
  readonly capacity: number;
  readonly #onError: (error: unknown) => void;
  #written = 0;
  #unwritten: readonly Buffer[] = [];
  #failed = false;

  constructor(path: string, largestFile: number, onError: (error: unknown) => void) {
    this.capacity = largestFile - HEADER_SIZE;
    this.#onError = onError;
    this.fd = openSync(path, NEW_FILE, 0o600);
    this.#write(() => writeAll(this.fd, header(this.capacity, 0), 0));
  }

  get failed(): boolean {
    return this.#failed;
  }

  append(bytes: Buffer): void {
    this.#write(() => {
      for (let done = 0; done < bytes.length; ) {
        const at = this.#written % this.capacity;
        const size = Math.min(bytes.length - done, stepOf(this.capacity), this.capacity - at);
        const wrote = writeSync(this.fd, bytes, done, size, HEADER_SIZE + at);
        done += wrote;
        this.#written += wrote;
        if (this.#written > this.capacity)
          writeAll(this.fd, Buffer.from(BigUint64Array.of(BigInt(this.#written)).buffer), WRITTEN_AT);
      }
    });
  }

  handBack(written: number, unwritten: readonly Buffer[]): void {
    this.#written = written;
    this.#unwritten = unwritten;
  }

  fail(error: unknown): void {
    this.#failed = true;
    this.#onError(error);
  }

  /** Returns the size of the file. */
  close(extra: string): number {
    for (const bytes of this.#unwritten) this.append(bytes);
    if (extra !== '') this.append(Buffer.from(extra));
    const size = this.#failed ? attempt(() => fstatSync(this.fd).size) : undefined;
    attempt(() => closeSync(this.fd));
    return size ?? HEADER_SIZE + Math.min(this.#written, this.capacity);
  }

  #write(action: () => void): void {
    try {
      if (!this.#failed) action();
    } catch (error) {
      this.fail(error);
    }
  }
}

/** Which bytes of a run's output a file holds, counted from the run's first byte. */
export interface Extent {
  readonly start: number;
  readonly end: number;
  readonly capacity: number;
  /** How much had been dropped before the ring began. */
  readonly dropped: number;
}

/** Undefined if this is not a log of ours. A file that is still empty holds nothing. */
export function extentOf(fd: number): Extent | undefined {
  const stats = fstatSync(fd);
  if (!stats.isFile()) return undefined;
  if (stats.size === 0) return { start: 0, end: 0, capacity: SMALLEST_CAPACITY, dropped: 0 };
  const bytes = readInto(fd, Buffer.alloc(HEADER_SIZE), 0);
  if (bytes.length < HEADER_SIZE || bytes.toString('latin1', 0, MAGIC.length) !== MAGIC) return undefined;
  const [capacity = 0, dropped = 0, wrapped = 0] = [CAPACITY_AT, DROPPED_AT, WRITTEN_AT].map((at) =>
    Number(bytes.readBigUInt64LE(at)),
  );
  if (capacity < SMALLEST_CAPACITY || !Number.isSafeInteger(capacity + dropped + wrapped)) return undefined;
  const written = wrapped || stats.size - HEADER_SIZE;
  // The writer may be anywhere within one step past `written`.
  const overwritten = Math.max(0, written - (capacity - stepOf(capacity)));
  return { start: dropped + overwritten, end: dropped + written, capacity, dropped };
}

/** Reads from `from` on: at most `most` bytes, and not past the end of the ring. */
export function readLog(fd: number, { end, capacity, dropped }: Extent, from: number, most: number): Buffer {
  const at = (from - dropped) % capacity;
  return readInto(fd, Buffer.allocUnsafe(Math.min(most, end - from, capacity - at)), HEADER_SIZE + at);
}

/** Undefined if there is no log of ours at that path. */
export function sizeOfLog(path: string): number | undefined {
  return attempt(() => withFile(path, READ_LOG, (fd) => extentOf(fd) && fstatSync(fd).size));
}

/** Replaces an ended run's log by its end, in a file of at most this size. */
export function trimLog(directory: string, path: string, size: number): void {
  withFile(path, READ_LOG, (from) => {
    const extent = extentOf(from);
    if (!extent) return;
    const start = Math.max(extent.start, extent.end - (size - HEADER_SIZE));
    const scratch = createScratch(directory, (to) => {
      // A capacity that is never reached, so that readers distrust none of it.
      writeAll(to, header(2 * Math.max(size, SMALLEST_CAPACITY), start), 0);
      for (let at = start, got = 1; at < extent.end && got > 0; at += got) {
        const bytes = readLog(from, extent, at, 64 * 1024);
        writeAll(to, bytes, HEADER_SIZE + at - start);
        got = bytes.length;
      }
    });
    renameSync(scratch, path);
  });
}
