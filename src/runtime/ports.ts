// What the runtime needs from process/, with the addon or without.
import type { Program } from '../config/plan.ts';
import type { WaitTarget } from '../config/wait-target.ts';
import type { Event, InstanceEvent, MemorySample, ProcessView, Variables } from '../core/protocol.ts';
import type { Channel } from './output-port.ts';

export type Send = (event: Event) => void;

/** Reports a fault that costs a feature, never the command. Each kind of fault is reported once. */
export type Warn = (event: string, message: string) => void;

export interface InstanceSetup {
  readonly program: Program;
  readonly instance: number;
  readonly channel: Channel;
  readonly send: (event: InstanceEvent) => void;
}

export interface Processes {
  /** From now on, sends signals. */
  listen(send: Send): void;
  /** Signals that have arrived and have not been sent yet. */
  takePendingSignals(): readonly number[] | undefined;
  open(setup: InstanceSetup): InstanceProcesses;
}

/** All the processes of one instance: its run, its hooks, and what those leave behind. */
export interface InstanceProcesses {
  /** The command's, while it runs. */
  readonly pid: number | null;
  /** Sends `started`, or `exited` with the reason why not. */
  spawn(run: number, variables: Variables): void;
  signal(signal: number, wake: boolean): void;
  clear(signal: number | null, done: (hadLeftovers: boolean) => void): void;
  kill(): void;
  /** Sends `hookEnded`. */
  startHook(id: number, command: string, variables: Variables): void;
  /** Reaches the hook's whole process tree. */
  signalHook(id: number, signal: number): void;
  /** The processes of the current run. */
  members(): readonly number[];
  close(): void;
}

/** What can be asked about the machine, and about processes from the outside. */
export interface Probes {
  /** Changes whenever the file is touched; null if there is no such file. */
  heartbeatOf(path: string): string | null;
  inspect(pid: number): readonly ProcessView[];
  sampleMemory(
    runs: readonly { readonly slot: number; readonly pids: readonly number[] }[],
    exact: boolean,
  ): MemorySample;
  /** Calls back with the names of those that are down. */
  findDown(targets: readonly WaitTarget[], done: (down: readonly string[]) => void): void;
  /** What the machine lacks for this many instances of each program, with the fix; null if nothing. */
  shortageFor(counts: readonly number[], present: readonly number[]): string | null;
}
