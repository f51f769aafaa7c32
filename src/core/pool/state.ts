// The supervisor's state. A single command is a pool of one.
import type { Plan, Program } from '../../config/plan/plan.ts';
import type { Instance } from '../instance/instance.ts';
import { type History, type InstanceName, NO_HISTORY, NO_TOTALS, type Result, type Totals } from '../instance/state.ts';
import type { LeftoversEnded, NamedProcess } from '../notices.ts';
import type { PoolTimerName } from '../protocol.ts';
import type { Desired } from './desired.ts';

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
  /** The run whose lingering leftovers had to be killed. */
  readonly killedLeftoversOf?: number;
}

/**
 * What a command needs of one instance before it may say that it is done.
 *
 * - `replaced`: no older run is left, and a new one has passed, unless the instance is paused or removed.
 * - `started`: a new run has passed.
 * - `paused` and `removed`: it has no process, and no later command has undone that.
 */
export interface Goal {
  readonly name: InstanceName;
  readonly until: 'replaced' | 'started' | 'paused' | 'removed';
  /** Every run with a lower generation must go. */
  readonly generation: number;
}

/** A command that has been accepted and has not ended. */
export interface Command {
  /** Null once it has been told of a failure, while the drains that it began go on in their order. */
  readonly id: number | null;
  /** What the runs that it replaces are told. */
  readonly cause: 'restart' | 'restart-on' | 'reload';
  /** By `PROGRAM:N`. */
  readonly goals: ReadonlyMap<string, Goal>;
  /** How long a run may drain before it is killed. */
  readonly timeoutMs: number | null;
  /** It is a `restart --together` whose old runs have not all gone. */
  readonly isDrainingTogether: boolean;
  /** How many goals were left when it last reported its progress, and when that was. */
  readonly reported: { readonly left: number; readonly at: number };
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

/** What a run has left behind, and goes on though the run is over. */
export interface Lingering {
  readonly run: number;
  readonly name: InstanceName;
  readonly key: string;
  readonly program: Program;
  /** As they were when the run ended. */
  readonly processes: readonly NamedProcess[];
  /** They have not been asked to end. */
  readonly areSpared: boolean;
  /** Null until someone waits for them. It is Infinity if they then have all the time that they need. */
  readonly killAt: number | null;
}

/** The endings of leftovers that are like one that was told a moment ago. */
export interface Repeats {
  readonly key: string;
  readonly until: number;
  readonly name: InstanceName;
  readonly last: LeftoversEnded;
}

export interface Pool {
  plan: Plan;
  phase: { readonly name: 'new' | 'running' } | { readonly name: 'finished'; readonly result: Result };
  /** By name, in the order of the plan. */
  desired: ReadonlyMap<string, Desired>;
  /** By slot. A free one is null. */
  instances: readonly (Instance | null)[];
  /** The slots that have each `PROGRAM:N`. The last is the current one, and any others are retired. */
  slots: ReadonlyMap<string, readonly number[]>;
  commands: readonly Command[];
  /** The oldest first. */
  lingering: readonly Lingering[];
  endedLeftovers: readonly Repeats[];
  stop: Stop | null;
  /** The slot of the instance whose result is the supervisor's. */
  decidedBy: number | null;
  timers: Readonly<Partial<Record<PoolTimerName, { readonly id: number; readonly at: number }>>>;
  memory: MemoryReading | null;
  nextActivitySampleAt: number;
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
    desired: new Map(),
    instances: [],
    slots: new Map(),
    commands: [],
    lingering: [],
    endedLeftovers: [],
    stop: null,
    decidedBy: null,
    timers: {},
    memory: null,
    nextActivitySampleAt: 0,
    nextId: 1,
    lastRunNumber: history.runNumber,
    totals: NO_TOTALS,
    history,
    warned: [],
  };
}

export function desiredOf({ desired }: Readonly<Pool>, { name }: Pick<Instance, 'name'>): Desired {
  const found = desired.get(name.program);
  if (!found) throw new Error(`nothing is known of the program ${name.program}`);
  return found;
}

/** A reload has changed its program, and it has yet to take that on. */
export function hasOldProgram(pool: Readonly<Pool>, instance: Instance): boolean {
  return (instance.nextProgram ?? instance.program) !== desiredOf(pool, instance).program;
}

export function allOf({ instances }: Readonly<Pool>): readonly Instance[] {
  return instances.filter((instance) => instance !== null);
}

/** The instance of this name. During an overlap, it is the newest slot. */
export function currentOf({ instances, slots }: Readonly<Pool>, key: string): Instance | undefined {
  return instances[slots.get(key)?.at(-1) ?? -1] ?? undefined;
}

/** Every slot of this name, the oldest first. */
export function slotsOf({ instances, slots }: Readonly<Pool>, key: string): readonly Instance[] {
  return (slots.get(key) ?? []).map((slot) => instances[slot]).filter((each) => each !== null && each !== undefined);
}

/** The slots that have handed this instance its name, and still have processes. */
export function retiredOf(pool: Readonly<Pool>, { key }: Instance): readonly Instance[] {
  return pool.slots.get(key)?.length === 1 ? [] : slotsOf(pool, key).slice(0, -1);
}

/** One program, with the current slot of each of its instances, by number. */
export interface Group {
  readonly desired: Desired;
  readonly instances: readonly Instance[];
}

export type Groups = ReadonlyMap<string, Group>;

export function groupsOf(pool: Readonly<Pool>): Groups {
  const groups = new Map<string, { desired: Desired; instances: Instance[] }>();
  for (const [name, desired] of pool.desired) groups.set(name, { desired, instances: [] });
  for (const instance of pool.instances)
    if (instance && !instance.retiredFor) groups.get(instance.name.program)?.instances.push(instance);
  for (const { instances } of groups.values()) instances.sort((one, other) => one.name.instance - other.name.instance);
  return groups;
}
