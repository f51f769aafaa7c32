import { ftruncateSync, readFileSync, writeSync } from 'node:fs';
import { codeOf, systemError } from '../system/errors.ts';
import { signalProcess } from '../system/kill.ts';
import type { Addon } from '../system/addon.ts';
import { fs } from './fs.ts';

export interface Locks {
  /** False if another supervisor holds it. */
  take(fd: number): boolean;
  isHeld(fd: number): boolean;
}

export function kernelLocks(addon: Addon): Locks {
  return {
    isHeld: (fd) => addon.isLocked(fd) === 1,
    take(fd: number): boolean {
      const result = fs.lock?.(fd) ?? addon.lock(fd);
      if (result === 0) return true;
      const error = systemError(result);
      if (codeOf(error) === 'EAGAIN' || codeOf(error) === 'EACCES') return false;
      throw error;
    },
  };
}

/** Without the addon, the file holds a pid. That proves nothing across PID namespaces. */
export const pidLocks: Locks = {
  isHeld(fd: number): boolean {
    const pid = Number(readFileSync(fd, 'latin1'));
    return pid !== process.pid && (pid === 1 || signalProcess(pid, 0) !== 'gone');
  },
  take(fd: number): boolean {
    if (this.isHeld(fd)) return false;
    ftruncateSync(fd, 0);
    writeSync(fd, String(process.pid), 0);
    return true;
  },
};
