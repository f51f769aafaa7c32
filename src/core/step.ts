// The way into the core: every event comes through here, and stale ones go no further.
import type { Settings } from '../config/options.ts';
import { endHook, type HookEnd, killHook } from './instance/hooks.ts';
import type { Effect, Event, Moment, Sample } from './protocol.ts';
import {
  clearAfterHook,
  failAsHung,
  isWatched,
  kill,
  onExited,
  onPrepared,
  onStarted,
  recycle,
} from './instance/run.ts';
import { onInternalError, onKeyPressed, onSignal } from './signals.ts';
import type { Run, State, Tails, TimerName } from './instance/state.ts';
import { begin, concludeRun, proceed, startIfFree } from './instance/between-runs.ts';
import { Turn } from './instance/transition.ts';
import { countHealthCheck, requestSample, startHealthCheck, takeSample } from './instance/watches.ts';

export interface Stepped {
  readonly state: Readonly<State>;
  readonly effects: readonly Effect[];
}

export function step(settings: Settings, state: Readonly<State>, event: Event, at: Moment): Stepped {
  const turn = new Turn(settings, state, at);
  handle(turn, event);
  return turn;
}

function handle(turn: Turn, event: Event): void {
  const { state } = turn;
  const run = 'run' in event && state.run?.number === event.run ? state.run : null;
  switch (event.type) {
    case 'begin':
      return state.phase.name === 'new' ? begin(turn, event.rememberedSuccess) : undefined;
    case 'signal':
      return onSignal(turn, event.signal);
    case 'keyPressed':
      return onKeyPressed(turn, event.signal);
    case 'internalError':
      return onInternalError(turn, event.message);
    case 'timer':
      return state.timers[event.name] === event.id ? onTimer(turn, event.name) : undefined;
    case 'started':
      return run?.stage === 'starting' ? onStarted(turn, run) : undefined;
    case 'exited':
      return run?.stage === 'starting' || run?.stage === 'alive' ? onExited(turn, run, event.exit) : undefined;
    case 'sampled':
      return run && isWatched(run) ? onSampled(turn, run, event.sample) : undefined;
    case 'cleared':
      return onCleared(turn, event.tails, event.congested);
    case 'uncongested':
      state.congested = false;
      return startIfFree(turn);
    case 'hookEnded': {
      const end = endHook(turn, event.id, event.exitCode, event.error);
      return end && onHookEnded(turn, end);
    }
  }
}

function onTimer(turn: Turn, name: TimerName): void {
  const { run } = turn.state;
  turn.clearTimer(name);
  if (name === 'pause') startIfFree(turn);
  else if (name === 'hook') killHook(turn, 'timeout');
  else if (name === 'kill') kill(turn);
  else if (!run) return;
  else if (name === 'lifetime') recycle(turn, run, 'max-lifetime');
  else if (name === 'sample') requestSample(turn, run);
  else if (name === 'health') startHealthCheck(turn, run);
  else turn.notice({ event: 'recycle.slow', run: run.number });
}

function onSampled(turn: Turn, run: Run, sample: Sample): void {
  const fired = takeSample(turn, run, sample);
  if (fired === 'max-memory') recycle(turn, run, fired);
  else if (fired) failAsHung(turn, run, fired);
}

function onHookEnded(turn: Turn, end: HookEnd): void {
  const { run } = turn.state;
  if (!run) clearAfterHook(turn, end);
  else if (end.name === 'before-run') onPrepared(turn, run, end);
  else if (countHealthCheck(turn, run, end.exitCode === 0)) failAsHung(turn, run, 'health-cmd');
}

function onCleared(turn: Turn, tails: Tails, congested: boolean): void {
  const { run, phase, hook } = turn.state;
  const afterHook = phase.name === 'after-run' && !hook;
  if (run?.stage !== 'clearing' && !afterHook) return;
  turn.state.congested = congested;
  if (congested && !turn.state.stop) turn.noticeOnce({ event: 'output.congested' });
  turn.clearTimer('kill');
  turn.clearTimer('slow-recycle');
  if (run) concludeRun(turn, run, tails);
  else if (afterHook) proceed(turn, phase.next);
}
