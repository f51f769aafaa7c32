// What is known of one program's backlog, and the size that was last decided for it.

export interface Scaling {
  readonly range: { readonly min: number; readonly max: number };
  readonly settings: { readonly backlogPerInstance: number; readonly scaleDownAfter: number };
}

/** What set a program's size. */
export type Why =
  | 'backlog'
  | 'min'
  | 'max'
  // More was wanted within --scale-down-after.
  | 'recent'
  | 'unreadable'
  // The source has never been seen to hold a job, so it may be the wrong one.
  | 'unproven'
  // No run has worked yet.
  | 'starting'
  | 'paused'
  | 'failing'
  | 'waiting'
  | 'memory'
  | 'draining'
  // --max-instances.
  | 'shared';

/** A size that the backlog asked for, and the last moment at which it did. */
interface Peak {
  readonly size: number;
  readonly at: number;
}

export interface Demand {
  /** The latest number that was read. It stands until the next. */
  readonly backlog: number;
  readonly readAt: number;
  /** Since when every reading has been 0. */
  readonly emptySince: number | null;
  readonly source: 'unread' | 'readable' | 'unreadable';
  readonly hasHeldJob: boolean;
  /** Oldest first, and each smaller than the one before, so there are at most MAX. */
  readonly peaks: readonly Peak[];
  readonly size: number;
  readonly why: Why;
  /** When the size last left 0. */
  readonly servedSince: number;
  /** Since when --max-instances has denied the program its first instance. */
  readonly deniedSince: number | null;
  /** How many of its surplus instances hold places under --max-instances that other programs are waiting for. */
  readonly placesToYield: number;
}

/** `size` is for a program that has instances already. */
export function newDemand(size: number = 0): Demand {
  return {
    backlog: 0,
    readAt: -Infinity,
    emptySince: null,
    source: 'unread',
    hasHeldJob: false,
    peaks: [],
    size,
    why: 'unproven',
    servedSince: 0,
    deniedSince: null,
    placesToYield: 0,
  };
}

/** The backlog to show: null while there is no reading to trust. */
export const backlogOf = ({ source, backlog }: Demand): number | null => (source === 'readable' ? backlog : null);

/** How many instances the backlog asks for, whatever the bounds. */
export const askedBy = ({ backlog }: Demand, { settings }: Scaling): number =>
  Math.ceil(backlog / settings.backlogPerInstance);

export const recentPeaks = ({ peaks }: Demand, { settings }: Scaling, now: number): readonly Peak[] =>
  peaks.filter(({ at }) => at + settings.scaleDownAfter > now);

/** A reading of null means that the source cannot be read. */
export function withReading(demand: Demand, reading: number | null, now: number, scaling: Scaling): Demand {
  if (reading === null) return { ...demand, source: 'unreadable', emptySince: null };
  const size = Math.min(askedBy(demand, scaling), scaling.range.max);
  const higher = recentPeaks(demand, scaling, now).filter((peak) => peak.size > size);
  return {
    ...demand,
    backlog: reading,
    readAt: now,
    emptySince: reading === 0 ? (demand.emptySince ?? now) : null,
    source: 'readable',
    hasHeldJob: demand.hasHeldJob || reading > 0,
    peaks: size > 0 ? [...higher, { size, at: now }] : higher,
  };
}
