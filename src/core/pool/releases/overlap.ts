// --overlap: the replacement starts in a slot of its own, and takes over the instance's name. The old slot is retired.
import type { Program } from '../../../config/plan/plan.ts';
import { AT_ONCE, proceed } from '../../instance/between-runs.ts';
import { recycle } from '../../instance/end-run.ts';
import { hasFailed, type Instance, isAtWork, newInstance } from '../../instance/instance.ts';
import { reconsider } from '../../instance/intents.ts';
import { endingOf } from '../../instance/run.ts';
import { FRESH_STREAK, NO_TAILS, type RecycleCause } from '../../instance/state.ts';
import type { Transition } from '../../instance/transition.ts';
import { beginTrial, passesAt, recordInTrial } from '../../instance/trial.ts';
import { judge, wouldRunAgain } from '../../instance/verdict.ts';
import { blockOf, isActive } from '../blocks.ts';
import { isProven } from '../desired.ts';
import { allOf, currentOf, desiredOf, type Pool, retiredOf } from '../state.ts';
import type { PoolTransition } from '../transition.ts';

/** `program` is what the new slot would run. */
function mayRetire(pool: Readonly<Pool>, instance: Instance, { settings }: Program): boolean {
  const isScheduled = settings.schedule !== null || instance.program.settings.schedule !== null;
  return settings.overlap && !isScheduled && blockOf(pool, instance) === null && retiredOf(pool, instance).length === 0;
}

export function mayOverlap(pool: Readonly<Pool>, instance: Instance, program: Program, cause: RecycleCause): boolean {
  return mayRetire(pool, instance, program) && (program !== instance.program || wouldRunAgain(instance, cause));
}

/** Returns the new slot, which has the old one's history, and `own` on top of that. */
export function retire(
  pool: PoolTransition,
  old: Instance,
  why: Instance['retiredFor'],
  program: Program,
  own: Partial<Instance>,
): Transition {
  const { name, trial, isOnProbation, replacedAt, streakEnds, totals, lastRun } = old;
  const inherited = { trial, isOnProbation, replacedAt, streakEnds, totals, lastRun, everStarted: true };
  old.retiredFor = why;
  old.nextProgram = null;
  return pool.add((slot) => ({ ...newInstance(slot, name, program, trial.generation), ...inherited, ...own }));
}

/** Returns the replacement, which is about to start its first run. */
export function startReplacement(
  pool: PoolTransition,
  instance: Instance,
  program: Program,
  cause: RecycleCause,
): Transition {
  const { state: old, settings } = pool.change(instance);
  const { streak, run, readyAfterMs } = old;
  const lasted = run ? pool.at.now - run.startedAt : 0;
  const isSame = program === old.program;
  return retire(pool, old, cause, program, {
    phase: { name: 'waiting', until: pool.at.now },
    streak: isSame
      ? { ...streak, runs: streak.runs + 1, ...(lasted >= settings.resetAfter && { failures: 0, counted: 0 }) }
      : FRESH_STREAK,
    lastCode: 0,
    readyAfterMs: lasted >= (readyAfterMs ?? 0) ? null : readyAfterMs,
    mustProbe: !isSame && program.settings.waitFor.length > 0,
  });
}

/** For a recycle that cannot wait for the rollout. `asksAtOnce` does not wait for the replacement to pass either. */
export function recycleNow(pool: PoolTransition, instance: Instance, cause: RecycleCause, asksAtOnce: boolean): void {
  if (instance.retiredFor && instance.retiredFor !== 'schedule' && !asksAtOnce) return;
  const program = instance.nextProgram ?? instance.program;
  const overlaps = mayOverlap(pool.state, instance, program, cause);
  if (overlaps) {
    const replacement = startReplacement(pool, instance, program, cause);
    beginTrial(replacement, instance.trial.generation);
    // A run that must go before it has passed has failed its trial, as it would have with no overlap.
    if (pool.at.now < passesAt(instance, isProven(desiredOf(pool.state, instance))))
      replacement.state.trial = { ...replacement.state.trial, hasFailed: true };
    reconsider(replacement);
  }
  if (!overlaps || asksAtOnce) recycle(pool.change(instance), cause);
}

/** The next run does not wait for what the last one left behind. */
function handOverLeftovers(pool: PoolTransition, instance: Instance): void {
  const { program, nextProgram, streak, run } = instance;
  const { settings } = program;
  // A rule about the output must have all of it.
  const canJudge = settings.rules.every(({ onOutput }) => onOutput === null) && nextProgram === null;
  const ending = run && canJudge && mayRetire(pool.state, instance, program) && endingOf(instance, pool, run, NO_TAILS);
  const verdict = ending && judge(settings, streak, ending, pool.at.random);
  if (!verdict || 'result' in verdict.next) return;
  const old = pool.change(instance);
  recordInTrial(old, run, verdict.outcome);
  const successor = retire(pool, old.state, 'leftovers', program, {
    streak: verdict.streak,
    lastCode: verdict.finalCode,
    readyAfterMs: instance.readyAfterMs,
    mustProbe: verdict.outcome === 'failed' && settings.waitFor.length > 0,
  });
  const isHurried = run.forcedAt !== null || run.generation < instance.trial.generation;
  proceed(successor, isHurried ? AT_ONCE : verdict.next);
}

/** The slots swap back: the old run keeps the name, and the replacement is retired. */
function giveUp(pool: PoolTransition, old: Transition, replacement: Transition, cause: RecycleCause): void {
  const { totals, lastRun, streakEnds } = replacement.state;
  Object.assign(old.state, { retiredFor: null, replacedAt: null, totals, lastRun, streakEnds });
  replacement.state.retiredFor = cause;
  pool.makeCurrent(old.state);
  recycle(replacement, cause);
  if (old.state.run) old.notice({ event: 'overlap.abandoned', run: old.state.run.number });
}

/** Asks each old run to end whose replacement has passed, and gives up each new release that has failed. */
export function advanceOverlaps(pool: PoolTransition): void {
  const { state } = pool;
  for (const old of allOf(state)) {
    const { retiredFor: cause, run, key } = old;
    if (cause === null && run?.hasLeftovers) handOverLeftovers(pool, old);
    const replacement =
      cause !== null && cause !== 'leftovers' && cause !== 'schedule' && isAtWork(old) && currentOf(state, key);
    if (!replacement) continue;
    const isRelease = cause === 'restart' || cause === 'restart-on' || cause === 'reload';
    // A reload may have given it a schedule, whose first run could be days away.
    const isScheduled = replacement.program.settings.schedule !== null;
    if (isScheduled || pool.hasReached(passesAt(replacement, isProven(desiredOf(state, old)))))
      recycle(pool.change(old), cause);
    else if (isRelease && isActive(state, replacement) && (replacement.trial.hasFailed || hasFailed(replacement)))
      giveUp(pool, pool.change(old), pool.change(replacement), cause);
  }
}
