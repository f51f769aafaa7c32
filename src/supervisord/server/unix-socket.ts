// Makes the socket of [unix_http_server]. Nobody but root can connect until it has its owner and mode.
import { chmodSync, chownSync, closeSync, constants, fstatSync, lstatSync, type Stats, unlinkSync } from 'node:fs';
import type { UnixServer } from '../../config/plan/supervisord/plan.ts';
import { listen } from '../../control/listener.ts';
import { lookUpUser } from '../../process/spawn/user.ts';
import type { Addon } from '../../system/addon.ts';
import { attempt, EAGAIN } from '../../system/errors.ts';
import { withFile } from '../../system/files.ts';

const LONGEST_PATH = 107;
const O_PATH = 0o10000000;
const UNCHANGED = -1;

/** `user` is that of [supervisord]. The real one becomes that user first, so its programs may use the socket. */
function ownerOf({ owner }: UnixServer, user: string | null): readonly [uid: number, gid: number] | null {
  const ownUser = process.getuid?.() === 0 ? user : null;
  const [named, own] = [owner, ownUser].map((text) => (text === null ? undefined : lookUpUser(text)));
  if (typeof named === 'string') throw new Error(`chown: ${named}`);
  if (typeof own === 'string') throw new Error('the user of [supervisord] is not in /etc/passwd. Add it to the image');
  const uid = (named ?? own)?.uid;
  return uid === undefined ? null : [uid, (owner?.includes(':') ? named : own)?.gid ?? UNCHANGED];
}

/** Images leave the last container's socket there, or `touch` the path. */
function removeStale(addon: Addon, path: string): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return;
  if (stats.isFile() ? stats.size > 0 : !stats.isSocket() && !stats.isSymbolicLink())
    throw new Error('something that is not a socket is there. Remove it, or choose another file');
  const fd = addon.connectTo(Buffer.from(path), 0);
  if (fd >= 0) closeSync(fd);
  if (fd >= 0 || fd === EAGAIN) throw new Error('another program is already listening there. Stop it first');
  unlinkSync(path);
}

/** Goes through a descriptor, because a program's user may own the directory and swap the socket for a link. */
function openUp(path: string, mode: number, owner: readonly [number, number] | null): Stats {
  return withFile(path, O_PATH | constants.O_NOFOLLOW, (fd) => {
    const stats = fstatSync(fd);
    if (!stats.isSocket() || stats.nlink !== 1) throw new Error('another program has replaced the socket');
    if (owner) chownSync(`/proc/self/fd/${fd}`, ...owner);
    chmodSync(`/proc/self/fd/${fd}`, mode);
    return stats;
  });
}

/** Returns what removes the socket. Throws an Error that says why it cannot be made. */
export function listenOnPath(
  addon: Addon,
  server: UnixServer,
  user: string | null,
  onClient: (fd: number) => void,
): () => void {
  const { path, mode } = server;
  if (Buffer.byteLength(path) > LONGEST_PATH)
    throw new Error(`a socket's path has ${LONGEST_PATH} bytes at most. Shorten it`);
  const owner = ownerOf(server, user);
  removeStale(addon, path);
  const umask = process.umask(0o777);
  try {
    listen(addon, Buffer.from(path), () => onClient);
  } finally {
    process.umask(umask);
  }
  try {
    const { ino } = openUp(path, mode, owner);
    return () => attempt(() => lstatSync(path).ino === ino && unlinkSync(path));
  } catch (error) {
    attempt(() => unlinkSync(path));
    throw error;
  }
}
