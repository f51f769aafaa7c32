// What is wanted of one program. The file, commands, a backlog and dependencies write here, and slots.ts follows it.
import type { Dependency, Program } from '../../config/plan/plan.ts';
import { type Demand, newDemand } from '../backlog/demand.ts';
import type { Pause } from '../protocol.ts';

/** `unstarted` is a program with `autostart=false` that nobody has started. */
export type Wish = 'run' | 'paused' | 'unstarted';

export interface Wanted {
  readonly program: Program;
  readonly count: number;
  /** For every instance, at any size, but for the exceptions. */
  readonly wish: Wish;
  readonly exceptions: ReadonlyMap<number, Wish>;
  /** What must come about before its instances start. */
  readonly awaits: readonly Dependency[];
  /** A reload has taken it out. It is kept until its last instance has gone. */
  readonly isGone: boolean;
  /** An instance that has since gone did start. */
  readonly hasStarted: boolean;
  /** The last run number when a replacement failed. Any later run may be of that bad release, until one proves itself. */
  readonly releaseFailedAt: number | null;
  /** Null unless it has a backlog. */
  readonly demand: Demand | null;
  /** The next time of its schedule, in milliseconds since 1970. */
  readonly nextDue: number | null;
}

// A number that no instance has. Older releases accept it, and then pass over it.
const WHOLE_PROGRAM = 1_000_000;

export function hasBacklog({ settings }: Program): boolean {
  return settings.backlog !== null || settings.backlogCmd !== null;
}

export function newWanted(program: Program): Wanted {
  return {
    program,
    count: program.instances,
    wish: program.startsPaused ? 'unstarted' : 'run',
    exceptions: new Map(),
    awaits: program.dependsOn,
    isGone: false,
    hasStarted: false,
    releaseFailedAt: null,
    demand: hasBacklog(program) ? newDemand() : null,
    nextDue: null,
  };
}

export function wishFor({ wish, exceptions }: Wanted, instance: number): Wish {
  return exceptions.get(instance) ?? wish;
}

/** An instance of a range that is paused by itself is no part of the count: another does its jobs. */
export function takesShare(wanted: Wanted, instance: number): boolean {
  return wanted.wish !== 'run' || wishFor(wanted, instance) === 'run';
}

/** A wish that holds for each of a fixed number of instances holds for the program. */
export function tidied(wanted: Wanted): Wanted {
  const { range } = wanted.program;
  const size = range?.max ?? wanted.count;
  const exceptions = new Map([...wanted.exceptions].filter(([number, wish]) => number < size && wish !== wanted.wish));
  const [only, ...others] = new Set(exceptions.values());
  const isWhole = only !== undefined && others.length === 0 && exceptions.size === size;
  return isWhole ? { ...wanted, wish: only, exceptions: new Map() } : { ...wanted, exceptions };
}

/** Changes the wishes for these instances, or with null for the whole program. */
export function withWishes(wanted: Wanted, instances: readonly number[] | null, change: (wish: Wish) => Wish): Wanted {
  const exceptions = new Map(wanted.exceptions);
  for (const number of instances ?? wanted.exceptions.keys()) exceptions.set(number, change(wishFor(wanted, number)));
  return tidied({ ...wanted, wish: instances ? wanted.wish : change(wanted.wish), exceptions });
}

export function withRememberedPauses(wanted: Wanted, pauses: readonly Pause[]): Wanted {
  const { name, startsPaused } = wanted.program;
  const wishes = new Map<number, Wish>();
  for (const { program, instance, paused } of pauses)
    if (program === name) wishes.set(instance, paused ? (startsPaused ? 'unstarted' : 'paused') : 'run');
  const wish = wishes.get(WHOLE_PROGRAM) ?? wanted.wish;
  wishes.delete(WHOLE_PROGRAM);
  return tidied({ ...wanted, wish, exceptions: wishes });
}

/** How the wishes differ from the program's start. Each instance is listed too, for releases that know no whole program. */
export function pausesToRemember(wanted: Wanted): readonly Pause[] {
  const { name, startsPaused, instances, range } = wanted.program;
  const isWhole = (wanted.wish !== 'run') !== startsPaused;
  if (wanted.isGone) return [];
  const listed = isWhole ? [WHOLE_PROGRAM, ...Array(Math.max(range?.max ?? instances, wanted.count)).keys()] : [];
  return [...new Set([...listed, ...wanted.exceptions.keys()])]
    .map((instance) => ({ program: name, instance, paused: wishFor(wanted, instance) !== 'run' }))
    .filter(({ paused }) => isWhole || paused !== startsPaused);
}
