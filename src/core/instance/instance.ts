// One slot: its phase, what holds it back, and its counts.
import type { Program } from '../../config/plan/plan.ts';
import {
  FRESH_STREAK,
  type Hook,
  type InstanceName,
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

/** `others` are the instances that a `restart --together` is still draining. */
export type WaitReason = 'pause' | 'others' | 'dependency' | 'schedule' | 'delay' | 'reader' | 'target';

/** What the old half of an overlap knows of the new one. */
export interface Successor {
  readonly slot: number;
  /** Null if only leftovers are awaited. */
  readonly cause: RecycleCause | null;
  /** Runs with a higher number are the successor's. */
  readonly replaced: number;
  readonly timeoutMs: number | null;
}

export interface Instance {
  /** Its address in events and effects. During an overlap, two slots have the same name. */
  readonly slot: number;
  readonly name: InstanceName;
  /** The name as `PROGRAM:N`. */
  readonly key: string;
  /** What it runs. After a reload, this differs from the wanted program until the instance has had its turn. */
  program: Program;
  /** What it runs from its next run on. */
  nextProgram: Program | null;
  phase: Phase;
  run: Run | null;
  hook: Hook | null;
  /** The signal that the supervisor is stopping for. No run starts after it. */
  stopSignal: number | null;
  /** Its last run was still going on when the stop came. */
  ranIntoStop: boolean;
  /** The stop ended in SIGKILL. */
  killedInStop: boolean;
  paused: boolean;
  /** Why it is no longer wanted. */
  removedFor: RecycleCause | null;
  replacedBy: Successor | null;
  /** The slot of the old half of an overlap. */
  replaces: number | null;
  awaitsDependency: boolean;
  awaitsOthers: boolean;
  /** A scheduled run is to start. */
  isDue: boolean;
  /** The backlog has added it, so its first run need not be ready yet. */
  isGrowth: boolean;
  /** It runs a release that has yet to prove itself. Its failure ends nothing while another instance there is ready. */
  sparedBy: 'program' | 'pool' | null;
  timers: Readonly<Partial<Record<TimerName, number>>>;
  streak: Streak;
  streakEnds: StreakEnds | null;
  totals: Totals;
  lastRun: RunRecord | null;
  /** The number of the last run that passed --ready-cmd. */
  lastReadyRun: number;
  /** What the last run would make us exit with; null before there is one. */
  lastCode: number | null;
  everStarted: boolean;
  /** How long a run must last to show that the command works; null once that has been shown. */
  provingMs: number | null;
  /** So much output waits for a reader that another run would only add to it. */
  congested: boolean;
  /** The --wait-for targets must be found up before the next run. */
  mustProbe: boolean;
  /** The id of the probe whose answer is awaited. */
  probe: number | null;
  /** The targets that are holding the next run back; null when none is being looked at. */
  waitingFor: readonly string[] | null;
  /** Quick clean runs in a row that left a process behind. */
  daemonRuns: number;
}

export function newInstance(slot: number, name: InstanceName, program: Program): Instance {
  return {
    slot,
    name,
    key: printName(name),
    program,
    nextProgram: null,
    phase: { name: 'new' },
    run: null,
    hook: null,
    stopSignal: null,
    ranIntoStop: false,
    killedInStop: false,
    paused: false,
    removedFor: null,
    replacedBy: null,
    replaces: null,
    awaitsDependency: false,
    awaitsOthers: false,
    isDue: false,
    isGrowth: false,
    sparedBy: null,
    timers: {},
    streak: FRESH_STREAK,
    streakEnds: null,
    totals: NO_TOTALS,
    lastRun: null,
    lastReadyRun: 0,
    lastCode: null,
    everStarted: false,
    provingMs: program.settings.readyAfter ?? 0,
    congested: false,
    mustProbe: program.settings.waitFor.length > 0,
    probe: null,
    waitingFor: null,
    daemonRuns: 0,
  };
}

const HAS_PROCESSES: Readonly<Record<Phase['name'], boolean>> = {
  new: false,
  waiting: false,
  running: true,
  'after-run': true,
  held: false,
  finished: false,
};

/** Whether a run, its leftovers or a hook may be alive. */
export function isBusy({ phase }: Readonly<Instance>): boolean {
  return HAS_PROCESSES[phase.name];
}

export function resultOf({ phase }: Readonly<Instance>): Result | null {
  switch (phase.name) {
    case 'held':
    case 'finished':
      return phase.result;
    case 'new':
    case 'waiting':
    case 'running':
    case 'after-run':
      return null;
  }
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

/** Its run is its last. */
export function isLeaving({ removedFor, replacedBy }: Readonly<Instance>): boolean {
  return removedFor !== null || replacedBy !== null;
}

/** Why its run is to end with none to follow for now; null if it is wanted at work. */
export function causeToDrain({ removedFor, paused, awaitsOthers }: Readonly<Instance>): RecycleCause | null {
  return removedFor ?? (paused ? 'pause' : awaitsOthers ? 'restart' : null);
}

/** A scheduled run ends by itself, and few such commands handle a signal. */
export function isLeftToFinish({ program }: Readonly<Instance>): boolean {
  return program.settings.schedule !== null && program.origins.stopSignal === undefined;
}

/** It has a schedule, and so has the program of its next run. */
export function staysScheduled({ program, nextProgram }: Readonly<Instance>): boolean {
  return program.settings.schedule !== null && (nextProgram ?? program).settings.schedule !== null;
}

/** The pool wants no further run of it for now. */
export function isHeldBack(instance: Readonly<Instance>): boolean {
  const { stopSignal, replacedBy, awaitsDependency } = instance;
  return stopSignal !== null || replacedBy !== null || awaitsDependency || causeToDrain(instance) !== null;
}

/** Why an instance that is between runs does not start the next. */
export function reasonToWait(instance: Readonly<Instance>): WaitReason | null {
  if (instance.paused) return 'pause';
  if (instance.awaitsOthers) return 'others';
  if (instance.awaitsDependency) return 'dependency';
  if (instance.program.settings.schedule !== null && !instance.isDue) return 'schedule';
  if (instance.timers.delay !== undefined) return 'delay';
  if (instance.congested) return 'reader';
  return instance.mustProbe ? 'target' : null;
}
