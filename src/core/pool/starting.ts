// The container's start, and the order in which instances start their runs.
import { startIfFree } from '../instance/between-runs.ts';
import { type Instance, reasonToWait } from '../instance/instance.ts';
import { begin } from '../instance/intents.ts';
import type { PoolEvent } from '../protocol.ts';
import { applySizes } from './backlog.ts';
import { blockOf } from './blocks.ts';
import { newDesired, withRememberedPauses } from './desired.ts';
import { allOf, desiredOf, type Pool } from './state.ts';
import { sharesSuccess } from './success.ts';
import type { PoolTransition } from './transition.ts';
import { updateWatchers } from './watchers.ts';

export function beginPool(pool: PoolTransition, event: PoolEvent & { readonly type: 'begin' }): void {
  const { state, plan } = pool;
  const { rememberedSuccess: success, pauses } = event;
  pool.desireOnly(plan.programs.map((program) => withRememberedPauses(newDesired(program), pauses)));
  // A stop can arrive while Node is still starting.
  if (!state.stop) updateWatchers(pool, new Map(), state.desired);
  applySizes(pool);
  state.phase = { name: 'running' };
  for (const instance of allOf(state)) {
    // Only these first instances have done their work. One that is added later has not.
    const result = success && sharesSuccess(state, instance.program, success) ? success.result : null;
    if (result || state.stop) begin(pool.change(instance), result);
  }
}

/** One that waits for a --wait-for target holds nobody up: the target may be a later program. */
function isInFirstStart({ run, everStarted, lastRun }: Instance): boolean {
  return run !== null && !everStarted && lastRun === null;
}

/** What blocked it has gone, and it has yet to notice. */
function isUnblocked(pool: Readonly<Pool>, instance: Instance): boolean {
  if (instance.phase.name !== 'waiting') return false;
  const reason = reasonToWait(instance, blockOf(pool, instance));
  return reason === null || (reason === 'target' && !instance.waitingFor);
}

/** New instances start one priority at a time, lowest first. */
export function startInstances(pool: PoolTransition): void {
  const { state } = pool;
  const instances = allOf(state);
  const priorityOf = (instance: Instance): number => desiredOf(state, instance).program.priority;
  const unblocked = instances.filter((instance) => isUnblocked(state, instance));
  for (const instance of unblocked.toSorted((one, other) => priorityOf(one) - priorityOf(other)))
    startIfFree(pool.change(instance));
  const fresh = instances.filter(({ phase }) => phase.name === 'new');
  if (unblocked.length > 0 || fresh.length === 0) return;
  const lowest = Math.min(...fresh.map(priorityOf));
  if (instances.some((each) => isInFirstStart(each) && priorityOf(each) < lowest)) return;
  for (const instance of fresh) if (priorityOf(instance) === lowest) begin(pool.change(instance), null);
}
