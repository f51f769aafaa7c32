// The way into the core. An event is handled, and then the pool closes the gap between what is desired and what is.
import { handleEvent } from '../instance/events.ts';
import { type Instance, resultOf } from '../instance/instance.ts';
import { instanceReadyFrom } from '../instance/readiness.ts';
import type { Addressed, Effect, Event, InstanceEvent, Moment, PoolEvent } from '../protocol.ts';
import { onActivitySampled, watchActivity } from './activity.ts';
import { applySizes } from './backlog.ts';
import { blockOf } from './blocks.ts';
import { drain, releaseTogether, setDeadlines } from './commands/drains.ts';
import { failStuckCommands, judgeCommands } from './commands/goals.ts';
import { onCommand } from './commands/table.ts';
import { checkDependencies } from './dependencies/waiting.ts';
import { isProven, surplusOf } from './desired.ts';
import { sumUpEndedLeftovers } from './ended-leftovers.ts';
import { onLeftoversEvent } from './lingering.ts';
import { advanceStop, checkForEnd, onInternalError } from './ending.ts';
import { onMemorySampled, requestMemorySample, watchMemory } from './memory.ts';
import { advanceOverlaps } from './releases/overlap.ts';
import { judgeReleases } from './releases/release.ts';
import { rollOut } from './releases/rollout.ts';
import { onKeyPressed, onSignal, onTerminalHungUp, sayWhoIsAwaited } from './signals.ts';
import { advanceEarlierRuns } from './scheduled-runs.ts';
import { freeSlots } from './slots.ts';
import { beginPool, startInstances } from './starting.ts';
import { desiredOf, type Groups, groupsOf, type Pool, retiredOf } from './state.ts';
import { PoolTransition } from './transition.ts';
import { onWatcherEvent } from './watchers.ts';

export interface Stepped {
  readonly state: Readonly<Pool>;
  readonly effects: readonly Effect[];
}

/**
 * Each rule looks at the whole state, and changes it only where it has something to do. A rule runs only when none
 * before it has, so a bad replacement is given up, for example, before its failure can end the pool.
 */
const RULES: readonly ((pool: PoolTransition, groups: Groups) => void)[] = [
  judgeReleases,
  advanceEarlierRuns,
  judgeCommands,
  advanceOverlaps,
  checkDependencies,
  rollOut,
  checkForEnd,
  applySizes,
  drain,
  releaseTogether,
  freeSlots,
  startInstances,
  failStuckCommands,
  watchActivity,
];

function reconcile(pool: PoolTransition): void {
  const { state } = pool;
  for (let revision = -1; revision !== pool.revision && !state.stop; ) {
    const groups = groupsOf(state);
    ({ revision } = pool);
    pool.wakeUpAt = Infinity;
    for (const rule of RULES) if (revision === pool.revision) rule(pool, groups);
  }
  setDeadlines(pool);
  pool.setTimerAt('reconcile', state.stop ? Infinity : pool.wakeUpAt);
  if (state.stop) advanceStop(pool, state.stop);
}

/** No rule cares what such an instance does. Passing them over makes an ordinary restart cost the same in any pool. */
function isInRoutine(pool: Readonly<Pool>, instance: Instance, now: number): boolean {
  const { run, replacedAt, everStarted } = instance;
  const desired = desiredOf(pool, instance);
  const isOrdinaryRun = !run || (run.cause === null && !run.isExpired && !run.hasLeftovers);
  const isWell = everStarted && now >= instanceReadyFrom(instance) && !resultOf(instance);
  const isLeftAlone = !pool.stop && pool.commands.length === 0 && replacedAt === null && !blockOf(pool, instance);
  const isSettled = isProven(desired) && desired.hasWorked && retiredOf(pool, instance).length === 0;
  return isOrdinaryRun && isWell && isLeftAlone && isSettled && surplusOf(desired) === 0;
}

/** Every instance checks twice a second during an outage, and no rule cares until a check passes. */
const isInOutage = ({ waitingFor }: Instance): boolean => Boolean(waitingFor?.length);

/** Returns whether the event has changed nothing that a rule looks at. */
function handleForInstance(pool: PoolTransition, event: Addressed<InstanceEvent>): boolean {
  const { state, at } = pool;
  const instance = state.instances[event.slot];
  if (!instance) return true;
  const [wasInRoutine, wasInOutage] = [isInRoutine(state, instance, at.now), isInOutage(instance)];
  const transition = pool.change(instance);
  handleEvent(transition, event);
  if (event.type === 'started') watchMemory(pool, transition.settings);
  return wasInOutage ? isInOutage(transition.state) : wasInRoutine && isInRoutine(state, transition.state, at.now);
}

function handle(pool: PoolTransition, event: PoolEvent): void {
  const { state } = pool;
  switch (event.type) {
    case 'begin':
      return state.phase.name === 'new' ? beginPool(pool, event) : undefined;
    case 'signal':
      return onSignal(pool, event.signal);
    case 'terminalHungUp':
      return onTerminalHungUp(pool);
    case 'keyPressed':
      return onKeyPressed(pool, event.signal);
    case 'command':
      return onCommand(pool, event);
    case 'internalError':
      return onInternalError(pool, event.message);
    case 'memorySampled':
      return onMemorySampled(pool, event.sample);
    case 'activitySampled':
      return onActivitySampled(pool, event);
    case 'backlogRead':
    case 'redisSeen':
    case 'due':
    case 'missed':
    case 'nextDue':
      return onWatcherEvent(pool, event);
    case 'leftoversSignalled':
    case 'lingering':
    case 'lingeringEnded':
      return onLeftoversEvent(pool, event);
    case 'poolTimer':
      if (state.timers[event.name]?.id !== event.id) return;
      pool.setTimerAt(event.name, Infinity);
      if (event.name === 'memory') requestMemorySample(pool, false);
      if (event.name === 'leftovers') sumUpEndedLeftovers(pool, pool.at.now);
      if (event.name === 'interrupt') sayWhoIsAwaited(pool);
  }
}

export function step(state: Readonly<Pool>, event: Event, at: Moment): Stepped {
  const pool = new PoolTransition(state, at);
  if (!('slot' in event)) handle(pool, event);
  else if (handleForInstance(pool, event)) return pool;
  if (pool.state.phase.name === 'running') reconcile(pool);
  return pool;
}
