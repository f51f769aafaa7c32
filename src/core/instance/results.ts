import type { Settings } from '../../config/options.ts';
import { exitCodeOf, SIGKILL } from '../../config/signals.ts';
import type { Next, Result, State, Stop } from './state.ts';
import { EXIT_OWN_FAULT } from './verdict.ts';

export function holdsOn({ hold }: Settings, result: Result): boolean {
  return hold === 'always' || hold === (result.exitCode === 0 ? 'success' : 'failure');
}

/** `next` is what would have happened without the stop. */
export function resultOfStop(settings: Settings, stop: Stop, lastCode: number | null, next: Next): Result {
  if (stop.error !== null) return { reason: 'InternalError', exitCode: EXIT_OWN_FAULT, detail: stop.error };
  if (stop.killed) return { reason: 'StopTimeout', exitCode: exitCodeOf(SIGKILL) };
  // The work had come to its own end, and the stop interrupted nothing.
  if ('result' in next) return next.result;
  const hasAnEnd = settings.restart === 'on-failure' || (settings.restart === 'always' && settings.maxRuns !== null);
  const looksFinished = lastCode === null || (lastCode === 0 && hasAnEnd);
  return { reason: 'Stopped', exitCode: settings.stopExitCode ?? (looksFinished ? exitCodeOf(stop.signal) : lastCode) };
}

/** Whether a named state directory is to remember a success: one that has just been reached, or the one that it has. */
export function successToRemember(settings: Settings, { phase, totals }: Readonly<State>): Result | 'as before' | null {
  if (!('result' in phase)) return null;
  const { result } = phase;
  if (result.exitCode === 0 && result.reason !== 'Stopped' && holdsOn(settings, result)) return result;
  // A supervisor that is stopped before it runs anything has not undone the success.
  return totals.clean + totals.failed + totals.recycled === 0 ? 'as before' : null;
}
