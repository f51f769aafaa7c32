// Picks the instances to replace next, for a new release or for --max-lifetime, so that a program keeps most of its capacity.
import { recycle } from '../../instance/end-run.ts';
import { hasProcesses, type Instance, isAtWork, resultOf, staysScheduled } from '../../instance/instance.ts';
import { reconsider, renew, restart } from '../../instance/intents.ts';
import type { RecycleCause } from '../../instance/state.ts';
import { beginTrial, hasFailedTrial, isOnTrial, passesAt } from '../../instance/trial.ts';
import { wouldRunAgain } from '../../instance/verdict.ts';
import { activeOf, blockOf, isActive } from '../blocks.ts';
import { type Desired, isProven } from '../desired.ts';
import { type Command, type Group, type Groups, hasOldProgram, type Pool, retiredOf } from '../state.ts';
import type { PoolTransition } from '../transition.ts';
import { mayOverlap, startReplacement } from './overlap.ts';
import { runsRelease } from './release.ts';

// After this long, a slow drain or a failed recycle no longer holds the other instances up.
const PATIENCE_MS = 30_000;

/** By `PROGRAM:N`, the newest generation that a command wants of each instance. */
type Orders = ReadonlyMap<string, { readonly generation: number; readonly cause: RecycleCause }>;

interface Pick {
  readonly instance: Instance;
  readonly cause: RecycleCause;
}

function ordersOf(commands: readonly Command[]): Orders {
  const orders = new Map<string, { generation: number; cause: RecycleCause }>();
  for (const { goals, cause } of commands)
    for (const [key, { until, generation }] of goals)
      if (until === 'replaced' && generation > (orders.get(key)?.generation ?? 0))
        orders.set(key, { generation, cause });
  return orders;
}

/** Why it is to be replaced now, if it is. */
function causeToReplace(
  pool: Readonly<Pool>,
  desired: Desired,
  instance: Instance,
  orders: Orders,
): RecycleCause | null {
  const order = orders.get(instance.key);
  const block = blockOf(pool, instance);
  const isOutdated = order !== undefined && instance.trial.generation < order.generation;
  if (!isOutdated) return block === null && instance.run?.isExpired && isAtWork(instance) ? 'max-lifetime' : null;
  // Old runs stay until the dependencies of the new release have come about.
  const mustWait = block === null ? desired.awaits.length > 0 : isAtWork(instance);
  // Ending the last run that is allowed would only lose its work.
  const isLast = isAtWork(instance) && !hasOldProgram(pool, instance) && !wouldRunAgain(instance, order.cause);
  return mustWait || isLast ? null : order.cause;
}

/** Whether replacing it stops any work. One with an old program works from run to run, so it counts between them too. */
function costsCapacity(pool: Readonly<Pool>, { instance, cause }: Pick): boolean {
  if (blockOf(pool, instance) !== null || (cause === 'reload' && staysScheduled(instance))) return false;
  const { streak, everStarted, waitingFor } = instance;
  const isWell = streak.failures === 0 && everStarted && !resultOf(instance) && !waitingFor;
  return isAtWork(instance) || (isWell && hasOldProgram(pool, instance));
}

/** Until when an instance that is being replaced holds the others up. */
function holdsUntil(desired: Desired, instance: Instance, orders: Orders): number {
  const { run, replacedAt, key } = instance;
  const patience = (replacedAt ?? -Infinity) + PATIENCE_MS;
  if (isOnTrial(instance, run) && isAtWork(instance)) return Infinity;
  if (hasProcesses(instance) && !isOnTrial(instance, run) && !instance.trial.hasFailed) return patience;
  // No good worker is given up for a release that is known to fail, not even for --max-lifetime.
  const isBadRelease = desired.release.status === 'failed' && runsRelease(desired, instance) && instance.isOnProbation;
  return orders.has(key) || isBadRelease ? Infinity : patience;
}

