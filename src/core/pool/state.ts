// The supervisor's state. A single command is a pool of one.
import type { Plan, Program } from '../../config/plan/plan.ts';
import { type Instance, isLeaving } from '../instance/instance.ts';
import { type History, NO_HISTORY, NO_TOTALS, type RecycleCause, type Result, type Totals } from '../instance/state.ts';
import type { PoolTimerName } from '../protocol.ts';
import type { Wanted } from './wanted.ts';

export interface Stop {
  readonly signal: number;
  readonly atWall: number;
  /** False while the pool is only stopping itself, because an instance has finished. */
  readonly isFromOutside: boolean;
  readonly sawInterrupt: boolean;
  /** An internal error, if that is why we stop. */
  readonly error: string | null;
  /** The programs that have been asked to end. */
  readonly asked: readonly string[];
  /** The slots that have finished since, in that order. */
  readonly finished: readonly number[];
}

/** A planned recycle of one instance. It ends once a new run is ready. */
export interface Recycle {
  readonly key: string;
  readonly cause: RecycleCause;
  /** Only a run with a higher number counts as new. */
  readonly replaced: number;
  readonly timeoutMs: number | null;
  /** When its turn came; null while it waits for one. */
  readonly since: number | null;
  /** It has ended a run that was at work. */
  readonly tookTurn: boolean;
  readonly requests: readonly number[];
}

/** Instances that are asked to end in the order of a stop. */
export interface Drain {
  readonly members: readonly { readonly key: string; readonly timeoutMs: number | null; readonly isAsked: boolean }[];
  /** They start again once all have drained. */
  readonly startsAgain: boolean;
}

/** What requests wait for, of one instance. */
export interface Wait {
  readonly key: string;
  readonly program: string;
  /** `replaced` is the end of the old runs that are leaving. */
  readonly until: 'ready' | 'paused' | 'program-paused' | 'removed' | 'replaced';
  /** Only a run with a higher number counts as new. */
  readonly replaced: number;
  /** A drain that is over is still listed, since a later command can undo it before its request ends. */
  readonly isOver: boolean;
  readonly requests: readonly number[];
}

/** A command that has been accepted and has not ended. */
export interface Request {
  readonly id: number;
  /** The programs of which a replacement has become ready. */
  readonly proven: readonly string[];
  readonly reportedAt: number;
}

export interface MemoryReading {
  /** Of all runs together. */
  readonly bytes: number;
  readonly at: number;
  /** By run number. `young` is what the run used once it had started up. */
  readonly runs: ReadonlyMap<number, { readonly bytes: number; readonly young: number }>;
  /** By program: the mark of its budget, and what one run needs, where that is known. */
  readonly programs: ReadonlyMap<string, { readonly mark: number; readonly since: number; readonly bytes: number }>;
}

export interface Pool {
  plan: Plan;
  phase: { readonly name: 'new' | 'running' } | { readonly name: 'finished'; readonly result: Result };
  /** By name, in the order of the plan. */
  wanted: ReadonlyMap<string, Wanted>;
  /** By slot. A free one is null. */
  instances: readonly (Instance | null)[];
  /** By `PROGRAM:N`, the slot of that instance, or of either half of its overlap. */
  slots: ReadonlyMap<string, number>;
  // These let a step pass over what has nothing to do, so that a restart costs the same in any pool.
  hasNewInstances: boolean;
  hasDependents: boolean;
  hasRanges: boolean;
  overlaps: number;
  stop: Stop | null;
  /** The slot of the instance whose result is the supervisor's. */
  decidedBy: number | null;
  recycles: readonly Recycle[];
  drains: readonly Drain[];
  waits: readonly Wait[];
  requests: readonly Request[];
  timers: Readonly<Partial<Record<PoolTimerName, { readonly id: number; readonly at: number }>>>;
  memory: MemoryReading | null;
  nextId: number;
  lastRunNumber: number;
  totals: Totals;
  history: History;
  warned: readonly string[];
}

export function initialState(plan: Plan, history: History = NO_HISTORY): Pool {
  return {
    plan,
    phase: { name: 'new' },
    wanted: new Map(),
    instances: [],
    slots: new Map(),
    hasNewInstances: false,
    hasDependents: false,
    hasRanges: false,
    overlaps: 0,
    stop: null,
    decidedBy: null,
    recycles: [],
    drains: [],
    waits: [],
    requests: [],
    timers: {},
    memory: null,
    nextId: 1,
    lastRunNumber: history.runNumber,
    totals: NO_TOTALS,
    history,
    warned: [],
  };
}

export function wantedFor({ wanted }: Readonly<Pool>, name: string): Wanted {
  const found = wanted.get(name);
  if (!found) throw new Error(`nothing is known of the program ${name}`);
  return found;
}

/** The instance's program as it is wanted now. */
export function programOf(pool: Readonly<Pool>, { name }: Instance): Program {
  return wantedFor(pool, name.program).program;
}

/** A reload has changed its program, and it has yet to take that on. */
export function isOutdated(pool: Readonly<Pool>, instance: Instance): boolean {
  return (instance.nextProgram ?? instance.program) !== programOf(pool, instance);
}

export function allOf({ instances }: Readonly<Pool>): readonly Instance[] {
  return instances.filter((instance) => instance !== null);
}

/** One for each name, by program and then by number. The old half of an overlap is left out. */
export function byProgram(pool: Readonly<Pool>): ReadonlyMap<string, readonly Instance[]> {
  const groups = new Map<string, Instance[]>();
  for (const name of pool.wanted.keys()) groups.set(name, []);
  for (const instance of pool.instances)
    if (instance && !instance.replacedBy) groups.get(instance.name.program)?.push(instance);
  for (const group of groups.values()) group.sort((one, other) => one.name.instance - other.name.instance);
  return groups;
}

/** Without those that are on their way out. */
export function stayingOf(pool: Readonly<Pool>): readonly Instance[] {
  return allOf(pool).filter((instance) => !isLeaving(instance));
}

/** The old half of an overlap. */
export function predecessorOf({ instances }: Readonly<Pool>, { replaces }: Instance): Instance | undefined {
  return (replaces !== null && instances[replaces]) || undefined;
}

/** The instance, and the old half of its overlap if there is one. */
export function halvesOf(pool: Readonly<Pool>, instance: Instance): readonly Instance[] {
  const predecessor = predecessorOf(pool, instance);
  return predecessor ? [predecessor, instance] : [instance];
}

/** Runs with a higher number will have started after now. */
export function lastStartedBefore(pool: Readonly<Pool>, { run }: Instance): number {
  return run?.stage === 'preparing' ? run.number - 1 : pool.lastRunNumber;
}
