// Calls on files that give up when their volume hangs. native/addon/system/volume.c makes them on a thread of its own.
import { constants, statSync } from 'node:fs';
import type { Addon } from './addon.ts';
import { attempt } from './errors.ts';
import type { FileStats } from './files.ts';

export const [STATE_VOLUME, LOG_VOLUMES] = [0, 1];
export const CALLS = {
  open: 0,
  close: 1,
  read: 2,
  write: 3,
  stat: 4,
  statfs: 5,
  truncate: 6,
  sync: 7,
  rename: 8,
  unlink: 9,
  mkdir: 10,
  chmod: 11,
  lock: 12,
} as const;
/** A call was given up, or was not made because an earlier one has yet to return. */
export const [ETIMEDOUT, EALREADY] = [-110, -114];
export const AT_FDCWD = -100;
export const STAT_FIELDS = 7;

const LOOK_PATIENCE_MS = 500;

export function statsFrom(answer: Float64Array): FileStats {
  const [mode = 0, size = 0, nlink = 0, uid = 0, dev = 0, ino = 0, mtimeMs = 0] = answer;
  const is = (kind: number) => (): boolean => (mode & constants.S_IFMT) === kind;
  return { size, nlink, uid, dev, ino, mtimeMs, isFile: is(constants.S_IFREG), isDirectory: is(constants.S_IFDIR) };
}

/** What is at the path of a log or of its directory. While one such volume hangs, every path is `unknown`. */
export function lookAtLogPath(addon: Addon, path: string): FileStats | 'absent' | 'unknown' {
  if (addon.startVolume(LOG_VOLUMES) < 0) return attempt(() => statSync(path)) ?? 'absent';
  const answer = new Float64Array(STAT_FIELDS);
  const result = addon.callVolume(
    LOG_VOLUMES,
    LOOK_PATIENCE_MS,
    CALLS.stat,
    AT_FDCWD,
    0,
    0,
    Buffer.from(path),
    Buffer.from(answer.buffer),
  );
  return result >= 0 ? statsFrom(answer) : result === ETIMEDOUT || result === EALREADY ? 'unknown' : 'absent';
}
