// Takes a state directory for this supervisor.
import { constants } from 'node:fs';
import { dirname } from 'node:path';
import { attempt } from '../system/errors.ts';
import { fs, makeDirectories } from './fs.ts';
import { corruptPath, lockPath, loggedRuns, logPath, pausesPath, scratchPath, statePath } from './layout.ts';
import type { Locks } from './locks.ts';
import { sizeOfLog } from './log-file.ts';
import { faultOf, isOutOfRoom, remove } from './safe-files.ts';
import { describeNewer, peekState } from './state-file.ts';

export interface Place {
  readonly directory: string;
  readonly named: boolean;
}

export interface Claim extends Place {
  readonly lockFd: number;
}

export type Claiming =
  | { readonly kind: 'claimed'; readonly claim: Claim }
  | { readonly kind: 'in-use' }
  /** `full` is set if the only obstacle is a full disk, so that a later try may work. */
  | { readonly kind: 'unusable'; readonly why: string; readonly full?: Place };

/** Anyone can make a name in /tmp before we do. */
export function isOurOwn(directory: string): boolean {
  const stats = attempt(() => fs.lstatSync(directory));
  return stats?.isDirectory() === true && stats.uid === process.getuid?.();
}

function empty(directory: string): void {
  const logs = loggedRuns(directory).map((run) => logPath(directory, run));
  for (const path of logs) if (sizeOfLog(path) !== undefined) remove(path);
  for (const pathIn of [statePath, pausesPath, scratchPath, corruptPath]) remove(pathIn(directory));
}

export function claim({ directory, named }: Place, locks: Locks): Claiming {
  const failure = (verb: string, error: unknown): Claiming => ({
    kind: 'unusable',
    why: `cannot ${verb} ${directory}: ${faultOf(error)}`,
    // History can be taken over only before the first run, and a later claim would write over it.
    full:
      isOutOfRoom(error) && attempt(() => fs.existsSync(statePath(directory))) === false
        ? { directory, named }
        : undefined,
  });
  try {
    if (named || fs.existsSync(dirname(directory))) makeDirectories(directory, 0o700);
    else return { kind: 'unusable', why: `there is no directory ${dirname(directory)}` };
  } catch (error) {
    return failure('create', error);
  }
  if (!named && !isOurOwn(directory))
    return { kind: 'unusable', why: `${directory} is a link, or belongs to another user` };
  let lockFd: number | undefined;
  try {
    // Before the lock, so that nothing at all is added to a newer release's directory.
    const early = peekState(directory);
    if (early.kind === 'newer') return { kind: 'unusable', why: describeNewer(directory, early.version) };
    lockFd = fs.openSync(lockPath(directory), constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW, 0o600);
    if (!locks.take(lockFd)) {
      fs.closeSync(lockFd);
      return { kind: 'in-use' };
    }
    if (!named) {
      fs.chmodSync(directory, 0o700);
      empty(directory);
    }
    return { kind: 'claimed', claim: { directory, named, lockFd } };
  } catch (error) {
    const opened = lockFd;
    if (opened !== undefined) attempt(() => fs.closeSync(opened));
    return failure('use', error);
  }
}

export function wasDeleted({ lockFd }: Claim): boolean {
  return attempt(() => fs.fstatSync(lockFd).nlink) === 0;
}
