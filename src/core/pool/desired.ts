// What is desired of one program. The file, commands, a backlog and dependencies write here, and `reconcile` follows it.
import type { Dependency, Program } from '../../config/plan/plan.ts';
import { type Demand, newDemand } from '../backlog/demand.ts';
import type { Pause } from '../protocol.ts';

/** `unstarted` is a program with `autostart=false` that nobody has started. */
export type Mode = 'run' | 'paused' | 'unstarted';

/** A program's code and settings since the container's start, a `restart` or a `reload`. */
export interface Release {
  /** A run with a lower generation is outdated. */
  readonly generation: number;
  /** A failed release is proven too, once a later run of it passes. */
  readonly status: 'unproven' | 'proven' | 'failed';
}

export interface Desired {
  readonly program: Program;
  readonly release: Release;
  /** Some release of it has been proven. Until then it is not ready. */
  readonly hasWorked: boolean;
  readonly count: number;
  /** The numbers of the instances that it is to have. For a range they need not be the lowest. */
  readonly numbers: ReadonlySet<number>;
  /** For every instance, at any size, but for the exceptions. */
  readonly mode: Mode;
  readonly exceptions: ReadonlyMap<number, Mode>;
  /** What must come about before it starts a run of this release. */
  readonly awaits: readonly Dependency[];
  /** A reload has taken it out. It is kept until its last instance has gone. */
  readonly isRemoved: boolean;
  /** Null unless it has a backlog. */
  readonly demand: Demand | null;
  /** The last Redis of it that has been seen up, and whether that still is. See redis.ts. */
  readonly seenRedis: { readonly url: string; readonly isUp: boolean } | null;
  /** The next time of its schedule, in milliseconds since 1970. */
  readonly nextDue: number | null;
}

export function hasBacklog({ settings }: Program): boolean {
  return settings.backlog !== null || settings.backlogCmd !== null;
}

/** A schedule's next run may be days away, so nothing waits for its proof. */
export function newRelease({ settings }: Program, generation: number): Release {
  return { generation, status: settings.schedule === null ? 'unproven' : 'proven' };
}

export function newDesired(program: Program): Desired {
  return {
    program,
    release: newRelease(program, 1),
    hasWorked: false,
    count: program.instances,
    numbers: new Set(),
    mode: program.startsPaused ? 'unstarted' : 'run',
    exceptions: new Map(),
    awaits: program.dependsOn,
    isRemoved: false,
    demand: hasBacklog(program) ? newDemand() : null,
    seenRedis: null,
    nextDue: null,
  };
}

export const isProven = ({ release }: Desired): boolean => release.status === 'proven';

/** No instance with this number or a higher one is wanted. */
export function mostOf({ program, count, isRemoved }: Desired): number {
  return isRemoved ? 0 : (program.range?.max ?? count);
}

export function modeOf({ mode, exceptions }: Desired, instance: number): Mode {
  return exceptions.get(instance) ?? mode;
}

/** An instance of a range that is paused by itself is not counted in its size: another does its jobs. */
export function isCounted(desired: Desired, instance: number): boolean {
  return desired.mode !== 'run' || modeOf(desired, instance) === 'run';
}

/** How many more instances a range has than it wants. They stay until pool/shrink.ts gives them up. */
export function surplusOf(desired: Desired): number {
  const { program, numbers, count, exceptions } = desired;
  if (program.range === null || numbers.size <= count) return 0;
  return Math.max(0, numbers.size - count - [...exceptions.keys()].filter((each) => !isCounted(desired, each)).length);
}

/** Drops the exceptions that say nothing. A mode that every instance has becomes the program's. */
export function normalizePauses(desired: Desired): Desired {
  const most = mostOf(desired);
  const exceptions = new Map(
    [...desired.exceptions].filter(([number, mode]) => number < most && mode !== desired.mode),
  );
  const [only, ...others] = new Set(exceptions.values());
  const isWhole = only !== undefined && others.length === 0 && exceptions.size === most;
  return isWhole ? { ...desired, mode: only, exceptions: new Map() } : { ...desired, exceptions };
}

/** Changes the modes of these instances, or with null of the whole program. */
export function withModes(
  desired: Desired,
  instances: readonly number[] | null,
  change: (mode: Mode) => Mode,
): Desired {
  const exceptions = new Map(desired.exceptions);
  for (const number of instances ?? desired.exceptions.keys()) exceptions.set(number, change(modeOf(desired, number)));
  return normalizePauses({ ...desired, mode: instances ? desired.mode : change(desired.mode), exceptions });
}

export function withRememberedPauses(desired: Desired, pauses: readonly Pause[]): Desired {
  const { name, startsPaused } = desired.program;
  const exceptions = new Map<number, Mode>();
  let { mode } = desired;
  for (const { instance, paused } of pauses.filter(({ program }) => program === name)) {
    const remembered = paused ? (startsPaused ? 'unstarted' : 'paused') : 'run';
    if (instance === null) mode = remembered;
    else exceptions.set(instance, remembered);
  }
  return normalizePauses({ ...desired, mode, exceptions });
}

/** How the modes differ from those that the program starts with. */
export function pausesToRemember({ program, mode, exceptions, isRemoved }: Desired): readonly Pause[] {
  if (isRemoved) return [];
  const whole = { program: program.name, instance: null, paused: mode !== 'run' };
  const singles = [...exceptions].map(([instance, own]) => ({ ...whole, instance, paused: own !== 'run' }));
  return [
    ...(whole.paused === program.startsPaused ? [] : [whole]),
    ...singles.filter(({ paused }) => paused !== whole.paused),
  ];
}
