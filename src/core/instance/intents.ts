// What the pool can ask of an instance. An instance never sees a raw signal or a control command.
import type { Program } from '../../config/plan/plan.ts';
import { AT_ONCE, finish, proceed, startIfFree } from './between-runs.ts';
import { kill, recycle, stopRun } from './end-run.ts';
import { interruptHook } from './hooks.ts';
import { isBusy, isLeftToFinish, resultOf } from './instance.ts';
import { clearRun } from './run.ts';
import { FRESH_STREAK, isLive, type RecycleCause, type Result } from './state.ts';
import type { Transition } from './transition.ts';
import { isJob } from './verdict.ts';
import { stopChecks, stopWatches } from './watches.ts';

export function begin(transition: Transition, rememberedSuccess: Result | null): void {
  proceed(transition, rememberedSuccess ? { result: rememberedSuccess } : AT_ONCE);
}

export function forward(transition: Transition, signal: number): void {
  if (isLive(transition.state.run)) transition.emit({ type: 'signal', signal, wake: false });
}

/** Nothing starts from now on, not even a check. A run that is going on is left alone until `stop`. */
export function startNoMore(transition: Transition, signal: number): void {
  const { state } = transition;
  const { phase, run } = state;
  if (state.stopSignal !== null) return;
  state.stopSignal = signal;
  switch (phase.name) {
    case 'new':
    case 'waiting':
      return proceed(transition, AT_ONCE);
    case 'held':
      return finish(transition, phase.result);
    case 'running':
      if (isLeftToFinish(state)) stopChecks(transition);
      else stopWatches(transition);
      if (run?.stage === 'preparing') interruptHook(transition);
      else if (run?.stage === 'probing') clearRun(transition, run);
      return;
    case 'after-run':
    case 'finished':
      return;
  }
}

export function stop(transition: Transition, signal: number): void {
  const { run } = transition.state;
  if (run && run.stage !== 'preparing') stopRun(transition, run, signal);
}

export function killNow(transition: Transition): void {
  if (isBusy(transition.state)) kill(transition);
}

/** Recycles the run, cuts a delay short, or starts afresh. */
export function restart(transition: Transition, cause: RecycleCause): void {
  const { state } = transition;
  const { phase, run } = state;
  state.isDue ||= cause === 'restart' && run?.stage !== 'preparing';
  switch (phase.name) {
    case 'running':
      if (run?.exit) run.skipsDelay = true;
      return recycle(transition, cause);
    case 'waiting':
      return transition.hasTimer('delay') ? proceed(transition, AT_ONCE) : startIfFree(transition);
    case 'after-run':
      if ('result' in phase.next) {
        if (cause !== 'restart') return;
        state.streak = FRESH_STREAK;
      }
      state.phase = { ...phase, next: AT_ONCE };
      return;
    case 'held':
    case 'finished':
      state.streak = FRESH_STREAK;
      return proceed(transition, AT_ONCE);
    case 'new':
      return;
  }
}

/** The next run is one of this program. */
export function changeProgram({ state }: Transition, program: Program): void {
  state.nextProgram = program === state.program ? null : program;
}

/** Gives up a backoff, a wait for a target, or the result of a program that has changed since. */
export function reconsider(transition: Transition): void {
  const { state } = transition;
  if (state.phase.name === 'waiting' || (state.nextProgram && resultOf(state))) proceed(transition, AT_ONCE);
}

/** A run that is going on is left alone, until the pool asks it to end. */
export function setPaused(transition: Transition, paused: boolean): void {
  const { state } = transition;
  state.paused = paused;
  state.isGrowth = false;
  if (paused) state.isDue = false;
  else state.provingMs ??= transition.settings.readyAfter ?? 0;
  reconsider(transition);
}

/** For an instance that is leaving: it finishes now, or else when its run has ended. */
export function finishIfIdle(transition: Transition): void {
  if (!isBusy(transition.state)) proceed(transition, AT_ONCE);
}

/** Starts a scheduled run. False if the last one is still going on, or is still waiting to start. */
export function runNow(transition: Transition): boolean {
  const { state } = transition;
  if (isBusy(state) || state.isDue) return false;
  state.isDue = true;
  startIfFree(transition);
  return true;
}

/** A new run has become ready. A job has proved its release only when it completes. */
export function trustRelease({ state, settings }: Transition): void {
  if (!isJob(settings)) state.sparedBy = null;
}
