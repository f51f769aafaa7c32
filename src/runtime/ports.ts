// What the runtime needs from process/, with the addon or without.
import type { Plan, Program } from '../config/plan/plan.ts';
import type { WaitTarget } from '../config/values/wait-target.ts';
import type { ProcessView } from '../core/instance/wrappers.ts';
import type { ActivitySample, Event, InstanceEvent, MemorySample, Variables, Terms } from '../core/protocol.ts';
import type { Channel } from './output-port.ts';

export type Send = (event: Event) => void;

/** Reports a fault that costs a feature, never the command. Each kind of fault is reported once. */
export type Warn = (event: string, message: string) => void;

export interface InstanceSetup {
  readonly program: Program;
  readonly instance: number;
  readonly channel: Channel;
  /** Descriptors that replace the stdin or stdout of each run. They stay the caller's, to close after the instance. */
  readonly stdin?: number;
  readonly stdout?: number;
  readonly send: (event: InstanceEvent) => void;
}

export interface ShellListener {
  /** The bytes are valid only during the call. */
  readonly onOutput: (stream: 'stdout' | 'stderr', bytes: Buffer) => void;
  /** Called once, after the last output. `error` says why the shell could not start. */
  readonly onEnd: (exitCode: number, error?: string) => void;
}

export interface RunningShell {
  /** Kills all its processes. The listener hears nothing more. */
  kill(): void;
}

export interface Processes {
  /** From now on, sends signals. */
  listen(send: Send): void;
  /** Signals that have arrived and have not been sent yet. */
  takePendingEvents(): readonly Event[] | undefined;
  /** Why the program cannot run on this machine, with the fix; null if it can. */
  obstacleTo(program: Program): string | null;
  /** The result keeps to that program, so a changed one needs another. */
  open(setup: InstanceSetup): InstanceProcesses;
  /** For the effect of this name. */
  endLingering(run: number, signal: number | null, killAfterMs: number | null): void;
  /** Runs a script as the program's hooks are run, but for no instance. What it leaves behind is killed. */
  runShell(program: Program, script: string, listener: ShellListener): RunningShell;
}

/** All the processes of one instance: its run, its hooks, and what those leave behind. */
export interface InstanceProcesses {
  /** The command's, while it runs. */
  readonly pid: number | null;
  /** Sends `started`, or `exited` with the reason why not. */
  spawn(run: number, variables: Variables): void;
  signal(signal: number, wake: boolean): void;
  clear(signal: number | null, terms: Terms, done: (hadLeftovers: boolean) => void): void;
  kill(): void;
  /** Sends `hookEnded`. */
  startHook(id: number, command: string, variables: Variables): void;
  /** Reaches the hook's whole process tree. */
  signalHook(id: number, signal: number): void;
  /** The processes of the current run. */
  members(): readonly number[];
  /** Calls back once no leftover lingers, which is usually at once. Until then the channel is still needed. */
  close(onClosed: () => void): void;
}

/** A number of instances for each program, by name. A program that is missing has none. */
export type Counts = ReadonlyMap<string, number>;

/** A live run, and the places where it may show whether it holds a job. It is one object for the whole run. */
export interface SampledRun {
  readonly run: number;
  readonly program: Program;
  readonly busyFile: string | null;
  readonly channel: Pick<Channel, 'peek' | 'lastOutputAgeMs'>;
  readonly processes: Pick<InstanceProcesses, 'members'>;
}

export interface ActivitySensor {
  /** Called before the run starts. */
  prepare(run: SampledRun): void;
  /** One sample for each run, in their order. */
  sample(runs: readonly SampledRun[]): readonly ActivitySample[];
  /** Tells the worker to take no more jobs. False if none of its processes can be told. */
  quiet(run: SampledRun): boolean;
}

/** What can be asked about the machine, and about processes from the outside. */
export interface Sensors {
  /** Changes whenever the file is touched; null if there is no such file. */
  heartbeatOf(path: string): string | null;
  activity(): ActivitySensor;
  inspect(pid: number): readonly ProcessView[];
  sampleMemory(
    runs: readonly { readonly slot: number; readonly pids: readonly number[] }[],
    exact: boolean,
  ): MemorySample;
  /** Calls back with the names of those that are down. */
  findDown(targets: readonly WaitTarget[], done: (down: readonly string[]) => void): void;
  /** What the machine lacks for this many instances of each program, with the fix; null if nothing. */
  shortageFor(plan: Plan, wanted: Counts, present: Counts): string | null;
}
