// What the runtime needs from the operating system. process/ and output/ provide it, with the addon or without.
import type { Event, Sample, Variables } from '../core/protocol.ts';
import type { Tails } from '../core/instance/state.ts';

export type Send = (event: Event) => void;

/** Reports a fault that costs a feature, never the command. Each kind of fault is reported once. */
export type Warn = (event: string, message: string) => void;

export interface Processes {
  /** From now on, sends signals and exits. */
  listen(send: Send): void;
  /** Signals that have arrived and have not been sent yet. */
  takePendingSignals(): readonly number[] | undefined;
  /** Sends `started`, or `exited` with the reason why not. */
  spawn(run: number, variables: Variables): void;
  signal(signal: number, wake: boolean): void;
  clear(signal: number | null, done: () => void): void;
  kill(): void;
  /** The processes of the current run. */
  members(): readonly number[];
  /** Leaves this child for its owner to reap, until the returned function is called. */
  lend(pid: number): () => void;
}

/** Where one run's output is kept. */
export interface RunLog {
  readonly fd: number;
  readonly capacity: number;
  append(bytes: Buffer): void;
  /** Takes the file back from a writer outside JavaScript, with what that had yet to write. Touches no disk. */
  handBack(written: number, unwritten: readonly Buffer[]): void;
  fail(error: unknown): void;
}

export interface Cut {
  readonly tails: Tails;
  readonly congested: boolean;
}

export interface Output {
  /** The descriptor that hooks write to. */
  readonly hookFd: number;
  readonly paused: boolean;
  /** Ends a run's output here. Whatever is printed next waits in its pipe for `resume`. */
  pause(): Cut;
  resume(log: RunLog | null): void;
  /** Queues a line of our own for stderr. False if it was dropped, because too many are waiting. */
  say(line: string): boolean;
  measure(): Pick<Sample, 'printed' | 'taken' | 'pipeFull'>;
  /** Calls back once the reader has caught up enough for another run. */
  whenUncongested(callback: () => void): void;
  whenDelivered(callback: () => void): void;
}

export interface Hooks {
  /** Sends `hookEnded`. */
  start(id: number, command: string, variables: Variables, send: Send): void;
  /** Reaches the hook's whole process tree. */
  signal(id: number, signal: number): void;
}

export type Sampler = (withMemory: boolean) => Sample;

/** More than this of the command's output, waiting in memory for a reader, holds the next run back. */
export const CONGESTION_BYTES = 1024 * 1024;
export const OWN_LINES_BYTES = 256 * 1024;
export const TAIL_BYTES = 8192;
