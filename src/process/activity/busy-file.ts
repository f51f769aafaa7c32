// --busy-file: the run holds a job while the file exists.
import { closeSync, constants, lstatSync, openSync, unlinkSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { ActivitySample } from '../../core/protocol.ts';
import { attempt, codeOf } from '../../system/errors.ts';
import { lookUpUser } from '../spawn/user.ts';

export function sampleFile(path: string): ActivitySample {
  try {
    const { birthtimeMs, mtimeMs } = lstatSync(path);
    return { busy: true, forMs: Math.max(0, Date.now() - (birthtimeMs || mtimeMs)) };
  } catch (error) {
    return { busy: codeOf(error) === 'ENOENT' ? false : null };
  }
}

/** The worker could turn the path into a link to somebody else's file, so the directory is held open for the check. */
function removeIfOwnedBy(user: string, path: string): void {
  const directory = openSync(dirname(path), constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    const pinned = `/proc/self/fd/${directory}/${basename(path)}`;
    const { uid } = lstatSync(pinned);
    const found = lookUpUser(user);
    if (typeof found !== 'string' && uid === found.uid) unlinkSync(pinned);
  } finally {
    closeSync(directory);
  }
}

/** The last run may have died in the middle of a job. `user` is that of --user. */
export function removeStaleFile(path: string, user: string | null): void {
  attempt(() => (user === null ? unlinkSync(path) : removeIfOwnedBy(user, path)));
}
