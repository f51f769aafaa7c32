// Asks the runs of paused and removed instances to end, and those of a `restart --together`.
import { killAfter, limitShrink, recycle, setKillDeadline } from '../../instance/end-run.ts';
import { type Instance, isAtWork, isLeftToFinish } from '../../instance/instance.ts';
import type { RecycleCause } from '../../instance/state.ts';
import { blockOf, isActive } from '../blocks.ts';
import { firstToEnd } from '../dependencies/stop-order.ts';
import { awaitLingering } from '../lingering.ts';
import { workLingeringOf } from '../lingering-runs.ts';
import { type Command, currentOf, desiredOf, type Groups, type Pool, slotsOf } from '../state.ts';
import type { PoolTransition } from '../transition.ts';
import { hasOldRun, isInTheWay } from './goals.ts';
import { isDrain } from './replies.ts';

/** Why its runs are to end with none to follow for now; null if it is wanted at work. */
function causeToDrain(pool: Readonly<Pool>, instance: Instance): RecycleCause | null {
  const block = blockOf(pool, instance);
  if (block !== 'removed') return block === 'pause' ? 'pause' : block === 'together' ? 'restart' : null;
  const { isRemoved, program, mode } = desiredOf(pool, instance);
  if (isRemoved) return 'reload';
  return program.range === null ? 'scale' : mode === 'run' ? 'backlog' : 'pause';
}

/** A command drains its instances in the order of a stop. These are the ones that no command has reached yet. */
function notReached(pool: Readonly<Pool>): ReadonlySet<string> {
  const [later, reached] = [new Set<string>(), new Set<string>()];
  for (const { goals, isDrainingTogether } of pool.commands) {
    const left = [...goals].filter(
      ([key, goal]) => (isDrainingTogether || isDrain(goal)) && hasOldRun(pool, key, goal),
    );
    const first = firstToEnd(
      pool,
      left.map(([, { name }]) => name.program),
    );
    for (const [key, { name }] of left) (first.has(name.program) ? reached : later).add(key);
  }
  return new Set([...later].filter((key) => !reached.has(key)));
}

export function drain(pool: PoolTransition, groups: Groups): void {
  const { state } = pool;
  let later: ReadonlySet<string> | undefined;
  for (const { instances } of groups.values()) {
    for (const instance of instances) {
      const cause = causeToDrain(state, instance);
      if (cause === null) continue;
      for (const slot of slotsOf(state, instance.key)) {
        if (!isAtWork(slot) || (isLeftToFinish(slot) && cause !== 'restart')) continue;
        later ??= notReached(state);
        if (!later.has(instance.key)) recycle(pool.change(slot), cause);
      }
    }
  }
}

/** Lets the instances of a `restart --together` start again, once none of them has an old run. */
export function releaseTogether(pool: PoolTransition): void {
  const { commands } = pool.state;
  const hasDrained = ({ isDrainingTogether, goals }: Command): boolean =>
    isDrainingTogether && ![...goals].some(([key, goal]) => hasOldRun(pool.state, key, goal));
  if (commands.some(hasDrained))
    pool.setCommands(commands.map((each) => (hasDrained(each) ? { ...each, isDrainingTogether: false } : each)));
}

/** A command's deadline, --timeout or else --stop-timeout, holds for each run that it waits for, whoever asked that to end. */
export function setDeadlines(pool: PoolTransition): void {
  const { state } = pool;
  let later: ReadonlySet<string> | undefined;
  for (const { goals, timeoutMs } of state.commands) {
    for (const [key, goal] of goals) {
      for (const lingering of isDrain(goal) ? workLingeringOf(state, key) : [])
        if (!(later ??= notReached(state)).has(key)) awaitLingering(pool, lingering, timeoutMs);
      for (const slot of slotsOf(state, key)) {
        if (!slot.run || slot.run.killed || !isInTheWay(slot, goal)) continue;
        const isDrained = !isActive(state, currentOf(state, key) ?? slot);
        // A scheduled run gets no signal, so its deadline counts from when it would have had one.
        const isLeftAlone =
          isAtWork(slot) && isLeftToFinish(slot) && isDrained && !(later ??= notReached(state)).has(key);
        if (isAtWork(slot) && !isLeftAlone) continue;
        const transition = pool.change(slot);
        killAfter(transition, timeoutMs);
        if (isLeftAlone) setKillDeadline(transition, null);
        else limitShrink(transition);
      }
    }
  }
}
