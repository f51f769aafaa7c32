// Names the leftovers that were signalled. A command may leave the same one ten times a second, so repeats are summed up.
import type { InstanceName } from '../instance/state.ts';
import type { LeftoversEnded } from '../notices.ts';
import type { PoolTransition } from './transition.ts';

const SUM_UP_MS = 60_000;
// A command may also give each of its leftovers another name.
const MOST_KINDS = 64;

function setTimer(pool: PoolTransition): void {
  const untold = pool.state.endedLeftovers.filter(({ last }) => last.repeats > 0);
  pool.setTimerAt('leftovers', Math.min(...untold.map(({ until }) => until)));
}

/** Tells each sum that is due by this monotonic time. */
export function sumUpEndedLeftovers(pool: PoolTransition, by: number): void {
  const { state } = pool;
  for (const { until, name, last } of state.endedLeftovers)
    if (until <= by && last.repeats > 0) pool.noticeOf(name, last);
  state.endedLeftovers = state.endedLeftovers.filter(({ until }) => until > by);
  setTimer(pool);
}

export function tellEndedLeftovers(pool: PoolTransition, name: InstanceName, notice: LeftoversEnded): void {
  const { state, at } = pool;
  sumUpEndedLeftovers(pool, at.now);
  const key = JSON.stringify([name.program, notice.signal, ...new Set(notice.processes.map((each) => each.name))]);
  const earlier = state.endedLeftovers.find((each) => each.key === key);
  if (earlier) {
    const summed = { ...earlier, name, last: { ...notice, repeats: earlier.last.repeats + 1 } };
    state.endedLeftovers = state.endedLeftovers.map((each) => (each === earlier ? summed : each));
    return setTimer(pool);
  }
  pool.noticeOf(name, notice);
  if (state.endedLeftovers.length < MOST_KINDS)
    state.endedLeftovers = [...state.endedLeftovers, { key, until: at.now + SUM_UP_MS, name, last: notice }];
}
