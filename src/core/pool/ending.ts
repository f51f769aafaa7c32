// How the pool ends: when it stops itself, the order of a stop, and whose result is the supervisor's.
import type { Program } from '../../config/plan/plan.ts';
import { SIGTERM, signalName } from '../../config/values/signals.ts';
import { hasFailed, type Instance, isFinished, isLeaving, resultOf } from '../instance/instance.ts';
import { startNoMore, stop } from '../instance/intents.ts';
import { hasAnEnd, holdsOn, runsOnce } from '../instance/results.ts';
import type { Result } from '../instance/state.ts';
import { EXIT_OWN_FAULT } from '../instance/verdict.ts';
import { firstToEnd } from './dependencies.ts';
import { followFeeds } from './feeds.ts';
import { readyFromOf } from './readiness.ts';
import { failRequests } from './requests.ts';
import { allOf, isOutdated, type Pool, programOf, type Stop, stayingOf, wantedFor } from './state.ts';
import type { PoolTransition } from './transition.ts';
import type { Wanted } from './wanted.ts';

const exitsNonZero = (instance: Instance): boolean => (resultOf(instance)?.exitCode ?? 0) !== 0;

/** The programs whose end is the pool's: the essential ones, or all if none is. */
function decidingPrograms(pool: Readonly<Pool>): readonly Wanted[] {
  const all = [...pool.wanted.values()].filter(({ isGone }) => !isGone);
  const essential = all.filter(({ program }) => program.settings.essential);
  return essential.length > 0 ? essential : all;
}

function decidersOf(pool: Readonly<Pool>, instances: readonly Instance[] = stayingOf(pool)): readonly Instance[] {
  const names = new Set(decidingPrograms(pool).map(({ program }) => program.name));
  return instances.filter(({ name }) => names.has(name.program));
}

/** Null if the pool goes on whatever its instances do: a backlog can bring more, and so can a client of supervisord's. */
function decidersOfEnd(pool: Readonly<Pool>): readonly Instance[] | null {
  const mayGetMore = ({ program, count }: Wanted): boolean =>
    count === 0 || (pool.plan.staysWhenIdle && !program.settings.essential);
  return decidingPrograms(pool).some(mayGetMore) ? null : decidersOf(pool);
}

function mostTelling(instances: readonly Instance[]): Instance | undefined {
  const hasOwnReason = (instance: Instance): boolean => resultOf(instance)?.reason !== 'Completed';
  return instances.find(exitsNonZero) ?? instances.find(hasOwnReason) ?? instances.at(-1);
}

export function beginStop(pool: PoolTransition, signal: number): Stop {
  const { state } = pool;
  state.stop = {
    signal,
    atWall: pool.at.wall,
    isFromOutside: false,
    sawInterrupt: false,
    error: null,
    asked: [],
    finished: [],
  };
  failRequests(
    pool,
    state.requests.map(({ id }) => id),
    { message: 'the supervisor is stopping', culprit: null },
  );
  state.recycles = state.drains = [];
  for (const name of ['memory', 'trials', 'dependencies', 'backlog'] as const) pool.setTimerAt(name, Infinity);
  followFeeds(pool, state.wanted, new Map());
  for (const instance of allOf(state)) startNoMore(pool.change(instance), signal);
  return state.stop;
}

export function onInternalError(pool: PoolTransition, message: string): void {
  const { state } = pool;
  if (state.phase.name === 'finished') return;
  const begun = state.stop ?? beginStop(pool, SIGTERM);
  state.stop = { ...begun, isFromOutside: true, error: begun.error ?? message };
}

/** A bad release must not cost the workers that are still good. */
function isSpared({ state, at }: PoolTransition, { sparedBy, name }: Instance): boolean {
  const isGood = (other: Instance): boolean => !resultOf(other) && at.now >= readyFromOf(state, other);
  const others = stayingOf(state).filter((other) => sparedBy === 'pool' || other.name.program === name.program);
  const mayBeBadRelease = sparedBy !== null || wantedFor(state, name.program).releaseFailedAt !== null;
  return mayBeBadRelease && others.some(isGood);
}

function stopFor(pool: PoolTransition, decider: Instance | undefined): void {
  if (!decider) return;
  pool.state.decidedBy = decider.slot;
  beginStop(pool, SIGTERM);
}

export function stopIfAllFinished(pool: PoolTransition): void {
  const deciders = decidersOfEnd(pool.state);
  // A reload runs a finished job again if it has changed.
  const hasMoreToRun = pool.state.recycles.some(({ cause, since }) => cause === 'reload' && since === null);
  if (deciders?.every(isFinished) && !hasMoreToRun) stopFor(pool, mostTelling(deciders));
}

