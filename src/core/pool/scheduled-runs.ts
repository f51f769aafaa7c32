// Starts a run when its time has come. With --overlap, a run that is still going on keeps its slot, which is retired.
//
// Such a run is as much the instance's own as the newest one. So its end counts in the streak and the trial of the
// current slot, and if it has a result, as the last of --max-runs does, it takes the name back.
import { recycle } from '../instance/end-run.ts';
import { hasProcesses, type Instance, isAtWork, resultOf, staysScheduled } from '../instance/instance.ts';
import { runNow } from '../instance/intents.ts';
import { activeOf, blockOf } from './blocks.ts';
import { retire } from './releases/overlap.ts';
import { allOf, currentOf, groupsOf, type Pool, slotsOf } from './state.ts';
import type { PoolTransition } from './transition.ts';

export const MOST_RUNS_AT_ONCE = 16;

/** --max-runs counts runs as they end, so those that have not must be allowed for. */
function hasRoomForRun(pool: Readonly<Pool>, { key, streak, program }: Instance): boolean {
  const slots = slotsOf(pool, key);
  const uncounted = slots.filter(({ run }) => run).length;
  const isLimited = uncounted > 0 && streak.runs + uncounted >= (program.settings.maxRuns ?? Infinity);
  return !isLimited && slots.filter(hasProcesses).length < MOST_RUNS_AT_ONCE;
}

function mayStartBeside(pool: Readonly<Pool>, instance: Instance): boolean {
  const { program, nextProgram, phase, run, isDue } = instance;
  // A retired slot starts no run, so one in --before-run would be lost. So would a result that waits for --after-run.
  const isUnderWay = run ? run.stage !== 'preparing' : phase.name === 'after-run' && !('result' in phase.next);
  const overlaps = (nextProgram ?? program).settings.overlap && staysScheduled(instance);
  return overlaps && isUnderWay && !isDue && blockOf(pool, instance) === null;
}

/** False if the time is skipped. */
function startRun(pool: PoolTransition, instance: Instance): boolean {
  if (blockOf(pool.state, instance) === 'dependency' || !hasRoomForRun(pool.state, instance)) return false;
  const { state: old } = pool.change(instance);
  if (!mayStartBeside(pool.state, old)) return runNow(pool.change(old));
  const { program, nextProgram, streak, lastCode } = old;
  const phase = { name: 'waiting', until: pool.at.now } as const;
  return runNow(
    retire(pool, old, 'schedule', nextProgram ?? program, { phase, lastCode, ...(!nextProgram && { streak }) }),
  );
}

export function onDue(pool: PoolTransition, program: string): void {
  const { state } = pool;
  for (const instance of activeOf(state, groupsOf(state).get(program)?.instances ?? [])) {
    const why = slotsOf(state, instance.key).some(hasProcesses) ? 'running' : 'waiting';
    if (resultOf(instance) || startRun(pool, instance)) continue;
    pool.change(instance).notice({ event: 'schedule.skipped', program, count: 1, why });
  }
}

/** Does for the earlier runs what other rules do only for the current slot. */
export function advanceEarlierRuns(pool: PoolTransition): void {
  for (const old of allOf(pool.state)) {
    const current = old.retiredFor === 'schedule' && currentOf(pool.state, old.key);
    if (!current) continue;
    if (old.run?.isExpired && isAtWork(old)) recycle(pool.change(old), 'max-lifetime');
    if (!resultOf(old) || resultOf(current) || old.program !== (current.nextProgram ?? current.program)) continue;
    const { totals, lastRun, trial } = current;
    pool.change(current).state.retiredFor = 'schedule';
    pool.makeCurrent(Object.assign(pool.change(old).state, { retiredFor: null, totals, lastRun, trial }));
  }
}
