// One slot: its phase, its counts, and what can be told from those.
import type { Program } from '../../config/plan/plan.ts';
import {
  FRESH_STREAK,
  type Hook,
  type InstanceName,
  isLive,
  type Next,
  NO_TOTALS,
  printName,
  type RecycleCause,
  type Result,
  type Run,
  type RunRecord,
  type Streak,
  type StreakEnds,
  type TimerName,
  type Totals,
} from './state.ts';

export type Phase =
  | { readonly name: 'new' }
  /** `until` is monotonic. */
  | { readonly name: 'waiting'; readonly until: number }
  | { readonly name: 'running' }
  | { readonly name: 'after-run'; readonly next: Next }
  | { readonly name: 'held'; readonly result: Result }
  | { readonly name: 'finished'; readonly result: Result };

/** Why the pool allows an instance no new run. pool/blocks.ts works it out, and it is never stored. */
export type Block = 'retired' | 'removed' | 'pause' | 'together' | 'dependency';

export type WaitReason = Block | 'schedule' | 'delay' | 'reader' | 'target';

/** What an instance's runs have shown since it was added, started or last replaced. */
export interface Trial {
  /** The generation of those runs. */
  readonly generation: number;
  /** Only runs with a higher number count. */
  readonly afterRun: number;
  /** The longest that one has lasted. It is Infinity once one has ended clean, and negative until one has ended. */
  readonly lastedMs: number;
  readonly hasFailed: boolean;
}

export interface Instance {
  /** Its address in events and effects. During an overlap, several slots have the same name. */
  readonly slot: number;
  readonly name: InstanceName;
  /** The name as `PROGRAM:N`. */
  readonly key: string;
  /** What it runs. After a reload, this differs from the desired program until the instance is replaced. */
  program: Program;
  /** What it runs from its next run on. */
  nextProgram: Program | null;
  trial: Trial;
  /** It, or its release, came after the container's start, and none of its runs has worked yet. */
  isOnProbation: boolean;
  /** When its replacement began. Null once the new run has passed. */
  replacedAt: number | null;
  /** Why another slot has taken over its name. It starts no further run. */
  retiredFor: RecycleCause | 'leftovers' | 'schedule' | null;
  phase: Phase;
  run: Run | null;
  hook: Hook | null;
  /** A scheduled run is to start. */
  isDue: boolean;
  timers: Readonly<Partial<Record<TimerName, number>>>;
  streak: Streak;
  streakEnds: StreakEnds | null;
  totals: Totals;
  lastRun: RunRecord | null;
  /** What the last run would make us exit with; null before there is one. */
  lastCode: number | null;
  everStarted: boolean;
  /** How long a run must last before the instance is ready; null while it is ready between runs too. */
  readyAfterMs: number | null;
  /** So much output waits for a reader that another run would only add to it. */
  congested: boolean;
  /** What it depends on must be found up before the next run. */
  mustProbe: boolean;
  /** The id of the probe whose answer is awaited. */
  probe: number | null;
  /** The targets that are holding the next run back; null when none is being looked at. */
  waitingFor: readonly string[] | null;
  /** Quick clean runs in a row that left a process behind. */
  daemonRuns: number;
}

export function newTrial(generation: number, afterRun: number): Trial {
  return { generation, afterRun, lastedMs: -1, hasFailed: false };
}

export function newInstance(slot: number, name: InstanceName, program: Program, generation: number): Instance {
  return {
    slot,
    name,
    key: printName(name),
    program,
    nextProgram: null,
    trial: newTrial(generation, 0),
    isOnProbation: false,
    replacedAt: null,
    retiredFor: null,
    phase: { name: 'new' },
    run: null,
    hook: null,
    isDue: false,
    timers: {},
    streak: FRESH_STREAK,
    streakEnds: null,
    totals: NO_TOTALS,
    lastRun: null,
    lastCode: null,
    everStarted: false,
    readyAfterMs: program.settings.readyAfter ?? 0,
    congested: false,
    mustProbe: program.settings.waitFor.length > 0,
    probe: null,
    waitingFor: null,
    daemonRuns: 0,
  };
}

/** Whether a run, its leftovers or a hook may be alive. */
export function hasProcesses({ phase }: Readonly<Instance>): boolean {
  return phase.name === 'running' || phase.name === 'after-run';
}

/** Its command is running, and has not been asked to end. */
export function isAtWork({ run }: Readonly<Instance>): boolean {
  return isLive(run) && run.cause === null;
}

export function resultOf({ phase }: Readonly<Instance>): Result | null {
  return phase.name === 'held' || phase.name === 'finished' ? phase.result : null;
}

/** The result that it has, or that it will have once --after-run has ended. */
export function comingResultOf(instance: Readonly<Instance>): Result | null {
  const { phase } = instance;
  return phase.name === 'after-run' && 'result' in phase.next ? phase.next.result : resultOf(instance);
}

export const isFinished = ({ phase }: Readonly<Instance>): boolean => phase.name === 'finished';

/** It has failed for good. A stop is no failure, whatever its exit code. */
export function hasFailed(instance: Readonly<Instance>): boolean {
  const result = resultOf(instance);
  return result !== null && result.exitCode !== 0 && result.reason !== 'Stopped';
}

/** A scheduled run ends by itself, and few such commands handle a signal. */
export function isLeftToFinish({ program }: Readonly<Instance>): boolean {
  return program.settings.schedule !== null && program.origins.stopSignal === undefined;
}

/** It has a schedule, and so has the program of its next run. */
export function staysScheduled({ program, nextProgram }: Readonly<Instance>): boolean {
  return program.settings.schedule !== null && (nextProgram ?? program).settings.schedule !== null;
}

/** Why an instance that is between runs does not start the next. */
export function reasonToWait(instance: Readonly<Instance>, block: Block | null): WaitReason | null {
  if (block !== null) return block;
  if (instance.program.settings.schedule !== null && !instance.isDue) return 'schedule';
  if (instance.timers.delay !== undefined) return 'delay';
  if (instance.congested) return 'reader';
  return instance.mustProbe ? 'target' : null;
}