export function onInstanceFinished(pool: PoolTransition, slot: number): void {
  const { state, plan } = pool;
  const instance = state.instances[slot];
  const result = instance && resultOf(instance);
  if (!instance || !result) return;
  if (state.stop) {
    state.stop = { ...state.stop, finished: [...state.stop.finished, slot] };
    return;
  }
  if (isLeaving(instance)) return stopIfAllFinished(pool);
  if (plan.isPool) pool.change(instance).notice({ event: 'instance.finished', result });
  const isFatal = hasFailed(instance) && programOf(state, instance).settings.essential && !isSpared(pool, instance);
  if (isFatal) stopFor(pool, instance);
  else stopIfAllFinished(pool);
}

export function advanceStop(pool: PoolTransition, current: Stop): void {
  const { state } = pool;
  const left = allOf(state).filter((instance) => !isFinished(instance));
  if (left.length === 0) return finishPool(pool, current);
  const next = new Set(
    firstToEnd(
      state,
      left.map(({ name }) => name.program),
    ),
  );
  for (const name of current.asked) next.delete(name);
  if (next.size === 0) return;
  state.stop = { ...current, asked: [...current.asked, ...next] };
  for (const instance of left) if (next.has(instance.name.program)) stop(pool.change(instance), current.signal);
}

/** The instance whose result is that of a stop from outside. */
function deciderOfStop(pool: Readonly<Pool>, { finished }: Stop): Instance | undefined {
  const hasWorkToDo = ({ program: { settings } }: Instance): boolean => hasAnEnd(settings) || runsOnce(settings);
  const reached = decidersOf(
    pool,
    finished.flatMap((slot) => pool.instances[slot] ?? []),
  );
  // A worker that was paused all along has nothing to report.
  const active = reached.filter((each) => !each.paused || each.lastCode !== null || hasWorkToDo(each));
  const chosen = mostTelling(active.length > 0 ? active : reached);
  const result = chosen && resultOf(chosen);
  if (result && result.exitCode !== 0) return chosen;
  // A failure that the pool has outlived still means that its work is not done.
  const claimsSuccess = result !== undefined && result?.reason !== 'Stopped';
  const isUndone = (each: Instance): boolean => each.program.settings.essential && hasWorkToDo(each);
  return decidersOf(pool).find((each) => hasFailed(each) && (claimsSuccess || isUndone(each))) ?? chosen;
}

function finishPool(pool: PoolTransition, current: Stop): void {
  const { state } = pool;
  state.decidedBy ??= deciderOfStop(state, current)?.slot ?? null;
  const decider = state.instances[state.decidedBy ?? -1];
  const idle = (): Result => ({
    reason: 'Stopped',
    exitCode: pool.plan.settings.stopExitCode ?? 0,
    detail: `stopped by ${signalName(current.signal)}, with no work in hand`,
  });
  const result: Result =
    current.error === null
      ? ((decider && resultOf(decider)) ?? idle())
      : { reason: 'InternalError', exitCode: EXIT_OWN_FAULT, detail: current.error };
  pool.setTimerAt('interrupt', Infinity);
  state.phase = { name: 'finished', result };
  pool.emit({ type: 'finish', result });
}

/** The instance whose hold is the supervisor's, once all that decide are held or finished. */
export function heldBy(pool: Readonly<Pool>): Instance | undefined {
  const deciders = decidersOfEnd(pool);
  if (pool.stop || !deciders?.every(resultOf)) return undefined;
  return deciders.find(hasFailed) ?? mostTelling(deciders.filter(({ phase }) => phase.name === 'held'));
}

/** Whether a remembered success holds this program too. A schedule or a backlog that went on beside the hold still does. */
export function sharesSuccess(pool: Readonly<Pool>, program: Program, success: Result): boolean {
  const isFed = program.settings.schedule !== null || program.range !== null;
  const wentOn = isFed && !decidingPrograms(pool).some((each) => each.program === program);
  return holdsOn(program.settings, success) && !wentOn;
}

/** A success is remembered for the plan, which is more than was done after a scale-down or before a reload's runs. */
function coversPlan(pool: Readonly<Pool>): boolean {
  const isFullSize = decidingPrograms(pool).every(({ program, count }) => count >= program.instances);
  return isFullSize && !decidersOf(pool).some((instance) => isOutdated(pool, instance));
}

/** Whether a named state directory is to remember a success: one that has just been reached, or the one that it has. */
export function successToRemember(pool: Readonly<Pool>): Result | 'as before' | null {
  const { phase, totals, decidedBy } = pool;
  const decider = phase.name === 'finished' ? pool.instances[decidedBy ?? -1] : heldBy(pool);
  const result = phase.name === 'finished' ? phase.result : decider && resultOf(decider);
  const isSuccess = (each: Result | null): boolean => each?.exitCode === 0 && each.reason !== 'Stopped';
  const allSucceeded = isSuccess(result ?? null) && decidersOf(pool).every((each) => isSuccess(resultOf(each)));
  if (decider && result && allSucceeded && holdsOn(decider.program.settings, result) && coversPlan(pool)) return result;
  // A supervisor that is stopped before it runs anything has not undone the success.
  const hasRun = totals.clean + totals.failed + totals.recycled > 0;
  return (result || pool.stop) && !hasRun && allOf(pool).every(({ run }) => !run) ? 'as before' : null;
}
