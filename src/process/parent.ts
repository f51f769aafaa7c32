import { exitCodeOf } from '../config/values/signals.ts';
import type { Exit } from '../core/instance/state.ts';

/** Whoever is the parent of an instance's processes: runagain itself for a single command, and a keeper in a pool. */
export interface Parent {
  /** Calls back with a pid, or a negative result, perhaps at once. */
  spawn(request: Buffer, done: (result: number) => void): void;
  /** Zombies count. */
  hasChildren(): boolean;
  /** Undefined without /proc. */
  children(): readonly number[] | undefined;
  close(): void;
}

export interface ChildExit {
  readonly pid: number;
  /** As `waitpid` gives it. */
  readonly status: number;
}

/** Called whenever a child may have changed, with those that have been reaped. */
export type OnExits = (exits: readonly ChildExit[]) => void;

export function exitOf(status: number): Exit {
  const signal = status & 0x7f;
  return signal === 0 ? { exitCode: status >> 8, signal: null } : { exitCode: exitCodeOf(signal), signal };
}
