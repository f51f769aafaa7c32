// A restart begins a new release, and asks that each chosen instance be replaced. releases/rollout.ts does the rest.
import type { ControlCommand } from '../../control.ts';
import { comingResultOf, hasProcesses, type Instance } from '../../instance/instance.ts';
import { holdsOn } from '../../instance/results.ts';
import { isActive } from '../blocks.ts';
import { awaitEachOther } from '../dependencies/waiting.ts';
import { withNewRelease } from '../releases/release.ts';
import { type Command, desiredOf, type Pool, slotsOf } from '../state.ts';
import type { PoolTransition } from '../transition.ts';
import { type Answer, choose, keysOf } from './choose.ts';
import { goalFor, objectionToRestart } from './goals.ts';
import { FROM_SIGNAL, newCommand } from './replies.ts';

/** One that has finished its work, or that runs on a schedule, is started again only if it is asked for by name. */
export function isRestartable(pool: Readonly<Pool>, instance: Instance, isNamed: boolean): boolean {
  const { settings } = instance.program;
  const result = comingResultOf(instance);
  const isDone = result?.exitCode === 0 && !holdsOn(settings, result);
  return isActive(pool, instance) && (isNamed || (!isDone && settings.schedule === null));
}

function beginReleases(pool: PoolTransition, instances: readonly Instance[]): Command['goals'] {
  const { state } = pool;
  const programs = new Set(instances.map((instance) => desiredOf(state, instance)));
  for (const desired of programs) pool.desire(withNewRelease(desired));
  const restarted = instances.filter((instance) => isActive(state, instance));
  awaitEachOther(pool, new Set(restarted.map(({ name }) => name.program)));
  return new Map(instances.map((each) => goalFor(each, 'replaced', desiredOf(state, each).release.generation)));
}

export function restart(pool: PoolTransition, { targets, together, timeoutMs }: ControlCommand<'restart'>): Answer {
  const { state } = pool;
  const choice = choose(state, targets);
  if (typeof choice === 'string') return choice;
  const restartable = choice.instances.filter((instance) => isRestartable(state, instance, choice.isNamed(instance)));
  const objection = restartable.map((instance) => objectionToRestart(instance, 'restart')).find(Boolean);
  if (objection) return objection;
  // No run follows these, but the old code is not gone until they are.
  const draining = choice.instances.filter(
    (instance) => !isActive(state, instance) && slotsOf(state, instance.key).some(hasProcesses),
  );
  const instances = [...restartable, ...draining];
  const isIdleRange = (name: string): boolean =>
    state.desired.get(name)?.count === 0 && state.desired.get(name)?.mode === 'run';
  if (instances.length === 0 && ![...choice.programs].some(isIdleRange))
    return 'those instances are paused, finished or scheduled. Use runagain resume, or name one that is not paused';
  return {
    goals: beginReleases(pool, instances),
    timeoutMs: timeoutMs ?? null,
    isDrainingTogether: together === true,
    changed: keysOf(instances),
  };
}

/** Signals share one command, so that a flood of them cannot pile up. */
export function restartOnSignal(pool: PoolTransition, instances: readonly Instance[]): void {
  const { commands } = pool.state;
  const earlier = commands.find(({ id }) => id === FROM_SIGNAL);
  const goals = new Map([...(earlier?.goals ?? []), ...beginReleases(pool, instances)]);
  const others = commands.filter((command) => command !== earlier);
  pool.setCommands([...others, newCommand(FROM_SIGNAL, { goals, cause: 'restart-on' })]);
}
