// Holds the next run back until what it depends on is up.
import type { WaitTarget } from '../../config/values/wait-target.ts';
import type { Transition } from './transition.ts';

// Nothing tells us when a server comes back.
const PROBE_EVERY_MS = 500;

/** Those of --wait-for, and its program's Redis once that has been seen up. */
export function targetsOf({ settings, pool, state }: Transition): readonly WaitTarget[] {
  const redis = pool.knownRedisOf(state);
  return redis ? [...settings.waitFor, redis] : settings.waitFor;
}

export function probe(transition: Transition): void {
  const id = transition.pool.newId();
  transition.state.probe = id;
  transition.emit({ type: 'probe', id, targets: targetsOf(transition) });
}

export function beginWaiting(transition: Transition): void {
  const { state, settings } = transition;
  if (state.waitingFor) return;
  state.waitingFor = [];
  probe(transition);
  if (settings.waitTimeout !== null) transition.setTimer('wait-timeout', settings.waitTimeout);
}

export function endWaiting(transition: Transition): void {
  transition.state.waitingFor = transition.state.probe = null;
  transition.clearTimer('probe');
  transition.clearTimer('wait-timeout');
}

export function onTargetsProbed(transition: Transition, down: readonly string[]): void {
  const { state } = transition;
  const before = state.waitingFor ?? [];
  if (down.length === 0) {
    if (before.length > 0) transition.notice({ event: 'wait.ended', targets: before });
    state.mustProbe = false;
    return endWaiting(transition);
  }
  if (before.length === 0) transition.notice({ event: 'wait.started', targets: down });
  state.waitingFor = down;
  state.probe = null;
  transition.setTimer('probe', PROBE_EVERY_MS);
}
