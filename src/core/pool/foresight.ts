// Works out beforehand what a clean exit of a single command will lead to. The runtime can then start the next run first
// and tell the core afterwards, which takes the core's work out of the gap between two runs.
import type { Plan } from '../../config/plan.ts';
import { hasHooks, runVariables } from '../instance/hooks.ts';
import { leftoverSignal } from '../instance/run.ts';
import { NO_TAILS } from '../instance/state.ts';
import { judge } from '../instance/verdict.ts';
import type { Effect } from '../protocol.ts';
import type { Pool } from './state.ts';
import { programOf } from './transition.ts';

export interface Foresight {
  /** It holds if the next event is this run's exit, with code 0, at this monotonic time or later. */
  readonly run: number;
  readonly from: number;
  readonly clear: Effect & { readonly type: 'clear' };
  /** Follows, unless the output is congested. */
  readonly spawn: Effect & { readonly type: 'spawn' };
}

export function foresee(plan: Plan, pool: Readonly<Pool>): Foresight | null {
  const [instance] = pool.instances;
  const run = instance?.run;
  if (plan.isPool || pool.stop || pool.tasks.length > 0 || !instance || run?.stage !== 'alive' || run.cause !== null)
    return null;
  const { settings } = programOf(plan, instance);
  if (hasHooks(settings) || settings.rules.some(({ onOutput }) => onOutput !== null)) return null;
  for (const durationMs of [0, settings.minUptime]) {
    const ending = {
      exit: { exitCode: 0, signal: null },
      cause: null,
      killed: false,
      durationMs,
      tails: NO_TAILS,
      neverStarted: false,
    };
    const { outcome, next, streak } = judge(settings, instance.streak, ending, 0);
    if (outcome !== 'clean' || !('delayMs' in next) || next.delayMs > 0) continue;
    const { slot } = instance;
    const number = pool.lastRunNumber + 1;
    return {
      run: run.number,
      // A millisecond to spare, for the rounding of the duration.
      from: durationMs === 0 ? run.startedAt : run.startedAt + durationMs + 1,
      clear: { type: 'clear', slot, signal: leftoverSignal(settings) },
      spawn: { type: 'spawn', slot, run: number, variables: runVariables(number, streak) },
    };
  }
  return null;
}
