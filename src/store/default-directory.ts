// Where state goes when no directory is named.
import { readdirSync, rmdirSync, statfsSync } from 'node:fs';
import { attempt } from '../system/errors.ts';
import { containerId } from '../system/proc.ts';
import { type Claiming, claim, isOurOwn } from './claim.ts';
import { fs } from './fs.ts';
import { lockPath } from './layout.ts';
import type { Locks } from './locks.ts';
import { remove } from './safe-files.ts';
import { peekState } from './state-file.ts';

const SHARED_MEMORY = '/dev/shm';
// NFS, FUSE, the two of SMB, Ceph and Lustre.
const SERVED_FILE_SYSTEMS = [0x6969, 0x65735546, 0xff534d42, 0xfe534d42, 0xc36400, 0xbd00bd0];

const defaultName = (): string => `runagain-${process.getuid?.() ?? 0}`;

export function defaultDirectory(temporaryDirectory: string | undefined): string {
  return `${(temporaryDirectory || '/tmp').replace(/\/+$/, '')}/${defaultName()}`;
}

/** Whether TMPDIR leads to a volume that depends on a server. */
export function mayHang(temporaryDirectory: string): boolean {
  if (!temporaryDirectory) return false;
  return SERVED_FILE_SYSTEMS.includes(attempt(() => statfsSync(temporaryDirectory).type) ?? 0);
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
    attempt(() => fs.closeSync(claiming.claim.lockFd));
  }
}

export function claimDefault(temporaryDirectory: string | undefined, locks: Locks): Claiming {
  const preferred = claim({ directory: defaultDirectory(temporaryDirectory), named: false }, locks);
  if (preferred.kind !== 'unusable') return preferred;
  removeAbandonedFallbacks(locks);
  const fallback = claim({ directory: fallbackDirectory(), named: false }, locks);
  return fallback.kind === 'unusable' ? preferred : fallback;
}
