// Reading and writing that follow no link, and that a SIGKILL cannot leave half done.
import { constants, fstatSync, fsyncSync, renameSync, unlinkSync, writeSync } from 'node:fs';
import { attempt, codeOf } from '../system/errors.ts';
import { readInto, withFile } from '../system/files.ts';
import { scratchPath } from './layout.ts';

const LARGEST_JSON = 8 * 1024 * 1024;

export const NEW_FILE = constants.O_RDWR | constants.O_CREAT | constants.O_EXCL;

export function writeAll(fd: number, bytes: Buffer, position: number): void {
  for (let done = 0; done < bytes.length; ) done += writeSync(fd, bytes, done, bytes.length - done, position + done);
}

export function remove(path: string): void {
  attempt(() => unlinkSync(path));
}

/** Returns the path of a new file, to be renamed into place. */
export function createScratch(directory: string, fill: (fd: number) => void): string {
  const path = scratchPath(directory);
  try {
    withFile(path, NEW_FILE, fill);
  } catch (error) {
    remove(path);
    if (codeOf(error) !== 'EEXIST') throw error;
    withFile(path, NEW_FILE, fill);
  }
  return path;
}

export function syncDirectory(directory: string): void {
  withFile(directory, constants.O_RDONLY, fsyncSync);
}

/** `durable` also waits for the disk, so that the file outlives a crash of the node. */
export function writeJson(directory: string, path: string, value: unknown, durable: boolean): void {
  const scratch = createScratch(directory, (fd) => {
    writeAll(fd, Buffer.from(`${JSON.stringify(value)}\n`), 0);
    if (durable) fsyncSync(fd);
  });
  renameSync(scratch, path);
  if (durable) syncDirectory(directory);
}

/** Undefined if there is no file, and null if it is not JSON or is too large. Throws if it may not be read. */
export function readJson(path: string): unknown {
  try {
    return withFile(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK, (fd) => {
      const { size } = fstatSync(fd);
      return size > LARGEST_JSON
        ? null
        : (JSON.parse(readInto(fd, Buffer.allocUnsafe(size), null).toString()) as unknown);
    });
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    if (error instanceof SyntaxError || codeOf(error) === 'ELOOP') return null;
    throw error;
  }
}

export function isOutOfRoom(error: unknown): boolean {
  return codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT';
}
