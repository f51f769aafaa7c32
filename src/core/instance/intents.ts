// What the pool can ask of an instance. An instance never sees a raw signal or a control command.
import { AT_ONCE, finish, proceed } from './between-runs.ts';
import { kill, recycle, stopRun } from './end-run.ts';
import { interruptHook } from './hooks.ts';
import { holdsOn } from './results.ts';
import { clearRun } from './run.ts';
import { FRESH_STREAK, isLive, type RecycleCause, type Result } from './state.ts';
import type { Transition } from './transition.ts';

export function begin(transition: Transition, rememberedSuccess: Result | null): void {
  const isDone = rememberedSuccess && holdsOn(transition.settings, rememberedSuccess);
  proceed(transition, isDone ? { result: rememberedSuccess } : AT_ONCE);
}

export function forward(transition: Transition, signal: number): void {
  if (isLive(transition.state.run)) transition.emit({ type: 'signal', signal, wake: false });
}

/** Nothing starts from now on. A run that is going on is left alone until `stop`. */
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
  const { name } = transition.state.phase;
  if (name === 'running' || name === 'after-run') kill(transition);
}

/** Recycles the run, cuts a delay short, or starts afresh. */
export function restart(transition: Transition, cause: RecycleCause): void {
  const { state } = transition;
  const { phase, run } = state;
  switch (phase.name) {
    case 'running':
      if (run?.exit) run.skipsDelay = true;
      return recycle(transition, cause);
    case 'waiting':
      return transition.hasTimer('delay') ? proceed(transition, AT_ONCE) : undefined;
    case 'after-run':
      if ('delayMs' in phase.next) state.phase = { ...phase, next: AT_ONCE };
      return;
    case 'held':
    case 'finished':
      state.streak = FRESH_STREAK;
      return proceed(transition, AT_ONCE);
    case 'new':
      return;
  }
}

export function pause(transition: Transition): void {
  transition.state.paused = true;
  if (transition.state.phase.name === 'waiting') proceed(transition, AT_ONCE);
  else recycle(transition, 'pause');
}

export function resume(transition: Transition): void {
  const { state } = transition;
  if (!state.paused) return;
  state.paused = false;
  if (state.phase.name === 'waiting') proceed(transition, AT_ONCE);
}

/** Drains the run, and finishes. */
export function leave(transition: Transition, cause: RecycleCause): void {
  const { state } = transition;
  state.leavingFor ??= cause;
  if (state.phase.name === 'running' || state.phase.name === 'after-run') recycle(transition, cause);
  else proceed(transition, AT_ONCE);
}
