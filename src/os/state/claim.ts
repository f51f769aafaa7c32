// Finds a state directory and takes it for this supervisor.
import {
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  existsSync,
  openSync,
  readdirSync,
  rmdirSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { attempt, causeOf } from '../errors.ts';
import { makeDirectories } from '../files.ts';
import { containerId } from '../proc.ts';
import { corruptPath, lockPath, loggedRuns, logPath, scratchPath, statePath } from './layout.ts';
import type { Locks } from './locks.ts';
import { sizeOfLog } from './log-file.ts';
import { remove } from './safe-files.ts';
import { describeNewer, type Reading, readState } from './state-file.ts';

const SHARED_MEMORY = '/dev/shm';

export interface Place {
  readonly directory: string;
  readonly named: boolean;
}

export interface Claim extends Place {
  readonly lockFd: number;
  readonly found: Reading;
}

export type Claiming =
  | { readonly kind: 'claimed'; readonly claim: Claim }
  | { readonly kind: 'in-use' }
  | { readonly kind: 'unusable'; readonly why: string };

const defaultName = (): string => `runagain-${process.getuid?.() ?? 0}`;

export function defaultDirectory(temporaryDirectory: string | undefined): string {
  return `${(temporaryDirectory || '/tmp').replace(/\/+$/, '')}/${defaultName()}`;
}

/** A pod's containers share /dev/shm. */
export function fallbackDirectory(): string {
  return `${SHARED_MEMORY}/${defaultName()}-${containerId() ?? process.pid}`;
}

/** Anyone can make a name in /tmp before we do. */
export function isOurOwn(directory: string): boolean {
  const stats = attempt(() => lstatSync(directory));
  return stats?.isDirectory() === true && stats.uid === process.getuid?.();
}

function empty(directory: string): void {
  const logs = loggedRuns(directory).map((run) => logPath(directory, run));
  for (const path of logs) if (sizeOfLog(path) !== undefined) remove(path);
  for (const pathIn of [statePath, scratchPath, corruptPath]) remove(pathIn(directory));
}

export function claim({ directory, named }: Place, locks: Locks): Claiming {
  try {
    if (named || existsSync(dirname(directory))) makeDirectories(directory, 0o700);
    else return { kind: 'unusable', why: `there is no directory ${dirname(directory)}` };
  } catch (error) {
    return { kind: 'unusable', why: `cannot create ${directory}: ${causeOf(error)}` };
  }
  if (!named && !isOurOwn(directory))
    return { kind: 'unusable', why: `${directory} is a link, or belongs to another user` };
  try {
    // Before the lock, so that nothing at all is added to a newer release's directory.
    const early = readState(directory);
    if (early.kind === 'newer') return { kind: 'unusable', why: describeNewer(directory, early.version) };
    const lockFd = openSync(lockPath(directory), constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW, 0o600);
    if (!locks.take(lockFd)) {
      closeSync(lockFd);
      return { kind: 'in-use' };
    }
    if (!named) {
      chmodSync(directory, 0o700);
      empty(directory);
    }
    return { kind: 'claimed', claim: { directory, named, lockFd, found: readState(directory) } };
  } catch (error) {
    return { kind: 'unusable', why: `cannot use ${directory}: ${causeOf(error)}` };
  }
}

export function wasDeleted({ lockFd }: Claim): boolean {
  return attempt(() => fstatSync(lockFd).nlink) === 0;
}

/** /dev/shm outlives a container, and each restart would leave one more directory in it. */
function removeAbandonedFallbacks(locks: Locks): void {
  for (const name of attempt(() => readdirSync(SHARED_MEMORY)) ?? []) {
    const directory = `${SHARED_MEMORY}/${name}`;
    const isFallback = new RegExp(`^${defaultName()}-\\d+$`).test(name) && isOurOwn(directory);
    if (!isFallback || attempt(() => readState(directory).kind) !== 'stored') continue;
    const claiming = claim({ directory, named: false }, locks);
    if (claiming.kind !== 'claimed') continue;
    remove(lockPath(directory));
    attempt(() => rmdirSync(directory));
    closeSync(claiming.claim.lockFd);
  }
}

export function claimDefault(temporaryDirectory: string | undefined, locks: Locks): Claiming {
  const preferred = claim({ directory: defaultDirectory(temporaryDirectory), named: false }, locks);
  if (preferred.kind !== 'unusable') return preferred;
  removeAbandonedFallbacks(locks);
  const fallback = claim({ directory: fallbackDirectory(), named: false }, locks);
  return fallback.kind === 'unusable' ? preferred : fallback;
}
