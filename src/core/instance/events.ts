// Gives each of an instance's events to the code that it concerns. Stale ones go no further.
import { printDuration } from '../../config/values/quantities.ts';
import type { InstanceEvent } from '../protocol.ts';
import { AT_ONCE, concludeRun, proceed, startIfFree } from './between-runs.ts';
import { endQuiet, failAsHung, kill, onInspected } from './end-run.ts';
import { endHook, type HookEnd, onHookTimer } from './hooks.ts';
import { clearAfterHook } from './leftovers.ts';
import { clearRun, isWatched, onExited, onPrepared, onStarted } from './run.ts';
import { isLive, type TimerName } from './state.ts';
import type { Transition } from './transition.ts';
import { EXIT_TIMED_OUT } from './verdict.ts';
import { onTargetsProbed, probe, targetsOf } from './wait-for.ts';
import { countHealthCheck, countReadyCheck, startHealthCheck, startReadyCheck, takeSample } from './watches.ts';

export function handleEvent(transition: Transition, event: InstanceEvent): void {
  const { state } = transition;
  const run = 'run' in event && state.run?.number === event.run ? state.run : null;
  switch (event.type) {
    case 'timer':
      return state.timers[event.name] === event.id ? onTimer(transition, event.name) : undefined;
    case 'started':
      return run?.stage === 'starting' ? onStarted(transition, run) : undefined;
    case 'exited':
      return isLive(run) ? onExited(transition, run, event.exit) : undefined;
    case 'sampled': {
      const fired = run && isWatched(transition, run) && !run.killed && takeSample(transition, run, event.sample);
      return fired ? failAsHung(transition, run, fired) : undefined;
    }
    case 'quietFailed':
      return run ? endQuiet(transition) : undefined;
    case 'inspected':
      return run ? onInspected(transition, run, event.question, event.processes) : undefined;
    case 'probed':
      return state.probe === event.id ? onProbed(transition, event.down) : undefined;
    case 'cleared':
      return onCleared(transition, event);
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
  switch (name) {
    case 'delay':
      return startIfFree(transition);
    case 'hook':
      return onHookTimer(transition);
    case 'kill':
      return kill(transition);
    case 'probe':
      return probe(transition);
    case 'wait-timeout':
      return giveUpWaiting(transition);
    case 'sample':
      return run ? transition.emit({ type: 'sample', run: run.number }) : undefined;
    case 'health':
      return run ? startHealthCheck(transition, run) : undefined;
    case 'slow-recycle':
      return run ? transition.notice({ event: 'recycle.slow', run: run.number }) : undefined;
    case 'ready':
      return run ? startReadyCheck(transition, run) : undefined;
    case 'ready-timeout':
      return run ? failAsHung(transition, run, 'ready-timeout') : undefined;
    case 'leftovers':
      if (run) run.hasLeftovers = true;
      return;
    case 'lifetime': // the pool decides when it is replaced
      if (run) run.isExpired = true;
      return;
  }
}

function giveUpWaiting(transition: Transition): void {
  const { state, settings } = transition;
  if (settings.schedule !== null) {
    state.isDue = false;
    transition.notice({ event: 'schedule.skipped', program: state.name.program, count: 1, why: 'waiting' });
    return proceed(transition, AT_ONCE);
  }
  const down = state.waitingFor?.length ? state.waitingFor : targetsOf(transition).map(({ name }) => name);
  const detail = `${down.join(', ')} did not come up within --wait-timeout ${printDuration(settings.waitTimeout ?? 0)}`;
  proceed(transition, { result: { reason: 'WaitTimeout', exitCode: EXIT_TIMED_OUT, detail } });
}

function onProbed(transition: Transition, down: readonly string[]): void {
  const { run } = transition.state;
  if (run) {
    run.duringOutage = down.length > 0;
    return clearRun(transition, run);
  }
  onTargetsProbed(transition, down);
  startIfFree(transition);
}

function onHookEnded(transition: Transition, end: HookEnd): void {
  const { run } = transition.state;
  if (!run) clearAfterHook(transition, end.cutShort);
  else if (end.name === 'before-run') onPrepared(transition, run, end);
  else if (end.name === 'ready-cmd') countReadyCheck(transition, run, end.exitCode === 0);
  else if (countHealthCheck(transition, run, end.exitCode === 0)) failAsHung(transition, run, 'health-cmd');
}

function onCleared(transition: Transition, event: InstanceEvent & { readonly type: 'cleared' }): void {
  const { state } = transition;
  const { run, phase, hook } = state;
  const afterHook = phase.name === 'after-run' && !hook;
  if (run?.stage !== 'clearing' && !afterHook) return;
  state.congested = event.congested;
  if (event.congested && transition.stopSignal === null) transition.noticeOnce({ event: 'output.congested' });
  transition.clearTimer('kill');
  transition.clearTimer('slow-recycle');
  transition.clearTimer('leftovers');
  if (run) concludeRun(transition, run, event.tails, event.hadLeftovers);
  else if (afterHook) proceed(transition, phase.next);
}
