// Reading and writing that follow no link, and that a SIGKILL cannot leave half done.
import { constants } from 'node:fs';
import { attempt, causeOf, codeOf } from '../system/errors.ts';
import { fs, readInto, withFile } from './fs.ts';
import { scratchPath } from './layout.ts';

const LARGEST_JSON = 8 * 1024 * 1024;

export const NEW_FILE = constants.O_RDWR | constants.O_CREAT | constants.O_EXCL;

export function writeAll(fd: number, bytes: Buffer, position: number): void {
  for (let done = 0; done < bytes.length; ) done += fs.writeSync(fd, bytes, done, bytes.length - done, position + done);
}

export function remove(path: string): void {
  attempt(() => fs.unlinkSync(path));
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
  withFile(directory, constants.O_RDONLY, (fd) => fs.fsyncSync(fd));
}

/** `durable` also waits for the disk, so that the file outlives a crash of the node. */
export function writeJson(directory: string, path: string, value: unknown, durable: boolean): void {
  const scratch = createScratch(directory, (fd) => {
    writeAll(fd, Buffer.from(`${JSON.stringify(value)}\n`), 0);
    if (durable) fs.fsyncSync(fd);
  });
  fs.renameSync(scratch, path);
  if (durable) syncDirectory(directory);
}

/** Undefined if there is no file, and null if it is not JSON or is too large. Throws if it may not be read. */
export function readJson(path: string): unknown {
  try {
    return withFile(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK, (fd) => {
      const { size } = fs.fstatSync(fd);
      return size > LARGEST_JSON ? null : (JSON.parse(readInto(fd, Buffer.allocUnsafe(size), 0).toString()) as unknown);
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

/** The volume does not answer. Like a full disk, that may pass. */
export const isHung = (error: unknown): boolean => codeOf(error) === 'ETIMEDOUT' || codeOf(error) === 'EALREADY';

export const faultOf = (error: unknown): string => (isHung(error) ? 'its volume does not answer' : causeOf(error));
