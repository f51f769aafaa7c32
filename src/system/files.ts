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

export function withFile<T>(path: string | Buffer, flags: number, use: (fd: number) => T, mode: number = 0o600): T {
  const fd = openSync(path, flags, mode);
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

/** Fills the buffer, unless the file ends first. A null position reads on from where the descriptor is. */
export function readInto(fd: number, buffer: Buffer, position: number | null): Buffer {
  let size = 0;
  for (let got = 1; got > 0 && size < buffer.length; size += got) {
    got = readSync(fd, buffer, size, buffer.length - size, position === null ? null : position + size);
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
export function makeDirectories(path: string, mode: number): void {
  if (existsSync(path)) return;
  makeDirectories(dirname(path), mode);
  try {
    mkdirSync(path, mode);
    chmodSync(path, mode);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}
