// --overlap: the replacement starts in a slot of its own, and takes over the instance's name and counts.
import type { Program } from '../../config/plan/plan.ts';
import { AT_ONCE, proceed } from '../instance/between-runs.ts';
import { killAfter, recycle } from '../instance/end-run.ts';
import {
  causeToDrain,
  type Instance,
  isHeldBack,
  newInstance,
  resultOf,
  type Successor,
} from '../instance/instance.ts';
import { finishIfIdle } from '../instance/intents.ts';
import { trialOf } from '../instance/readiness.ts';
import { endingOf } from '../instance/run.ts';
import { FRESH_STREAK, NO_TAILS, type RecycleCause, type Run } from '../instance/state.ts';
import type { Transition } from '../instance/transition.ts';
import { judge, overridesNever } from '../instance/verdict.ts';
import { failRequests } from './requests.ts';
import { allOf } from './state.ts';
import type { PoolTransition } from './transition.ts';

/** Whether another run would follow a recycle of this one. */
export function canRunAgain({ program, streak }: Instance, cause: RecycleCause): boolean {
  const { settings, range } = program;
  const restarts = settings.restart !== 'never' || settings.schedule !== null || range !== null;
  const isAllowed = (restarts || overridesNever(settings, cause)) && streak.runs + 1 < (settings.maxRuns ?? Infinity);
  return isAllowed || cause === 'reload';
}

function mayHaveSuccessor(instance: Instance, { settings }: Program): boolean {
  const isScheduled = settings.schedule !== null || instance.program.settings.schedule !== null;
  return settings.overlap && !isScheduled && !isHeldBack(instance) && instance.replaces === null;
}

/** `program` is what the replacement would run. */
export function wantsOverlap(instance: Instance, program: Program, cause: RecycleCause): boolean {
  return mayHaveSuccessor(instance, program) && canRunAgain(instance, cause);
}

function addSuccessor(
  pool: PoolTransition,
  old: Transition,
  program: Program,
  why: Pick<Successor, 'cause' | 'timeoutMs'>,
  own: Partial<Instance>,
): Transition {
  const { slot: replaces, name, streakEnds, totals, lastRun, sparedBy } = old.state;
  const inherited = { replaces, streakEnds, totals, lastRun, sparedBy, everStarted: true };
  const successor = pool.add((slot) => ({ ...newInstance(slot, name, program), ...inherited, ...own }));
  old.state.replacedBy = { ...why, slot: successor.state.slot, replaced: pool.state.lastRunNumber };
  old.state.nextProgram = null;
  old.clearTimer('lifetime');
  pool.state.overlaps++;
  pool.isUnsettled = true;
  return successor;
}

export function startReplacement(
  pool: PoolTransition,
  instance: Instance,
  program: Program,
  why: Pick<Successor, 'cause' | 'timeoutMs'>,
): void {
  const old = pool.change(instance);
  const { streak, run, provingMs } = old.state;
  const lasted = run ? pool.at.now - run.startedAt : 0;
  const isSame = program === instance.program;
  const replacement = addSuccessor(pool, old, program, why, {
    streak: isSame
      ? { ...streak, runs: streak.runs + 1, ...(lasted >= old.settings.resetAfter && { failures: 0, counted: 0 }) }
      : FRESH_STREAK,
    lastCode: 0,
    provingMs: lasted >= (provingMs ?? 0) ? null : provingMs,
    mustProbe: !isSame && program.settings.waitFor.length > 0,
  });
  proceed(replacement, AT_ONCE);
}

