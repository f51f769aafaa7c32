// What the pool can ask of an instance. An instance never sees a raw signal or a control command.
import type { Program } from '../../config/plan/plan.ts';
import { AT_ONCE, finish, proceed, startIfFree } from './between-runs.ts';
import { endQuiet, kill, recycle, stopRun } from './end-run.ts';
import { interruptHook } from './hooks.ts';
import { hasProcesses, isLeftToFinish, resultOf } from './instance.ts';
import { clearRun } from './run.ts';
import { FRESH_STREAK, isLive, type RecycleCause, type Result } from './state.ts';
import type { Transition } from './transition.ts';
import { beginTrial } from './trial.ts';
import { stopChecks, stopWatches } from './watches.ts';

export function begin(transition: Transition, rememberedSuccess: Result | null): void {
  proceed(transition, rememberedSuccess ? { result: rememberedSuccess } : AT_ONCE);
}

export function forward(transition: Transition, signal: number): void {
  if (isLive(transition.state.run)) transition.emit({ type: 'signal', signal, wake: false });
}

/** A stop has begun, so nothing starts from now on, not even a check. A live run is left alone until `stop`. */
export function startNoMore(transition: Transition): void {
  const { state } = transition;
  const { phase, run } = state;
  switch (phase.name) {
    case 'new':
    case 'waiting':
      return proceed(transition, AT_ONCE);
    case 'held':
      return finish(transition, phase.result);
    case 'running':
      endQuiet(transition);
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
  if (hasProcesses(transition.state)) kill(transition);
}

/** Recycles the run, cuts a delay short, or starts afresh. */
export function restart(transition: Transition, cause: RecycleCause): void {
  const { state } = transition;
  const { phase, run } = state;
  state.isDue ||= cause === 'restart' && run?.stage !== 'preparing';
  switch (phase.name) {
    case 'running':
      return recycle(transition, cause);
    case 'waiting':
      return transition.hasTimer('delay') ? proceed(transition, AT_ONCE) : startIfFree(transition);
    case 'after-run':
      if ('result' in phase.next && !state.isDue) return;
      if ('result' in phase.next) state.streak = FRESH_STREAK;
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

/** Its next run is one of this program, and must show anew that it works. */
export function renew(transition: Transition, program: Program, generation: number): void {
  const { state } = transition;
  state.nextProgram = program === state.program ? null : program;
  state.isOnProbation = true;
  beginTrial(transition, generation);
}

/** Gives up a backoff, a wait for a target, or the result of a program that has changed since. */
export function reconsider(transition: Transition): void {
  const { state } = transition;
  if (state.phase.name === 'waiting' || (state.nextProgram && resultOf(state))) proceed(transition, AT_ONCE);
}

/** Starts a scheduled run. False if the last one is still going on, or is still waiting to start. */
export function runNow(transition: Transition): boolean {
  const { state } = transition;
  if (hasProcesses(state) || state.isDue) return false;
  state.isDue = true;
  startIfFree(transition);
  return true;
}
