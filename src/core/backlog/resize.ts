// Decides the size of each program that follows a backlog.
import { claimOf, type Scaled } from './claim.ts';
import { type Demand, recentPeaks } from './demand.ts';
import { type Share, sharesOf, slicesDenied, timeSliceOf } from './shares.ts';

export interface Resizing {
  /** One for each program, in their order, with its new `size` and `why`. Each is to be kept for the next call. */
  readonly demands: readonly Demand[];
  /** When the passing of time alone could change a size; null if it cannot. */
  readonly nextAt: number | null;
}

function withSize({ claim, size, placesToYield }: Share, now: number): Demand {
  const { demand } = claim.program;
  return {
    ...demand,
    size,
    why: size < claim.size ? 'shared' : claim.why,
    servedSince: demand.size === 0 && size > 0 ? now : demand.servedSince,
    deniedSince: size === 0 && claim.needed > 0 ? (demand.deniedSince ?? now) : null,
    placesToYield,
  };
}

/** The moments at which a peak is forgotten, or a time slice ends. */
function deadlinesOf(program: Scaled, isContested: boolean, now: number): readonly number[] {
  const { demand, settings } = program;
  const peaks = recentPeaks(demand, program, now).filter(({ size }) => size >= demand.size);
  const lastPeak = demand.why === 'recent' || demand.why === 'shared' ? peaks.slice(-1) : [];
  const forgotten = lastPeak.map(({ at }) => at + settings.scaleDownAfter);
  if (!isContested) return forgotten;
  const slice = timeSliceOf(program);
  return [
    ...forgotten,
    demand.servedSince + slice,
    ...(demand.deniedSince === null ? [] : [demand.deniedSince + (slicesDenied(program, now) + 1) * slice]),
  ];
}

/** Call it after each reading, whenever a fact about a program changes, and at `nextAt`. */
export function decideSizes(programs: readonly Scaled[], maxInstances: number | null, now: number): Resizing {
  const claims = programs.map((program) => claimOf(program, now));
  const shares =
    maxInstances === null
      ? claims.map((claim) => ({ claim, target: claim.size, size: claim.size, placesToYield: 0 }))
      : sharesOf(claims, maxInstances, now);
  const resized = shares.map((share) => ({ ...share.claim.program, demand: withSize(share, now) }));
  const isContested = resized.some(({ demand }) => demand.why === 'shared');
  const deadlines = resized.flatMap((program) => deadlinesOf(program, isContested, now)).filter((at) => at > now);
  return {
    demands: resized.map(({ demand }) => demand),
    nextAt: deadlines.length > 0 ? Math.min(...deadlines) : null,
  };
}
