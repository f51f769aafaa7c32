// The size that one program would have, if it shared no total with others.
import { askedBy, type Demand, recentPeaks, type Scaling, type Why } from './demand.ts';

/** A program with a range, and what the pool knows of it. */
export interface Scaled extends Scaling {
  readonly demand: Demand;
  /** One of its releases has been proven. */
  readonly hasWorked: boolean;
  /** Its instances, with those that are draining. */
  readonly present: number;
  /** Those that are not draining. They outnumber its size while a shrink waits for them. */
  readonly staying: number;
  /** Those of `staying` that are known to hold a job. */
  readonly busy: number;
  /** Its runs can be known to be busy, and no shrink takes such a run away. */
  readonly showsActivity: boolean;
  /** Those that are paused by themselves and have no run. Each holds a number, but is not `present`. */
  readonly paused: number;
  /** A paused program falls to MIN. One that is failing or waiting does not grow. */
  readonly hindrance: 'paused' | 'failing' | 'waiting' | null;
  /** How many more instances fit in its memory budget, or Infinity. */
  readonly headroom: number;
}

export interface Claim {
  readonly program: Scaled;
  /** What it can use now. */
  readonly needed: number;
  /** With the instances that it keeps in case the load returns. */
  readonly size: number;
  readonly why: Why;
}

type Bound = readonly [size: number, why: Why];

const atMost = (bound: Bound, limit: Bound): Bound => (limit[0] < bound[0] ? limit : bound);
const atLeast = (bound: Bound, limit: Bound): Bound => (limit[0] > bound[0] ? limit : bound);

function needOf(program: Scaled): Bound {
  const { demand, range, hasWorked, hindrance } = program;
  if (demand.source === 'unreadable') return [Math.min(Math.max(demand.size, range.min, 1), range.max), 'unreadable'];
  const asked = atMost([askedBy(demand, program), 'backlog'], [range.max, 'max']);
  const bounded = atLeast(atLeast(asked, [range.min, 'min']), [demand.hasHeldJob ? 0 : 1, 'unproven']);
  // At 0 a program reads as ready, so one that has not been seen to work keeps an instance.
  return atLeast(bounded, hindrance === 'failing' ? [1, 'failing'] : [hasWorked ? 0 : 1, 'starting']);
}

function limitOf({ demand, range, present, staying, paused, hindrance, headroom }: Scaled): Bound {
  const size = Math.max(demand.size, staying);
  // The first instance is never withheld: without it, nothing would end the hindrance or do the jobs.
  const grownBy = (more: number): number => Math.max(size + Math.max(0, more), range.min, 1);
  const healthy: Bound = hindrance ? [grownBy(0), hindrance] : [grownBy(headroom), 'memory'];
  const without = (taken: number): number => Math.max(range.max - Math.max(0, taken), size, range.min);
  return atMost(atMost(healthy, [without(paused), 'max']), [without(present + paused - size), 'draining']);
}

export function claimOf(program: Scaled, now: number): Claim {
  const { demand, range, hindrance } = program;
  if (hindrance === 'paused') return { program, needed: range.min, size: range.min, why: 'paused' };
  const needed = atMost(needOf(program), limitOf(program));
  const peak = demand.source === 'unread' ? demand.size : (recentPeaks(demand, program, now)[0]?.size ?? 0);
  const [size, why] = atLeast(needed, [Math.min(peak, demand.size, range.max), 'recent']);
  return { program, needed: needed[0], size, why };
}
