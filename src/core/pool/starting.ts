// Which instances exist, and the order in which they first start.
import { begin } from '../instance/intents.ts';
import { type Instance, newInstance } from '../instance/state.ts';
import type { Transition } from '../instance/transition.ts';
import type { PoolEvent } from '../protocol.ts';
import { allOf } from './state.ts';
import { type PoolTransition, programOf } from './transition.ts';

export function addInstance(pool: PoolTransition, program: number, instance: number, paused: boolean): Transition {
  const { name, settings } = programOf(pool.plan, { program });
  pool.state.isStarting = true;
  return pool.add((slot) => ({ ...newInstance(slot, { program: name, instance }, program, settings), paused }));
}

export function beginPool(
  pool: PoolTransition,
  { rememberedSuccess, pauses }: PoolEvent & { readonly type: 'begin' },
): void {
  const { state, plan } = pool;
  state.phase = { name: 'running' };
  state.rememberedSuccess = rememberedSuccess;
  for (const [index, { name, instances, startsPaused }] of plan.programs.entries()) {
    for (let instance = 0; instance < instances; instance++) {
      const remembered = pauses.find((pause) => pause.program === name && pause.instance === instance);
      const transition = addInstance(pool, index, instance, remembered?.paused ?? startsPaused);
      // A stop can arrive while Node is still starting.
      transition.state.stopSignal = state.stop?.signal ?? null;
      if (state.stop) begin(transition, rememberedSuccess);
    }
  }
}

/** One that waits for a --wait-for target holds nobody up: the target may be a later program. */
function isInFirstStart({ run, everStarted, lastRun }: Instance): boolean {
  return run !== null && !everStarted && lastRun === null;
}

export function startByPriority(pool: PoolTransition): void {
  const { state, plan } = pool;
  const priorityOf = (instance: Instance): number => programOf(plan, instance).priority;
  for (;;) {
    const instances = allOf(state);
    const waiting = instances.filter(({ phase }) => phase.name === 'new');
    state.isStarting = waiting.length > 0;
    const lowest = Math.min(...waiting.map(priorityOf));
    if (!state.isStarting || instances.some((each) => isInFirstStart(each) && priorityOf(each) < lowest)) return;
    for (const instance of waiting)
      if (priorityOf(instance) === lowest) begin(pool.change(instance), state.rememberedSuccess);
  }
}
