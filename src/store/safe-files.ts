// Writing that follows no link, and that a SIGKILL cannot leave half done.
import { constants, unlinkSync, writeSync } from 'node:fs';
import { attempt, codeOf } from '../system/errors.ts';
import { withFile } from '../system/files.ts';
import { scratchPath } from './layout.ts';

export const NEW_FILE = constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL;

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
