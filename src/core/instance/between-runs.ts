// What happens between runs: after-run, the pause, the next start, the hold and the finish.
import { RULE_REASON_PREFIX } from '../../config/rules.ts';
import { exitCodeOf, signalName } from '../../config/signals.ts';
import { SHORT_RUNS_ALLOWED } from './delays.ts';
import { runVariables, startHook } from './hooks.ts';
import { holdsOn, resultOfStop } from './results.ts';
import { beginRun, endingOf } from './run.ts';
import { FRESH_STREAK, type Next, type Result, type Run, type RunRecord, type Tails, withRun } from './state.ts';
import type { Transition } from './transition.ts';
import { type Ending, judge, type Verdict } from './verdict.ts';

export function begin(transition: Transition, rememberedSuccess: Result | null): void {
  if (rememberedSuccess && holdsOn(transition.settings, rememberedSuccess))
    proceed(transition, { result: rememberedSuccess });
  else proceed(transition, { delayMs: 0 });
}

function recordOf(run: Run, { exit, cause, durationMs }: Ending, verdict: Verdict): RunRecord {
  return {
    run: run.number,
    outcome: verdict.outcome,
    exitCode: verdict.exitCode,
    signal: exit.signal === null ? null : signalName(exit.signal),
    startedAt: run.startedAtWall,
    durationMs: Math.round(durationMs),
    cause: cause ?? undefined,
    rule: verdict.rule && RULE_REASON_PREFIX + verdict.rule.name,
    error: exit.startError?.message,
  };
}

export function concludeRun(transition: Transition, run: Run, tails: Tails): void {
  const { state, settings } = transition;
  state.run = null;
  if (state.stop && run.killed && run.exit) state.stop = { ...state.stop, killed: true };
  const ending = endingOf(transition, run, tails);
  if (!ending) return proceed(transition, { delayMs: 0 });
  const ruled = judge(settings, state.streak, ending, transition.at.random);
  // A stop from outside beats the rules.
  const isOverruled = state.stop !== null && ruled.rule !== undefined;
  const verdict = isOverruled ? judge({ ...settings, rules: [] }, state.streak, ending, transition.at.random) : ruled;
  const { outcome } = verdict;
  const record = recordOf(run, ending, verdict);
  // An interrupted run may have left its work undone, whatever it returned.
  const isCutShort = run.interrupted || isOverruled || (run.skipsDelay && 'delayMs' in verdict.next);
  const next: Next = isCutShort ? { delayMs: 0 } : verdict.next;
  // Dying of the stop signal must not displace the failure that someone will come looking for.
  const onlyObeyed = run.cause === 'stop' && !run.killed && verdict.exitCode === exitCodeOf(run.askedWith ?? 0);

  state.streak = verdict.streak;
  state.totals = { ...state.totals, [outcome]: state.totals[outcome] + 1 };
  state.history = withRun(state.history, record, outcome === 'failed' && !onlyObeyed ? state.streak.failures : 0);
  state.lastCode = verdict.finalCode;
  if (outcome !== 'recycled') state.isUnproven = outcome === 'failed';

  const delayMs = 'delayMs' in next && !state.stop ? next.delayMs : null;
  transition.notice({ event: 'run.ended', record, delayMs, tails });
  if (delayMs !== null && state.streak.shortRuns >= SHORT_RUNS_ALLOWED) transition.noticeOnce({ event: 'spin' });

  if (settings.afterRun === null) return proceed(transition, next);
  state.phase = { name: 'after-run', next };
  startHook(transition, 'after-run', settings.afterRun, {
    ...runVariables(transition, run.number),
    RUNAGAIN_EXIT_CODE: String(verdict.exitCode),
    RUNAGAIN_OUTCOME: outcome,
  });
}

export function proceed(transition: Transition, next: Next): void {
  const { state, settings } = transition;
  if (state.stop) return finish(transition, resultOfStop(settings, state.stop, state.lastCode, next));
  if ('result' in next)
    return holdsOn(settings, next.result) ? hold(transition, next.result) : finish(transition, next.result);
  state.phase = { name: 'waiting' };
  // A start can fail at once, again and again. Going through a timer lets the rest of the program have its turn.
  const startFailed = state.streak.runs > 0 && state.history.recentRuns.at(-1)?.cause === 'start';
  if (next.delayMs > 0 || startFailed) transition.setTimer('pause', next.delayMs);
  else startIfFree(transition);
}

export function startIfFree(transition: Transition): void {
  const { state } = transition;
  if (state.phase.name !== 'waiting' || transition.hasTimer('pause') || state.congested) return;
  state.phase = { name: 'running' };
  beginRun(transition, state.history.runNumber + 1);
}

function hold(transition: Transition, result: Result): void {
  transition.state.phase = { name: 'held', result };
  transition.notice({ event: 'held', result });
}

export function leaveHold(transition: Transition): void {
  transition.state.streak = FRESH_STREAK;
  proceed(transition, { delayMs: 0 });
}

export function finish(transition: Transition, result: Result): void {
  transition.clearTimer('pause');
  transition.state.phase = { name: 'finished', result };
  transition.emit({ type: 'finish', result });
}
