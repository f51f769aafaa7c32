// At most one hook or health check runs at a time.
import { SIGKILL, SIGTERM } from '../../config/signals.ts';
import type { Variables } from '../protocol.ts';
import type { HookName } from './state.ts';
import type { Turn } from './transition.ts';
import { EXIT_TIMED_OUT } from './verdict.ts';

const INTERRUPT_GRACE_MS = 2000;

export interface HookEnd {
  readonly name: HookName;
  readonly exitCode: number;
  readonly error: string | undefined;
  readonly cutShort: boolean;
}

export function runVariables(turn: Turn, run: number): Variables {
  return { RUNAGAIN_RUN: String(run), RUNAGAIN_FAILURES: String(turn.state.streak.failures) };
}

export function startHook(turn: Turn, name: HookName, command: string, variables: Variables): void {
  const id = turn.newId();
  turn.state.hook = { id, name, ending: null };
  turn.emit({ type: 'startHook', id, command, variables });
  turn.setTimer('hook', turn.settings.hookTimeout);
}

export function interruptHook(turn: Turn): void {
  const { hook } = turn.state;
  if (!hook || hook.ending) return;
  turn.state.hook = { ...hook, ending: 'interrupt' };
  turn.emit({ type: 'signalHook', id: hook.id, signal: SIGTERM });
  turn.setTimer('hook', Math.min(INTERRUPT_GRACE_MS, turn.settings.stopTimeout ?? Infinity));
}

export function killHook(turn: Turn, why: 'timeout' | 'interrupt'): void {
  const { hook } = turn.state;
  if (!hook) return;
  turn.state.hook = { ...hook, ending: hook.ending ?? why };
  turn.emit({ type: 'signalHook', id: hook.id, signal: SIGKILL });
  turn.clearTimer('hook');
}

/** Kills a health check whose answer no longer matters. */
export function abandonHook(turn: Turn): void {
  killHook(turn, 'interrupt');
  turn.state.hook = null;
}

/** Undefined for a hook that was abandoned. */
export function endHook(turn: Turn, id: number, exitCode: number, error: string | undefined): HookEnd | undefined {
  const { hook } = turn.state;
  if (hook?.id !== id) return undefined;
  turn.state.hook = null;
  turn.clearTimer('hook');
  const end: HookEnd =
    hook.ending === 'timeout'
      ? { name: hook.name, exitCode: EXIT_TIMED_OUT, error: 'it ran past --hook-timeout', cutShort: true }
      : { name: hook.name, exitCode, error, cutShort: hook.ending !== null };
  // A failing before-run is reported as the run's end.
  if (end.exitCode !== 0 && hook.ending !== 'interrupt' && hook.name !== 'before-run') {
    turn.notice({ event: 'hook.failed', hook: hook.name, exitCode: end.exitCode, error: end.error });
  }
  return end;
}
