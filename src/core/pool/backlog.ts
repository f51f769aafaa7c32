// Gives core/backlog/ the facts about each program that has a range, and makes its answer the desired count.
import type { Scaled } from '../backlog/claim.ts';
import { backlogOf, type Demand } from '../backlog/demand.ts';
import { decideSizes } from '../backlog/resize.ts';
import { showsActivity } from '../instance/activity.ts';
import { hasFailed, hasProcesses, type Instance } from '../instance/instance.ts';
import { activeOf, blockOf, isStaying } from './blocks.ts';
import { isCounted } from './desired.ts';
import { roomFor } from './memory.ts';
import { programReadyFrom, upFrom } from './readiness.ts';
import { resize } from './slots.ts';
import { type Group, type Groups, groupsOf } from './state.ts';
import type { PoolTransition } from './transition.ts';

function hindranceOf(pool: PoolTransition, group: Group): Scaled['hindrance'] {
  const { state } = pool;
  const { mode, awaits } = group.desired;
  if (mode !== 'run') return 'paused';
  const active = activeOf(state, group.instances);
  const hasFailures = active.some((each) => each.streak.failures > 0 || hasFailed(each));
  if (hasFailures && !pool.hasReached(programReadyFrom(state, group, upFrom))) return 'failing';
  const isWaiting = active.some((each) => each.waitingFor?.length || blockOf(state, each) === 'together');
  return isWaiting || awaits.length > 0 ? 'waiting' : null;
}

function factsOf(pool: PoolTransition, group: Group): Scaled | null {
  const { desired, instances } = group;
  const { program, demand, hasWorked, isRemoved } = desired;
  if (!program.range || !demand || isRemoved) return null;
  const counts = ({ name }: Instance): boolean => isCounted(desired, name.instance);
  const paused = instances.filter((each) => !counts(each) && !hasProcesses(each)).length;
  const staying = instances.filter((each) => counts(each) && isStaying(pool.state, each));
  return {
    range: program.range,
    settings: program.settings,
    demand,
    hasWorked,
    hindrance: hindranceOf(pool, group),
    present: instances.length - paused,
    staying: Math.min(staying.length, program.range.max),
    busy: staying.filter(({ run }) => run?.activity?.busy).length,
    showsActivity: showsActivity(program),
    paused,
    headroom: roomFor(pool.state, program, pool.at.now),
  };
}

const isSame = (one: Demand, other: Demand): boolean =>
  Object.entries(one).every(([key, value]) => value === Reflect.get(other, key));

function followBacklogs(pool: PoolTransition, groups: Groups): void {
  const ranged = [...groups.values()].flatMap((group) => {
    const facts = factsOf(pool, group);
    return facts ? { desired: group.desired, facts } : [];
  });
  if (ranged.length === 0) return;
  const all = ranged.map(({ facts }) => facts);
  const { demands, nextAt } = decideSizes(all, pool.plan.settings.maxInstances, pool.at.now);
  pool.hasReached(nextAt ?? Infinity);
  for (const [index, { desired, facts }] of ranged.entries()) {
    const demand = demands[index] ?? facts.demand;
    const [from, to] = [desired.count, demand.size];
    if (from !== to || !isSame(demand, facts.demand)) pool.desire({ ...desired, demand, count: to });
    if (from === to || demand.source === 'unread') continue;
    const { name: program } = desired.program;
    pool.notice({ event: 'pool.resized', program, from, to, backlog: backlogOf(demand), why: demand.why });
  }
}

/** Brings every program to the size that its file, `scale` or its backlog asks for. */
export function applySizes(pool: PoolTransition, groups: Groups = groupsOf(pool.state)): void {
  const { revision } = pool;
  followBacklogs(pool, groups);
  resize(pool, pool.revision === revision ? groups : groupsOf(pool.state));
}
