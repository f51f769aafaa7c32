// What happens between runs: the verdict, after-run, the delay, the next start, the hold and the finish.
import { RULE_REASON_PREFIX } from '../../config/values/rules.ts';
import { exitCodeOf, signalName } from '../../config/values/signals.ts';
import { SHORT_RUNS_ALLOWED } from './delays.ts';
import { runVariables, startHook } from './hooks.ts';
import { reasonToWait } from './instance.ts';
import { readyAfterFailure } from './readiness.ts';
import { holdsOn, resultOfStop } from './results.ts';
import { beginRun, endingOf } from './run.ts';
import {
  FRESH_STREAK,
  type Next,
  type Result,
  type Run,
  type RunRecord,
  streakWith,
  type Tails,
  withOutcome,
} from './state.ts';
import type { Transition } from './transition.ts';
import { recordInTrial } from './trial.ts';
import { type Ending, isJobTimeout, judge, type Verdict } from './verdict.ts';
import { beginWaiting, endWaiting, targetsOf } from './wait-for.ts';
import { countDaemonRuns, looksLikeDaemon } from './wrappers.ts';

export const AT_ONCE: Next = { delayMs: 0 };

function recordOf({ state, pool, settings }: Transition, run: Run, ending: Ending, verdict: Verdict): RunRecord {
  const { exit, durationMs } = ending;
  const cause = isJobTimeout(settings, ending) ? 'job-timeout' : ending.cause;
  return {
    run: run.number,
    program: pool.isPool ? state.name.program : undefined,
    instance: pool.isPool ? state.name.instance : undefined,
    outcome: verdict.outcome,
    exitCode: verdict.exitCode,
    signal: exit.signal === null ? null : signalName(exit.signal),
    startedAt: run.startedAtWall,
    durationMs: Math.round(durationMs),
    cause: cause ?? undefined,
    rule: verdict.rule && RULE_REASON_PREFIX + verdict.rule.name,
    error: exit.startError?.message,
    memoryLimit: (cause === 'oom' && exit.oom?.limit) || undefined,
  };
}

function countRun(transition: Transition, run: Run, record: RunRecord, verdict: Verdict): void {
  const { state, settings } = transition;
  const { outcome } = verdict;
  // Dying of the stop signal must not displace the failure that someone will come looking for.
  const onlyObeyed = run.cause === 'stop' && !run.killed && verdict.exitCode === exitCodeOf(run.askedWith ?? 0);
  const failureNumber = outcome === 'failed' && !onlyObeyed ? verdict.streak.failures : 0;
  state.streak = verdict.streak;
  state.streakEnds = streakWith(state.streakEnds, run.number, failureNumber);
  state.totals = withOutcome(state.totals, outcome);
  state.lastRun = record;
  recordInTrial(transition, run, outcome);
  state.lastCode = verdict.finalCode;
  // A scheduled run is not retried, and the last one says nothing about the targets at the next time.
  state.mustProbe = (outcome === 'failed' || settings.schedule !== null) && targetsOf(transition).length > 0;
  if (outcome !== 'recycled') state.readyAfterMs = outcome === 'failed' ? readyAfterFailure(settings) : null;
  transition.pool.runEnded(state, record, failureNumber);
}

/** A restart that came as the command was ending by itself still gets its run. A command's --timeout costs no backoff. */
function afterCommands({ state }: Transition, run: Run, next: Next): Next {
  const isRestarted = run.cause === null && run.generation < state.trial.generation;
  if ('delayMs' in next) return isRestarted || run.forcedAt !== null ? AT_ONCE : next;
  // Only a command is owed a run. Signals that keep coming must not keep the cap from being reached.
  if (!isRestarted || !state.isDue) return next;
  state.streak = FRESH_STREAK;
  return AT_ONCE;
}

