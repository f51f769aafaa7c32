import { closeSync, constants, fstatSync, openSync, readSync, type Stats } from 'node:fs';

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

export function isSameFile(one: Stats, fd: number): boolean {
  const other = fstatSync(fd);
  return one.dev === other.dev && one.ino === other.ino;
}