/** The next run does not wait for what the last one left behind. */
export function handOverLeftovers(pool: PoolTransition, old: Transition): void {
  const { state, settings } = old;
  const { run, program } = state;
  // A rule about the output must have all of it.
  const canJudge = settings.rules.every(({ onOutput }) => onOutput === null) && state.nextProgram === null;
  const ending = run && canJudge && mayHaveSuccessor(state, program) && endingOf(old, run, NO_TAILS);
  if (!ending) return;
  const { next, streak, outcome, finalCode } = judge(settings, state.streak, ending, pool.at.random);
  if ('result' in next) return;
  const own = {
    streak,
    lastCode: finalCode,
    provingMs: state.provingMs,
    mustProbe: outcome === 'failed' && settings.waitFor.length > 0,
  };
  proceed(addSuccessor(pool, old, program, { cause: null, timeoutMs: null }, own), run.skipsDelay ? AT_ONCE : next);
}

/** For a recycle that waits for no turn. `asksAtOnce` does not wait for the replacement to be ready either. */
export function recycleNow(pool: PoolTransition, instance: Instance, cause: RecycleCause, asksAtOnce: boolean): void {
  if (instance.replacedBy && !asksAtOnce) return;
  const program = instance.nextProgram ?? instance.program;
  const overlaps = wantsOverlap(instance, program, cause);
  if (overlaps) startReplacement(pool, instance, program, { cause, timeoutMs: null });
  if (!overlaps || asksAtOnce) recycle(pool.change(instance), cause);
}

/** Later commands may have counted on its next run, which will not come. A recycle takes a turn of its own instead. */
function forgetReplacement(pool: PoolTransition, replacement: Instance): void {
  const { state } = pool;
  const { key } = replacement;
  const anew = { since: null, tookTurn: false, replaced: state.lastRunNumber };
  state.recycles = state.recycles.map((each) => (each.key === key ? { ...each, ...anew } : each));
  const waiting = state.waits.flatMap((wait) => (wait.key === key && wait.until === 'ready' ? wait.requests : []));
  failRequests(pool, waiting, { message: `${key} failed before it was ready`, culprit: replacement });
}

/** The halves swap places: the old run stays, and the replacement leaves. */
function giveUp(pool: PoolTransition, old: Transition, run: Run, replacement: Transition, cause: RecycleCause): void {
  const { slot, totals, lastRun, streakEnds, sparedBy } = replacement.state;
  Object.assign(old.state, { replacedBy: null, replaces: slot, totals, lastRun, streakEnds, sparedBy });
  replacement.state.replaces = null;
  replacement.state.replacedBy = {
    slot: old.state.slot,
    cause: null,
    replaced: pool.state.lastRunNumber,
    timeoutMs: null,
  };
  recycle(replacement, cause);
  finishIfIdle(replacement);
  forgetReplacement(pool, replacement.state);
  old.notice({ event: 'overlap.abandoned', run: run.number });
  const { maxLifetime } = old.settings;
  if (maxLifetime !== null) old.setTimer('lifetime', Math.max(0, Math.ceil(run.startedAt + maxLifetime - pool.at.now)));
  pool.isUnsettled = true;
}

/** Asks each old run to end whose replacement is ready. Returns when the next replacement will be. */
export function judgeOverlaps(pool: PoolTransition): number {
  let soonest = Infinity;
  for (const old of allOf(pool.state)) {
    const { replacedBy, run } = old;
    const replacement = replacedBy && pool.state.instances[replacedBy.slot];
    const cause = replacedBy?.cause;
    if (!replacement || !cause || run?.stage !== 'alive' || run.cause !== null) continue;
    const { verdict, passesAt } = trialOf(replacement, replacedBy.replaced, pool.at.now);
    const isRelease = cause === 'restart' || cause === 'restart-on' || cause === 'reload';
    const hasFailed = verdict === 'failed' || (resultOf(replacement)?.exitCode ?? 0) !== 0;
    if (verdict === 'passed') {
      recycle(pool.change(old), cause);
      killAfter(pool.change(old), replacedBy.timeoutMs);
    } else if (hasFailed && isRelease && !causeToDrain(replacement)) {
      giveUp(pool, pool.change(old), run, pool.change(replacement), cause);
    } else soonest = Math.min(soonest, passesAt);
  }
  return soonest;
}
