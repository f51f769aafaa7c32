// What becomes of the processes that a run leaves behind.
//
// Each is either asked to end, or spared. The run is over once they have gone, or once they may linger. From then on
// they are no concern of the instance's, and pool/lingering.ts sees them out.
import { SIGKILL, SIGTERM } from '../../config/values/signals.ts';
import type { Terms } from '../protocol.ts';
import { setKillDeadline, UNATTENDED_KILL_MS } from './end-run.ts';
import { isLeftToFinish } from './instance.ts';
import { isRecycle, type Run } from './state.ts';
import type { Transition } from './transition.ts';
import { isCleanCode } from './verdict.ts';

/** Leftovers that are still there after this long are at work, and not merely on their way out. */
export const LEFTOVERS_GRACE_MS = 100;
const NEXT_RUN_WAITS_MS = 30_000;

/** All are asked to end, and awaited. */
export const AWAITED: Terms = {
  spares: 'none',
  sparedLingerAfterMs: null,
  askedLingerAfterMs: null,
  killIgnoringAfterMs: null,
  killAfterMs: null,
};

function termsOfSparing({ state, settings, stopSignal }: Transition, { cause, killed }: Run): Terms | null {
  if (settings.leftovers === 'daemons') {
    const endsAsGroup = settings.signalGroup || state.program.section?.killsAsGroup === true;
    return { ...AWAITED, spares: endsAsGroup ? 'outside-group' : 'all', sparedLingerAfterMs: 0 };
  }
  if (settings.schedule === null || killed || (cause !== null && cause !== 'oom')) return null;
  if (stopSignal === null) return { ...AWAITED, spares: 'all', sparedLingerAfterMs: LEFTOVERS_GRACE_MS };
  // They share the deadline that the stop has given their run.
  return isLeftToFinish(state) ? { ...AWAITED, spares: 'all' } : null;
}

function termsOfDraining({ state, settings, pool }: Transition, mayLinger: boolean): Terms {
  const { leftovers, stopTimeout } = settings;
  const waitMs = leftovers === 'draining' ? LEFTOVERS_GRACE_MS : NEXT_RUN_WAITS_MS;
  return {
    ...AWAITED,
    askedLingerAfterMs: mayLinger && pool.hasRoomToLinger(state) ? waitMs : null,
    killIgnoringAfterMs: stopTimeout === null ? UNATTENDED_KILL_MS : null,
    killAfterMs: stopTimeout,
  };
}

function clear(transition: Transition, atOnce: boolean, terms: Terms): void {
  const { keepLeftovers, stopSignal } = transition.settings;
  transition.emit({ type: 'clear', signal: keepLeftovers ? null : atOnce ? SIGKILL : (stopSignal ?? SIGTERM), terms });
}

export function clearAfterHook(transition: Transition, wasCutShort: boolean): void {
  clear(transition, wasCutShort, AWAITED);
  setKillDeadline(transition, UNATTENDED_KILL_MS);
}

export function clearAfterRun(transition: Transition, run: Run): void {
  const { settings, stopSignal } = transition;
  const { exit, cause } = run;
  if (exit === null || cause === 'before-run' || cause === 'start')
    return clearAfterHook(transition, run.killsLeftovers);
  const sparing = termsOfSparing(transition, run);
  // Whoever has asked for any other recycle is promised that the old run's work has ended.
  const isRoutine = cause === 'max-lifetime' || (cause === null && isCleanCode(settings, exit.exitCode));
  const isDraining = !sparing && stopSignal === null && (isRoutine || isRecycle(cause));
  if (isDraining && cause === 'backlog') return clear(transition, false, AWAITED);
  clear(transition, false, sparing ?? (isDraining ? termsOfDraining(transition, isRoutine) : AWAITED));
  setKillDeadline(transition, isDraining || stopSignal !== null ? null : UNATTENDED_KILL_MS);
}
