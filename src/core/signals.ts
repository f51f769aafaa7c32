// What a signal from outside means.
import { SIGINT, SIGTERM } from '../config/signals.ts';
import { kill, recycle, rewritten, stopRun } from './instance/run.ts';
import { finish, leaveHold, proceed, startIfFree } from './instance/between-runs.ts';
import type { Transition } from './instance/transition.ts';

export function onSignal(transition: Transition, signal: number): void {
  const forwarded = rewritten(transition, signal);
  if (forwarded === 0) return;
  const stage = transition.state.run?.stage;
  if (transition.settings.stopOn.includes(signal)) onStop(transition, signal);
  else if (transition.settings.restartOn.includes(signal)) onRestartSignal(transition);
  else if (stage === 'starting' || stage === 'alive')
    transition.emit({ type: 'signal', signal: forwarded, wake: false });
}

/** The terminal has given the run this signal directly. */
export function onKeyPressed(transition: Transition, signal: number): void {
  const { run } = transition.state;
  if (!run || !transition.settings.stopOn.includes(signal) || rewritten(transition, signal) === 0) return;
  run.askedWith = signal;
  onStop(transition, signal);
}

export function onInternalError(transition: Transition, message: string): void {
  const { state } = transition;
  if (state.phase.name === 'finished') return;
  const isStopping = state.stop !== null;
  const stop = state.stop ?? {
    signal: SIGTERM,
    atWall: transition.at.wall,
    sawInterrupt: false,
    killed: false,
    error: null,
  };
  state.stop = { ...stop, error: stop.error ?? message };
  if (state.phase.name === 'held') proceed(transition, { result: state.phase.result });
  else if (!isStopping) carryOutStop(transition, SIGTERM);
}

function noteStop(transition: Transition, signal: number): void {
  const { state } = transition;
  if (!state.stop) transition.notice({ event: 'stopping', signal });
  const stop = state.stop ?? { signal, atWall: transition.at.wall, sawInterrupt: false, killed: false, error: null };
  state.stop = { ...stop, sawInterrupt: stop.sawInterrupt || signal === SIGINT };
}

function onStop(transition: Transition, signal: number): void {
  const isSecondInterrupt = signal === SIGINT && transition.state.stop?.sawInterrupt === true;
  noteStop(transition, signal);
  const { name } = transition.state.phase;
  if (isSecondInterrupt && (name === 'running' || name === 'after-run')) kill(transition);
  else carryOutStop(transition, signal);
}

function carryOutStop(transition: Transition, signal: number): void {
  const { phase, run } = transition.state;
  switch (phase.name) {
    case 'waiting':
      return proceed(transition, { delayMs: 0 });
    case 'running':
      return run ? stopRun(transition, run, signal) : undefined;
    case 'held':
      return finish(transition, phase.result);
    case 'new': // `begin` is on its way, and will find the stop
    case 'after-run':
    case 'finished':
      return;
  }
}

function onRestartSignal(transition: Transition): void {
  const { phase, run, stop } = transition.state;
  if (stop) return;
  switch (phase.name) {
    case 'running':
      if (run?.stage === 'clearing') run.skipsDelay = true;
      return run ? recycle(transition, run, 'restart-on') : undefined;
    case 'waiting':
      transition.clearTimer('pause');
      return startIfFree(transition);
    case 'after-run':
      if ('delayMs' in phase.next) transition.state.phase = { ...phase, next: { delayMs: 0 } };
      return;
    case 'held':
      return leaveHold(transition);
    case 'new':
    case 'finished':
      return;
  }
}
