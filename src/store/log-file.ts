// One run's output: a header, then a ring. docs/contributing/state-format.md has the layout.
import { constants } from 'node:fs';
import { attempt } from '../system/errors.ts';
import { fs, readInto, withFile } from './fs.ts';
import { createScratch, writeAll } from './safe-files.ts';

const MAGIC = 'RUNAGLOG';
export const HEADER_SIZE = 32;
const [CAPACITY_AT, DROPPED_AT] = [8, 16];
export const WRITTEN_AT = 24;
const SMALLEST_CAPACITY = 16;

export const READ_LOG = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export function stepOf(capacity: number): number {
  return Math.floor(capacity / 8);
}

export function header(capacity: number, dropped: number): Buffer {
  const bytes = Buffer.allocUnsafe(HEADER_SIZE).fill(0);
  bytes.write(MAGIC, 'latin1');
  bytes.writeBigUInt64LE(BigInt(capacity), CAPACITY_AT);
  bytes.writeBigUInt64LE(BigInt(dropped), DROPPED_AT);
  return bytes;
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
  const stats = fs.fstatSync(fd);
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

/** Undefined if there is no log of ours at that path. An empty one counts as its header, so that it is never 0. */
export function sizeOfLog(path: string): number | undefined {
  return attempt(() => withFile(path, READ_LOG, (fd) => extentOf(fd) && Math.max(HEADER_SIZE, fs.fstatSync(fd).size)));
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
    fs.renameSync(scratch, path);
  });
}

/** Cuts a log down to its end in place, which needs no free space. Returns how many bytes of output are left. */
export function cutLog(fd: number, size: number): number {
  const extent = extentOf(fd);
  if (!extent) return 0;
  const start = Math.max(extent.start, extent.end - (size - HEADER_SIZE));
  const first = readLog(fd, extent, start, size);
  const rest = readLog(fd, extent, start + first.length, size);
  // An empty file is a valid log, so a SIGKILL between these two leaves nothing torn.
  fs.ftruncateSync(fd, 0);
  writeAll(fd, Buffer.concat([header(extent.capacity, start), first, rest]), 0);
  return first.length + rest.length;
}
