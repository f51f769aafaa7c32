// Asks `step` beforehand what a clean exit of a single command will lead to. The runtime can then start the next run
// first and tell the core afterwards, which takes the core's work out of the gap between two runs.
import { NO_TAILS } from '../instance/state.ts';
import type { Effect, Moment } from '../protocol.ts';
import type { Pool } from './state.ts';
import { step } from './step.ts';

export interface Foresight {
  /** It holds if the next event is this run's exit, with code 0, at this monotonic time or later. */
  readonly run: number;
  readonly from: number;
  readonly clear: Effect & { readonly type: 'clear' };
  /** Follows, unless the output is congested. */
  readonly spawn: Effect & { readonly type: 'spawn' };
}

/** These can as well be carried out after the next run has started. */
const CAN_WAIT: readonly Effect['type'][] = ['notice', 'setTimer', 'clearTimer', 'setPoolTimer', 'clearPoolTimer'];

function foreseeAt(pool: Readonly<Pool>, run: number, now: number): Foresight | null {
  const at: Moment = { now, wall: 0, random: 0 };
  const exited = step(pool, { type: 'exited', slot: 0, run, exit: { exitCode: 0, signal: null } }, at);
  const cleared = step(
    exited.state,
    { type: 'cleared', slot: 0, tails: NO_TAILS, congested: false, hadLeftovers: false },
    at,
  );
  const [clear, spawn, ...more] = [...exited.effects, ...cleared.effects].filter(
    ({ type }) => !CAN_WAIT.includes(type),
  );
  return clear?.type === 'clear' && spawn?.type === 'spawn' && more.length === 0
    ? { run, from: now, clear, spawn }
    : null;
}

export function foresee(pool: Readonly<Pool>): Foresight | null {
  const [instance] = pool.instances;
  const run = instance?.run;
  if (pool.plan.isPool || !instance || run?.stage !== 'alive' || run.cause !== null) return null;
  const { rules, minUptime } = instance.program.settings;
  // The run's output is not known yet.
  if (rules.some(({ onOutput }) => onOutput !== null)) return null;
  // A millisecond to spare, for the rounding of the duration.
  return foreseeAt(pool, run.number, run.startedAt) ?? foreseeAt(pool, run.number, run.startedAt + minUptime + 1);
}
