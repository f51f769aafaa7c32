// What the runtime needs from output/.
import type { Tails } from '../core/instance/state.ts';
import type { Sample } from '../core/protocol.ts';

/** A writer outside JavaScript. Both calls do nothing once it has left the log. */
export interface LogBorrower {
  /** Stops writing, and calls `handBack` or `fail`. */
  suspend(): void;
  /** Goes on, with the log's fields as they are now. */
  resume(): void;
}

/** Where one run's output is kept. */
export interface RunLog {
  /** -1 while there is no file. */
  readonly fd: number;
  readonly capacity: number;
  /** Where in the ring a writer starts. */
  readonly written: number;
  lendTo(borrower: LogBorrower): void;
  append(bytes: Buffer): void;
  /** Takes the file back from a writer outside JavaScript, with what that had yet to write. Touches no disk. */
  handBack(written: number, unwritten: readonly Buffer[]): void;
  fail(error: unknown): void;
}

export interface Cut {
  readonly tails: Tails;
  readonly congested: boolean;
}

export interface ChannelSetup {
  /** Put before each line on stdout and stderr. Only a pool has one. */
  readonly prefix: string;
  /** The run's stderr goes where its stdout does. */
  readonly redirectStderr: boolean;
  readonly hasHooks: boolean;
}

/** The pipes of one instance. They serve each of its runs, so no restart has to make new ones. */
export interface Channel {
  /** What runs and hooks write to. A run is handed our own stdout or stderr where that is -1. */
  readonly fds: { readonly stdout: number; readonly stderr: number; readonly hooks: number };
  /** True at first. */
  readonly paused: boolean;
  /** Ends a run's output here. Whatever is printed next waits in its pipe for `resume`. */
  pause(): Cut;
  resume(log: RunLog | null): void;
  measure(): Pick<Sample, 'printed' | 'taken' | 'pipeFull'>;
  /** Calls back once the reader has caught up enough for another run. */
  whenUncongested(callback: () => void): void;
  /** Frees the pipes of a paused channel. What has been taken from them is still delivered. */
  close(): void;
}

export interface Output {
  /** A single command opens one, and a pool one for each instance. Throws if descriptors have run out. */
  open(setup: ChannelSetup): Channel;
  /** Queues a line of our own for stderr. False if it was dropped, because too many are waiting. */
  say(line: string): boolean;
  /** Changes whenever a reader takes something. */
  readerProgress(): number;
  whenDelivered(callback: () => void): void;
}

/** More than this of an instance's output, waiting in memory for a reader, holds its next run back. */
export const CONGESTION_BYTES = 1024 * 1024;
export const OWN_LINES_BYTES = 256 * 1024;
export const TAIL_BYTES = 8192;
