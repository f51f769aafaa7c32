// What a signal from outside means.
import { SIGINT, SIGTERM } from '../config/signals.ts';
import { kill, recycle, rewritten, stopRun } from './instance/run.ts';
import { finish, leaveHold, proceed, startIfFree } from './instance/between-runs.ts';
import type { Turn } from './instance/transition.ts';

export function onSignal(turn: Turn, signal: number): void {
  const forwarded = rewritten(turn, signal);
  if (forwarded === 0) return;
  const stage = turn.state.run?.stage;
  if (turn.settings.stopOn.includes(signal)) onStop(turn, signal);
  else if (turn.settings.restartOn.includes(signal)) onRestartSignal(turn);
  else if (stage === 'starting' || stage === 'alive') turn.emit({ type: 'signal', signal: forwarded, wake: false });
}

/** The terminal has given the run this signal directly. */
export function onKeyPressed(turn: Turn, signal: number): void {
  const { run } = turn.state;
  if (!run || !turn.settings.stopOn.includes(signal) || rewritten(turn, signal) === 0) return;
  run.askedWith = signal;
  onStop(turn, signal);
}

export function onInternalError(turn: Turn, message: string): void {
  const { state } = turn;
  if (state.phase.name === 'finished') return;
  const isStopping = state.stop !== null;
  const stop = state.stop ?? { signal: SIGTERM, atWall: turn.at.wall, sawInterrupt: false, killed: false, error: null };
  state.stop = { ...stop, error: stop.error ?? message };
  if (state.phase.name === 'held') proceed(turn, { result: state.phase.result });
  else if (!isStopping) carryOutStop(turn, SIGTERM);
}

function noteStop(turn: Turn, signal: number): void {
  const { state } = turn;
  if (!state.stop) turn.notice({ event: 'stopping', signal });
  const stop = state.stop ?? { signal, atWall: turn.at.wall, sawInterrupt: false, killed: false, error: null };
  state.stop = { ...stop, sawInterrupt: stop.sawInterrupt || signal === SIGINT };
}

function onStop(turn: Turn, signal: number): void {
  const isSecondInterrupt = signal === SIGINT && turn.state.stop?.sawInterrupt === true;
  noteStop(turn, signal);
  const { name } = turn.state.phase;
  if (isSecondInterrupt && (name === 'running' || name === 'after-run')) kill(turn);
  else carryOutStop(turn, signal);
}

function carryOutStop(turn: Turn, signal: number): void {
  const { phase, run } = turn.state;
  switch (phase.name) {
    case 'waiting':
      return proceed(turn, { delayMs: 0 });
    case 'running':
      return run ? stopRun(turn, run, signal) : undefined;
    case 'held':
      return finish(turn, phase.result);
    case 'new': // `begin` is on its way, and will find the stop
    case 'after-run':
    case 'finished':
      return;
  }
}

function onRestartSignal(turn: Turn): void {
  const { phase, run, stop } = turn.state;
  if (stop) return;
  switch (phase.name) {
    case 'running':
      if (run?.stage === 'clearing') run.hurried = true;
      return run ? recycle(turn, run, 'restart-on') : undefined;
    case 'waiting':
      turn.clearTimer('pause');
      return startIfFree(turn);
    case 'after-run':
      if ('delayMs' in phase.next) turn.state.phase = { ...phase, next: { delayMs: 0 } };
      return;
    case 'held':
      return leaveHold(turn);
    case 'new':
    case 'finished':
      return;
  }
}
