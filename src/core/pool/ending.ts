// How the pool ends: when it stops itself, the order of a stop, and whose result is the supervisor's.
import { exitCodeOf, SIGKILL, SIGTERM, signalName } from '../../config/values/signals.ts';
import { hasFailed, type Instance, isFinished, resultOf } from '../instance/instance.ts';
import { startNoMore, stop } from '../instance/intents.ts';
import { hasAnEnd, runsOnce } from '../instance/results.ts';
import type { Result } from '../instance/state.ts';
import { EXIT_OWN_FAULT } from '../instance/verdict.ts';
import { blockOf, isStaying, stayingOf, waitsForDependency } from './blocks.ts';
import { replyFailed } from './commands/replies.ts';
import { decidersOf, decidersOfEnd, mostTelling } from './deciders.ts';
import { firstToEnd } from './dependencies/stop-order.ts';
import { sumUpEndedLeftovers } from './ended-leftovers.ts';
import { awaitLingering } from './lingering.ts';
import { areDaemons } from './lingering-runs.ts';
import { isProtected } from './sparing.ts';
import { allOf, desiredOf, type Pool, type Stop } from './state.ts';
import type { PoolTransition } from './transition.ts';
import { updateWatchers } from './watchers.ts';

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
  for (const command of state.commands) replyFailed(pool, command, { message: 'the supervisor is stopping' });
  pool.setCommands([]);
  pool.setTimerAt('memory', Infinity);
  updateWatchers(pool, state.desired, new Map());
  for (const instance of allOf(state)) startNoMore(pool.change(instance));
  return state.stop;
}

export function onInternalError(pool: PoolTransition, message: string): void {
  const { state } = pool;
  if (state.phase.name === 'finished') return;
  const begun = state.stop ?? beginStop(pool, SIGTERM);
  state.stop = { ...begun, isFromOutside: true, error: begun.error ?? message };
}

function stopFor(pool: PoolTransition, decider: Instance | undefined): void {
  if (!decider) return;
  pool.state.decidedBy = decider.slot;
  beginStop(pool, SIGTERM);
}

/** Whether the pool has more to do, though every instance that decides has finished. */
function mustGoOn(pool: Readonly<Pool>, deciders: readonly Instance[]): boolean {
  // A command may be about to run one of them again, or may wait for a run that it has removed.
  const keys = new Set(deciders.map(({ key }) => key));
  const hasCommand = pool.commands.some(({ goals }) =>
    [...goals].some(([key, { until }]) => until === 'removed' || (until === 'replaced' && keys.has(key))),
  );
  const isBadRelease = deciders.some((each) => each.isOnProbation && hasFailed(each));
  return hasCommand || (isBadRelease && !stayingOf(pool).every(isFinished));
}

/** The failure after which no run can start again, because all that have not finished wait for those that have. */
function deadEndOf(pool: Readonly<Pool>): Instance | undefined {
  const isOver = (each: Instance): boolean => isFinished(each) || waitsForDependency(pool, each);
  return pool.commands.length === 0 && allOf(pool).every(isOver) ? stayingOf(pool).find(hasFailed) : undefined;
}

/** Stops the pool when an essential instance has failed for good, when all that decide have finished, or at a dead end. */
export function checkForEnd(pool: PoolTransition): void {
  const { state, at } = pool;
  while (!state.stop && pool.justFinished.length > 0) {
    const instance = state.instances[pool.justFinished.shift() ?? -1];
    const result = instance && isFinished(instance) && isStaying(state, instance) && resultOf(instance);
    if (!result) continue;
    if (pool.isPool) pool.change(instance).notice({ event: 'instance.finished', result });
    const isFatal = hasFailed(instance) && desiredOf(state, instance).program.settings.essential;
    if (isFatal && !isProtected(state, instance, at.now)) stopFor(pool, instance);
  }
  const deciders =
    state.stop || !state.instances.some((each) => each && isFinished(each)) ? null : decidersOfEnd(state);
  if (deciders?.every(isFinished) && !mustGoOn(state, deciders)) stopFor(pool, mostTelling(deciders));
  else if (deciders) stopFor(pool, deadEndOf(state));
}

/** Asks the programs to end in their order, and finishes when all have. */
export function advanceStop(pool: PoolTransition, before: Stop): void {
  const { state } = pool;
  const current = (state.stop = { ...before, finished: [...before.finished, ...pool.justFinished.splice(0)] });
  const left = allOf(state).filter((instance) => !isFinished(instance));
  if (left.length === 0 && state.lingering.length === 0) return finishPool(pool, current);
  const atWork = [...left, ...state.lingering.filter((each) => !areDaemons(each))];
  const next = new Set(
    firstToEnd(
      state,
      atWork.map(({ name }) => name.program),
    ),
  );
  for (const name of current.asked) next.delete(name);
  const { asked } = (state.stop = { ...current, asked: [...current.asked, ...next] });
  for (const instance of left) if (next.has(instance.name.program)) stop(pool.change(instance), current.signal);
  for (const lingering of state.lingering) {
    const { name } = lingering.program;
    // A daemon may serve any program, so it goes last.
    const isItsTurn = areDaemons(lingering) ? atWork.length === 0 : asked.includes(name) || !state.desired.has(name);
    if (isItsTurn) awaitLingering(pool, lingering, null);
  }
}

/** A stop that has cost work must not pass for a clean one. */
function withKilledLeftovers(result: Result, { killedLeftoversOf: run, signal }: Stop): Result {
  if (run === undefined || (result.exitCode !== 0 && result.reason !== 'Stopped')) return result;
  const detail = `what run ${run} left behind was still running after ${signalName(signal)}, and was sent SIGKILL`;
  return { reason: 'StopTimeout', exitCode: exitCodeOf(SIGKILL), detail };
}

/** The instance whose result is that of a stop from outside. */
function deciderOfStop(pool: Readonly<Pool>, { finished }: Stop): Instance | undefined {
  const hasWorkToDo = ({ program: { settings } }: Instance): boolean => hasAnEnd(settings) || runsOnce(settings);
  const reached = decidersOf(
    pool,
    finished.flatMap((slot) => pool.instances[slot] ?? []),
  );
  // A worker that was paused all along has nothing to report.
  const active = reached.filter(
    (each) => blockOf(pool, each) !== 'pause' || each.lastCode !== null || hasWorkToDo(each),
  );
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
      ? withKilledLeftovers((decider && resultOf(decider)) ?? idle(), current)
      : { reason: 'InternalError', exitCode: EXIT_OWN_FAULT, detail: current.error };
  pool.setTimerAt('interrupt', Infinity);
  sumUpEndedLeftovers(pool, Infinity);
  state.phase = { name: 'finished', result };
  pool.emit({ type: 'finish', result });
}
