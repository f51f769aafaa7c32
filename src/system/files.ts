import {
  chmodSync,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readSync,
  type Stats,
} from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from './errors.ts';

export type FileStats = Pick<Stats, 'size' | 'nlink' | 'uid' | 'dev' | 'ino' | 'mtimeMs' | 'isFile' | 'isDirectory'>;

/** What the helpers here need of node:fs. The state directory brings its own. */
export interface BasicFileCalls {
  openSync(path: string | Buffer, flags: number, mode: number): number;
  closeSync(fd: number): void;
  readSync(fd: number, into: Buffer, offset: number, length: number, position: number | null): number;
  existsSync(path: string): boolean;
  mkdirSync(path: string, mode: number): unknown;
  chmodSync(path: string, mode: number): void;
}

export const NODE_CALLS: BasicFileCalls = { openSync, closeSync, readSync, existsSync, mkdirSync, chmodSync };

export function withFile<T>(
  path: string | Buffer,
  flags: number,
  use: (fd: number) => T,
  mode: number = 0o600,
  fs: BasicFileCalls = NODE_CALLS,
): T {
  const fd = fs.openSync(path, flags, mode);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Fills the buffer, unless the file ends first. A null position reads on from where the descriptor is. */
export function readInto(fd: number, buffer: Buffer, position: number | null, fs: BasicFileCalls = NODE_CALLS): Buffer {
  let size = 0;
  for (let got = 1; got > 0 && size < buffer.length; size += got) {
    got = fs.readSync(fd, buffer, size, buffer.length - size, position === null ? null : position + size);
  }
  return buffer.subarray(0, size);
}

/** Safe on a file without end, such as /dev/zero. */
export function readStart(path: string | Buffer, most: number, flags: number = constants.O_RDONLY): Buffer {
  return withFile(path, flags, (fd) => readInto(fd, Buffer.allocUnsafe(most), null));
}

export function isSameFile(one: Pick<Stats, 'dev' | 'ino'>, fd: number): boolean {
  const other = fstatSync(fd);
  return one.dev === other.dev && one.ino === other.ino;
}

/** Like `mkdir -p`, whatever the umask. Node's own recursive form never returns for a path under /proc. */
export function makeDirectories(path: string, mode: number, fs: BasicFileCalls = NODE_CALLS): void {
  if (fs.existsSync(path)) return;
  makeDirectories(dirname(path), mode, fs);
  try {
    fs.mkdirSync(path, mode);
    fs.chmodSync(path, mode);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}
