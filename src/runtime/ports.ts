// What the runtime needs from the operating system. process/ and output/ provide it, with the addon or without.
import type { Event, Sample, Variables } from '../core/protocol.ts';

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

export interface Hooks {
  /** Sends `hookEnded`. */
  start(id: number, command: string, variables: Variables, send: Send): void;
  /** Reaches the hook's whole process tree. */
  signal(id: number, signal: number): void;
}

export type Sampler = (withMemory: boolean) => Sample;