/** Whether its replacement has passed, or nothing more is to be expected of it. */
function isReplacementOver(pool: PoolTransition, desired: Desired, instance: Instance, orders: Orders): boolean {
  const isOnlyScheduled = staysScheduled(instance) && !instance.isDue && !hasProcesses(instance);
  if (resultOf(instance) || isOnlyScheduled || !isActive(pool.state, instance)) return true;
  if (pool.hasReached(passesAt(instance, isProven(desired)))) return true;
  return instance.trial.hasFailed && pool.hasReached(holdsUntil(desired, instance, orders));
}

/** The instances to replace now. */
function pickNext(pool: PoolTransition, { desired, instances }: Group, orders: Orders): readonly Pick[] {
  const { state, at } = pool;
  const active = activeOf(state, instances);
  const due = active.flatMap((instance) => {
    const cause = causeToReplace(state, desired, instance, orders);
    return cause ? { instance, cause } : [];
  });
  const free = due.filter((pick) => !costsCapacity(state, pick));
  if (free.length > 0 || due.length === 0) return free;

  // An instance has at most one old run draining beside it.
  const able = due.filter(({ instance }) =>
    retiredOf(state, instance).every(({ retiredFor }) => retiredFor === 'schedule'),
  );
  const underWay = active.filter(({ replacedAt }) => replacedAt !== null);
  // Replacing one of those again risks nothing more.
  const again = able.filter(({ instance, cause }) => instance.replacedAt !== null && cause !== 'max-lifetime');
  if (again.length > 0) return again;

  const size = active.filter((instance) => !resultOf(instance)).length;
  const unavailable = underWay.filter((instance) => !pool.hasReached(holdsUntil(desired, instance, orders))).length;
  // At most half of the instances may be stopped, one slow drain after another, until the release is proven.
  const allowed = isProven(desired)
    ? Math.max(1, Math.floor(size / 4)) - unavailable
    : Math.min(1 - unavailable, Math.ceil(size / 2) - underWay.length);
  // A broken instance goes first, so that a second bad release costs no second worker. Then the oldest run does.
  const rank = ({ instance }: Pick): number =>
    hasFailedTrial(instance, false, at.now) ? -1 : (instance.run?.number ?? 0);
  return able
    .filter(({ instance }) => instance.replacedAt === null)
    .toSorted((one, other) => rank(one) - rank(other))
    .slice(0, Math.max(0, allowed));
}

function replace(pool: PoolTransition, { program, release }: Desired, { instance, cause }: Pick): void {
  const isRelease = cause !== 'max-lifetime';
  const next = isRelease ? program : (instance.nextProgram ?? instance.program);
  const overlaps = isAtWork(instance) && mayOverlap(pool.state, instance, next, cause);
  const transition = overlaps ? startReplacement(pool, instance, next, cause) : pool.change(instance);
  if (isRelease) renew(transition, program, release.generation);
  else beginTrial(transition, instance.trial.generation);
  transition.state.replacedAt = pool.at.now;
  // A reload lets a scheduled run finish, and starts none outside the schedule.
  if (overlaps || (cause === 'reload' && staysScheduled(transition.state))) reconsider(transition);
  else restart(transition, cause);
  if (cause === 'restart' || cause === 'restart-on')
    for (const old of retiredOf(pool.state, instance))
      if (old.retiredFor === 'schedule') recycle(pool.change(old), cause);
}

export function rollOut(pool: PoolTransition, groups: Groups): void {
  const orders = ordersOf(pool.state.commands);
  for (const group of groups.values()) {
    const { desired, instances } = group;
    const over = instances.filter((each) => each.replacedAt !== null && isReplacementOver(pool, desired, each, orders));
    for (const instance of over) pool.change(instance).state.replacedAt = null;
    if (over.length === 0) for (const pick of pickNext(pool, group, orders)) replace(pool, desired, pick);
  }
}
