// Where state goes when no directory is named.
import { closeSync, readdirSync, rmdirSync } from 'node:fs';
import { attempt } from '../system/errors.ts';
import { containerId } from '../system/proc.ts';
import { type Claiming, claim, isOurOwn } from './claim.ts';
import { lockPath } from './layout.ts';
import type { Locks } from './locks.ts';
import { remove } from './safe-files.ts';
import { peekState } from './state-file.ts';

const SHARED_MEMORY = '/dev/shm';

const defaultName = (): string => `runagain-${process.getuid?.() ?? 0}`;

export function defaultDirectory(temporaryDirectory: string | undefined): string {
  return `${(temporaryDirectory || '/tmp').replace(/\/+$/, '')}/${defaultName()}`;
}

/** A pod's containers share /dev/shm. */
export function fallbackDirectory(): string {
  return `${SHARED_MEMORY}/${defaultName()}-${containerId() ?? process.pid}`;
}

/** /dev/shm outlives a container, and each restart would leave one more directory in it. */
function removeAbandonedFallbacks(locks: Locks): void {
  for (const name of attempt(() => readdirSync(SHARED_MEMORY)) ?? []) {
    const directory = `${SHARED_MEMORY}/${name}`;
    const isFallback = new RegExp(`^${defaultName()}-\\d+$`).test(name) && isOurOwn(directory);
    if (!isFallback || attempt(() => peekState(directory).kind) !== 'present') continue;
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
