// Which instances a range gives up when it has more than its backlog needs. The others stay until they qualify too.
//
// 1. A run that exits by itself is not started again.
// 2. Idle runs are drained, whatever their numbers.
// 3. While another program waits for a place under --max-instances, runs whose state is unknown are drained.
import { showsActivity } from '../instance/activity.ts';
import { type Instance, isAtWork } from '../instance/instance.ts';
import { isLive } from '../instance/state.ts';
import { emptySince } from './activity.ts';
import type { Desired } from './desired.ts';
import { type Pool, retiredOf } from './state.ts';

/** In the order in which they are given up. `kept` is a run that is busy, or that nobody has looked at just now. */
const STATES = ['ended', 'idle', 'unknown', 'kept'] as const;
type State = (typeof STATES)[number];

/** Only what has been learnt in this very moment counts, since the signal follows at once. */
function stateOfRun(desired: Desired, { run, program }: Instance, now: number): State {
  if (!isLive(run)) return 'ended';
  const { activity } = run;
  if (run.cause !== null || activity?.busy) return 'kept';
  const isFresh = activity?.sampledAt === now;
  if (isFresh && activity.busy === false) return 'idle';
  const isUnknown = !showsActivity(program) || activity?.busy === null;
  if (isUnknown && emptySince(desired) !== null && desired.demand?.readAt === now) return 'idle';
  return isUnknown && (isFresh || !showsActivity(program)) ? 'unknown' : 'kept';
}

/** During an overlap, removing the instance also drains its old run. */
function stateOf(pool: Readonly<Pool>, desired: Desired, instance: Instance, now: number): State {
  const states = [instance, ...retiredOf(pool, instance).filter(isAtWork)].map((each) =>
    stateOfRun(desired, each, now),
  );
  return STATES.findLast((state) => states.includes(state)) ?? 'kept';
}

const runsScheduler = ({ run }: Instance): boolean => run?.activity?.runsScheduler === true;

/** `staying` are the instances that count toward its size. */
export function instancesToRemove(
  pool: Readonly<Pool>,
  desired: Desired,
  staying: readonly Instance[],
  now: number,
): readonly Instance[] {
  const { count, mode, demand } = desired;
  const surplus = staying.length - count;
  if (surplus <= 0) return [];
  // A pause drains them all, in its own order. One that it has not reached stays, since a resume may come first.
  const isReached = (instance: Instance): boolean => ![instance, ...retiredOf(pool, instance)].some(isAtWork);
  if (mode !== 'run') return staying.filter(isReached).toReversed().slice(0, surplus);
  // The others would not take the scheduler over for minutes, so it goes only with the last of them.
  const isLast = count === 0 && staying.every(runsScheduler);
  const candidates = staying.filter((instance) => isLast || !runsScheduler(instance)).toReversed();
  const inState = (state: State): readonly Instance[] =>
    candidates.filter((instance) => stateOf(pool, desired, instance, now) === state);
  const free = [...inState('ended'), ...inState('idle')];
  const unknown = inState('unknown').slice(0, Math.max(0, (demand?.placesToYield ?? 0) - free.length));
  return [...free, ...unknown].slice(0, surplus);
}
