// Divides --max-instances among the programs. Each gets its MIN, each that has work gets one instance, and the rest
// goes in proportion to their backlogs.
import type { Claim, Scaled } from './claim.ts';

// Long enough for a worker to start and take a job.
const SHORTEST_TIME_SLICE_MS = 5000;
// Backlogs waver, so a program loses an instance only to one that has this many times its backlog for each instance.
const HYSTERESIS = 1.5;

/** How long a program keeps its one instance when there are too few to go round. */
export const timeSliceOf = ({ settings }: Scaled): number => Math.max(settings.scaleDownAfter, SHORTEST_TIME_SLICE_MS);

export const slicesDenied = (program: Scaled, now: number): number =>
  Math.floor((now - (program.demand.deniedSince ?? now)) / timeSliceOf(program));

export interface Share {
  readonly claim: Claim;
  /** What it is to have once every drain is over. */
  target: number;
  /** What it can have now. */
  size: number;
  placesToYield: number;
}

const sum = (shares: readonly Share[], of: (share: Share) => number): number =>
  shares.reduce((total, share) => total + of(share), 0);

const drainingOf = ({ claim: { program } }: Share): number => Math.max(0, program.present - program.staying);

/**
 * The order in which programs get their first instance. A program keeps that for a whole time slice, and then loses it
 * to one that has waited as long.
 */
function priorityOf({ claim: { program } }: Share, now: number): readonly [rank: number, order: number] {
  const { size, backlog, servedSince, deniedSince } = program.demand;
  const idle = backlog > 0 ? 0 : 2;
  if (size > 0) return [now < servedSince + timeSliceOf(program) ? 0 : 2 + idle, -servedSince];
  return [slicesDenied(program, now) > 0 ? 1 : 3 + idle, deniedSince ?? now];
}

/**
 * Adds one instance at a time, for as long as some share may have one. A first instance comes before any other, and
 * then the largest backlog for each instance does, as in Sainte-Lague's method.
 */
function grow(shares: readonly Share[], field: 'target' | 'size', mayGrow: (share: Share) => boolean): void {
  const weightOf = ({ claim: { program }, [field]: count }: Share): number => {
    const { backlog, size, source } = program.demand;
    if (count === 0) return Infinity;
    if (source === 'unreadable') return Number.MAX_VALUE;
    return (backlog / (count + 0.5)) * (count < size ? HYSTERESIS : 1);
  };
  for (;;) {
    let next: Share | undefined;
    for (const share of shares) if ((!next || weightOf(share) > weightOf(next)) && mayGrow(share)) next = share;
    if (!next) return;
    next[field]++;
  }
}

/**
 * A busy run is never drained, and one that goes from job to job is never idle. So the programs that show their
 * activity leave a place for every other program's first instance, or a flood in one queue could starve the rest.
 */
function leavesPlaces(shares: readonly Share[], share: Share, total: number, held: (share: Share) => number): boolean {
  const reserved = (each: Share): number => {
    const { showsActivity, range } = each.claim.program;
    return Math.max(1, showsActivity ? held(each) : range.min);
  };
  return !share.claim.program.showsActivity || held(share) === 0 || sum(shares, reserved) < total;
}

function chooseTargets(shares: readonly Share[], total: number, withheld: number): void {
  const targetOf = ({ target }: Share): number => target;
  const fits = (share: Share): boolean =>
    sum(shares, targetOf) < total - (share.target > 0 ? withheld : 0) && leavesPlaces(shares, share, total, targetOf);
  grow(shares, 'target', (share) => share.target < share.claim.needed && fits(share));
  // What is left over lets a program keep instances in case its load returns.
  grow(shares, 'target', (share) => share.target < share.claim.size && fits(share));
}

/** An instance holds its place until it has exited, so a program may have to wait for its target. */
function chooseSizes(shares: readonly Share[], total: number, withheld: number): void {
  const keptBy = ({ claim, size }: Share): number => Math.max(size, claim.program.staying);
  const heldBy = (share: Share): number => keptBy(share) + drainingOf(share);
  const isShort = (share: Share): boolean => share.size < share.target && leavesPlaces(shares, share, total, keptBy);
  // Each keeps what it has, up to its target. If busy runs hold another program's first place, the rest must give way.
  const owedTo = ({ claim, size, target }: Share): number => Math.max(size, claim.program.busy, Math.min(target, 1));
  const mayKeep = (share: Share): boolean => share.size < owedTo(share) || sum(shares, owedTo) < total;
  grow(shares, 'size', (share) => share.size < Math.min(share.target, share.claim.program.staying) && mayKeep(share));
  grow(shares, 'size', (share) => isShort(share) && sum(shares, heldBy) < total);
  if (!shares.some(isShort)) return;

  let awaited = sum(shares, (share) => (isShort(share) ? share.target : keptBy(share))) - total + withheld;
  for (const share of shares) {
    const { staying, busy } = share.claim.program;
    share.placesToYield = Math.max(0, Math.min(awaited, staying - Math.max(share.size, busy)));
    awaited -= share.placesToYield;
  }
}

/** A share for each claim, in their order. */
export function sharesOf(claims: readonly Claim[], total: number, now: number): readonly Share[] {
  const shares = claims.map((claim): Share => {
    const { min } = claim.program.range;
    return { claim, target: min, size: min, placesToYield: 0 };
  });
  const ordered = shares.toSorted((one, other) => {
    const [[rank, order], [otherRank, otherOrder]] = [priorityOf(one, now), priorityOf(other, now)];
    return rank - otherRank || order - otherOrder;
  });
  // The run that was asked to give up its place may be in a long job, so one more is asked after each time slice.
  const overdue = Math.max(...claims.map(({ program }) => slicesDenied(program, now)));
  const withheld = Math.min(overdue, sum(shares, drainingOf));
  chooseTargets(ordered, total, withheld);
  chooseSizes(ordered, total, withheld);
  return shares;
}