export function concludeRun(transition: Transition, run: Run, tails: Tails, hadLeftovers: boolean): void {
  const { state, settings, at, stopSignal } = transition;
  state.run = null;
  state.streak = transition.pool.streakOf(state);
  const ending = endingOf(state, transition.pool, run, tails);
  if (!ending) return proceed(transition, AT_ONCE);
  const ruled = judge(settings, state.streak, ending, at.random);
  // A stop beats the rules.
  const isOverruled = stopSignal !== null && ruled.rule !== undefined;
  const verdict = isOverruled ? judge({ ...settings, rules: [] }, state.streak, ending, at.random) : ruled;
  const record = recordOf(transition, run, ending, verdict);
  countRun(transition, run, record, verdict);
  // An interrupted run may have left its work undone, whatever it returned.
  const planned = run.interrupted || isOverruled ? AT_ONCE : afterCommands(transition, run, verdict.next);
  const next = stopSignal === null ? planned : { result: resultOfStop(state, stopSignal, planned, run) };

  const runsAgain = !transition.isHeldBack && settings.schedule === null;
  const delayMs = 'delayMs' in next && runsAgain ? next.delayMs : null;
  transition.notice({ event: 'run.ended', record, delayMs, tails, streak: state.streakEnds });
  if (delayMs !== null && state.streak.shortRuns >= SHORT_RUNS_ALLOWED) transition.noticeOnce({ event: 'spin' });
  state.daemonRuns = countDaemonRuns(state.daemonRuns, verdict.outcome === 'clean', ending.durationMs, hadLeftovers);
  if (delayMs !== null && looksLikeDaemon(state.daemonRuns)) transition.noticeOnce({ event: 'command.daemonises' });

  if (settings.afterRun === null) return proceed(transition, next);
  state.phase = { name: 'after-run', next };
  startHook(transition, 'after-run', settings.afterRun, {
    ...runVariables(run.number, state.streak),
    RUNAGAIN_EXIT_CODE: String(verdict.exitCode),
    RUNAGAIN_OUTCOME: verdict.outcome,
  });
}

export function proceed(transition: Transition, next: Next): void {
  const { state, settings, stopSignal, block } = transition;
  transition.clearTimer('delay');
  if (state.waitingFor) endWaiting(transition);
  if (stopSignal !== null) return finish(transition, resultOfStop(state, stopSignal, next, null));
  // The result of an instance that is no longer wanted, or whose program has changed, ends nothing.
  const isMoot =
    (block === 'retired' && state.retiredFor !== 'schedule') || block === 'removed' || state.nextProgram !== null;
  if ('result' in next && !isMoot) return (holdsOn(settings, next.result) ? hold : finish)(transition, next.result);
  const delayMs = 'delayMs' in next && !isMoot && block === null ? next.delayMs : 0;
  state.phase = { name: 'waiting', until: transition.at.now + delayMs };
  if (block !== null) state.readyAfterMs ??= settings.readyAfter ?? 0;
  // A start can fail at once, again and again. Going through a timer lets other events be handled meanwhile.
  if (block === null && (delayMs > 0 || state.lastRun?.cause === 'start')) transition.setTimer('delay', delayMs);
  else startIfFree(transition);
}

/** What counted against the old program does not count against the new one. */
function adoptNextProgram(transition: Transition): void {
  const { state } = transition;
  const program = state.nextProgram;
  if (!program || state.congested) return;
  if (state.waitingFor) endWaiting(transition);
  state.program = program;
  state.nextProgram = null;
  state.streak = FRESH_STREAK;
  state.mustProbe = program.settings.waitFor.length > 0;
  if (state.mustProbe) state.readyAfterMs ??= program.settings.readyAfter ?? 0;
  transition.emit({ type: 'adopt', program });
}

export function startIfFree(transition: Transition): void {
  const { state } = transition;
  if (state.phase.name !== 'waiting') return;
  adoptNextProgram(transition);
  const reason = reasonToWait(state, transition.block);
  if (reason === 'target') beginWaiting(transition);
  if (reason !== null) return;
  state.phase = { name: 'running' };
  state.isDue = false;
  beginRun(transition);
}

function hold(transition: Transition, result: Result): void {
  transition.state.phase = { name: 'held', result };
  transition.notice({ event: 'held', result });
}

export function finish(transition: Transition, result: Result): void {
  transition.state.phase = { name: 'finished', result };
  transition.pool.finished(transition.state);
}
