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
import { Transition } from './instance/transition.ts';
import { countHealthCheck, requestSample, startHealthCheck, takeSample } from './instance/watches.ts';

export interface Stepped {
  readonly state: Readonly<State>;
  readonly effects: readonly Effect[];
}

export function step(settings: Settings, state: Readonly<State>, event: Event, at: Moment): Stepped {
  const transition = new Transition(settings, state, at);
  handle(transition, event);
  return transition;
}

function handle(transition: Transition, event: Event): void {
  const { state } = transition;
  const run = 'run' in event && state.run?.number === event.run ? state.run : null;
  switch (event.type) {
    case 'begin':
      return state.phase.name === 'new' ? begin(transition, event.rememberedSuccess) : undefined;
    case 'signal':
      return onSignal(transition, event.signal);
    case 'keyPressed':
      return onKeyPressed(transition, event.signal);
    case 'internalError':
      return onInternalError(transition, event.message);
    case 'timer':
      return state.timers[event.name] === event.id ? onTimer(transition, event.name) : undefined;
    case 'started':
      return run?.stage === 'starting' ? onStarted(transition, run) : undefined;
    case 'exited':
      return run?.stage === 'starting' || run?.stage === 'alive' ? onExited(transition, run, event.exit) : undefined;
    case 'sampled':
      return run && isWatched(run) ? onSampled(transition, run, event.sample) : undefined;
    case 'cleared':
      return onCleared(transition, event.tails, event.congested);
    case 'uncongested':
      state.congested = false;
      return startIfFree(transition);
    case 'hookEnded': {
      const end = endHook(transition, event.id, event.exitCode, event.error);
      return end && onHookEnded(transition, end);
    }
  }
}

function onTimer(transition: Transition, name: TimerName): void {
  const { run } = transition.state;
  transition.clearTimer(name);
  if (name === 'pause') startIfFree(transition);
  else if (name === 'hook') killHook(transition, 'timeout');
  else if (name === 'kill') kill(transition);
  else if (!run) return;
  else if (name === 'lifetime') recycle(transition, run, 'max-lifetime');
  else if (name === 'sample') requestSample(transition, run);
  else if (name === 'health') startHealthCheck(transition, run);
  else transition.notice({ event: 'recycle.slow', run: run.number });
}

function onSampled(transition: Transition, run: Run, sample: Sample): void {
  const fired = takeSample(transition, run, sample);
  if (fired === 'max-memory') recycle(transition, run, fired);
  else if (fired) failAsHung(transition, run, fired);
}

function onHookEnded(transition: Transition, end: HookEnd): void {
  const { run } = transition.state;
  if (!run) clearAfterHook(transition, end);
  else if (end.name === 'before-run') onPrepared(transition, run, end);
  else if (countHealthCheck(transition, run, end.exitCode === 0)) failAsHung(transition, run, 'health-cmd');
}

function onCleared(transition: Transition, tails: Tails, congested: boolean): void {
  const { run, phase, hook } = transition.state;
  const afterHook = phase.name === 'after-run' && !hook;
  if (run?.stage !== 'clearing' && !afterHook) return;
  transition.state.congested = congested;
  if (congested && !transition.state.stop) transition.noticeOnce({ event: 'output.congested' });
  transition.clearTimer('kill');
  transition.clearTimer('slow-recycle');
  if (run) concludeRun(transition, run, tails);
  else if (afterHook) proceed(transition, phase.next);
}
