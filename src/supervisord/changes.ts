// supervisord's states, and the changes that the extension publishes to event listeners and to supervisord's own log.
import type { InstanceName } from '../core/instance/state.ts';

export const STATE_CODES = {
  STOPPED: 0,
  STARTING: 10,
  RUNNING: 20,
  BACKOFF: 30,
  STOPPING: 40,
  EXITED: 100,
  FATAL: 200,
} as const;
export type ProcessState = keyof typeof STATE_CODES;

/** One of our instances, with the names that supervisord gives it. */
export interface ProcessName extends InstanceName {
  readonly name: string;
  readonly group: string;
}

export interface ProcessChange {
  readonly kind: 'process';
  readonly process: ProcessName;
  readonly from: ProcessState;
  readonly to: ProcessState;
  /** The pid of the run that the change is about, even if it has just ended; 0 if nothing was started. */
  readonly pid: number;
  /** Failed starts in a row, the one that led to this BACKOFF included. */
  readonly tries: number;
  /** Set if the end of a run caused the change. `signal` is a name such as SIGTERM. */
  readonly exit: { readonly code: number; readonly signal: string | null; readonly isExpected: boolean } | null;
  /** Why nothing could be started, on a change to BACKOFF. */
  readonly spawnError: string | null;
  /** Set if it is RUNNING only because it has exited cleanly, within `startsecs`. */
  readonly isEarly?: boolean;
}

export type Change =
  | ProcessChange
  | { readonly kind: 'group'; readonly group: string; readonly isAdded: boolean }
  | { readonly kind: 'supervisor'; readonly to: 'RUNNING' | 'STOPPING' }
  /** A client has called `sendRemoteCommEvent`. */
  | { readonly kind: 'remote'; readonly type: string; readonly data: string };
