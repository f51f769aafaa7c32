// At most one hook or health check runs at a time.
import type { Settings } from '../../config/options/options.ts';
import { exitCodeOf, SIGKILL, SIGTERM } from '../../config/values/signals.ts';
import type { Variables } from '../protocol.ts';
import type { HookName, Streak } from './state.ts';
import type { Transition } from './transition.ts';
import { EXIT_TIMED_OUT } from './verdict.ts';

const INTERRUPT_GRACE_MS = 2000;

export interface HookEnd {
  readonly name: HookName;
  readonly exitCode: number;
  readonly error: string | undefined;
  readonly cutShort: boolean;
}

export const HOOK_KEYS = ['beforeRun', 'afterRun', 'healthCmd', 'readyCmd'] as const;

export function hasHooks(settings: Settings): boolean {
  return HOOK_KEYS.some((key) => settings[key] !== null);
}

export function runVariables(run: number, { failures }: Streak): Variables {
  return { RUNAGAIN_RUN: String(run), RUNAGAIN_FAILURES: String(failures) };
}

/** The timeout is counted in slices, so that time during which the container was paused can be left out. */
function sliceMs({ settings }: Transition): number {
  return Math.min(1000, Math.max(10, settings.hookTimeout / 10));
}

export function startHook(transition: Transition, name: HookName, command: string, variables: Variables): void {
  const id = transition.pool.newId();
  const leftMs = transition.settings.hookTimeout;
  transition.state.hook = { id, name, ending: null, leftMs, clockedAt: transition.at.now };
  transition.emit({ type: 'startHook', id, command, variables });
  transition.setTimer('hook', Math.min(leftMs, sliceMs(transition)));
}

export function onHookTimer(transition: Transition): void {
  const { hook } = transition.state;
  if (!hook) return;
  const { now } = transition.at;
  const slice = sliceMs(transition);
  const elapsed = now - hook.clockedAt;
  const leftMs = hook.leftMs - (elapsed > 2 * slice ? slice / 2 : elapsed);
  if (hook.ending || leftMs <= 0) return killHook(transition, 'timeout');
  transition.state.hook = { ...hook, leftMs, clockedAt: now };
  transition.setTimer('hook', Math.ceil(Math.min(leftMs, slice)));
}

export function interruptHook(transition: Transition): void {
  const { hook } = transition.state;
  if (!hook || hook.ending) return;
  transition.state.hook = { ...hook, ending: 'interrupt' };
  transition.emit({ type: 'signalHook', id: hook.id, signal: SIGTERM });
  transition.setTimer('hook', Math.min(INTERRUPT_GRACE_MS, transition.settings.stopTimeout ?? Infinity));
}

export function killHook(transition: Transition, why: 'timeout' | 'interrupt'): void {
  const { hook } = transition.state;
  if (!hook) return;
  transition.state.hook = { ...hook, ending: hook.ending ?? why };
  transition.emit({ type: 'signalHook', id: hook.id, signal: SIGKILL });
  transition.clearTimer('hook');
}

/** Kills a check of health or readiness, if one is going on, since its answer no longer matters. */
export function abandonCheck(transition: Transition): void {
  const name = transition.state.hook?.name;
  if (name !== 'health-cmd' && name !== 'ready-cmd') return;
  killHook(transition, 'interrupt');
  transition.state.hook = null;
}

/** Undefined for a hook that was abandoned. */
export function endHook(
  transition: Transition,
  id: number,
  exitCode: number,
  error: string | undefined,
): HookEnd | undefined {
  const { hook } = transition.state;
  if (hook?.id !== id) return undefined;
  transition.state.hook = null;
  transition.clearTimer('hook');
  // It may have finished just before our SIGKILL.
  const end: HookEnd =
    hook.ending === 'timeout' && exitCode === exitCodeOf(SIGKILL)
      ? { name: hook.name, exitCode: EXIT_TIMED_OUT, error: 'it ran past --hook-timeout', cutShort: true }
      : { name: hook.name, exitCode, error, cutShort: hook.ending !== null };
  // A failing before-run is reported as the run's end, and a ready-cmd is meant to fail at first.
  const isExpected = hook.name === 'before-run' || (hook.name === 'ready-cmd' && end.error === undefined);
  if (end.exitCode !== 0 && hook.ending !== 'interrupt' && !isExpected) {
    transition.notice({ event: 'hook.failed', hook: hook.name, exitCode: end.exitCode, error: end.error });
  }
  return end;
}
