// Which instances decide how the pool ends.
import { hasFailed, type Instance, resultOf } from '../instance/instance.ts';
import { stayingOf } from './blocks.ts';
import type { Desired } from './desired.ts';
import type { Pool } from './state.ts';

/** The essential programs, or all if none is. */
export function decidingPrograms(pool: Readonly<Pool>): readonly Desired[] {
  const all = [...pool.desired.values()].filter(({ isRemoved }) => !isRemoved);
  const essential = all.filter(({ program }) => program.settings.essential);
  return essential.length > 0 ? essential : all;
}

export function decidersOf(pool: Readonly<Pool>, among: readonly Instance[] = stayingOf(pool)): readonly Instance[] {
  const names = new Set(decidingPrograms(pool).map(({ program }) => program.name));
  return among.filter(({ name }) => names.has(name.program));
}

/** Null if the pool goes on whatever its instances do: a backlog can bring more, and so can a client of supervisord's. */
export function decidersOfEnd(pool: Readonly<Pool>): readonly Instance[] | null {
  const mayGetMore = ({ program, count }: Desired): boolean =>
    count === 0 || (pool.plan.staysWhenIdle && !program.settings.essential);
  return decidingPrograms(pool).some(mayGetMore) ? null : decidersOf(pool);
}

export function mostTelling(instances: readonly Instance[]): Instance | undefined {
  const exitsNonZero = (instance: Instance): boolean => (resultOf(instance)?.exitCode ?? 0) !== 0;
  const hasOwnReason = (instance: Instance): boolean => resultOf(instance)?.reason !== 'Completed';
  return instances.find(exitsNonZero) ?? instances.find(hasOwnReason) ?? instances.at(-1);
}

/** The instance whose hold is the supervisor's, once all that decide are held or finished. */
export function heldBy(pool: Readonly<Pool>): Instance | undefined {
  const deciders = decidersOfEnd(pool);
  if (pool.stop || !deciders?.every(resultOf)) return undefined;
  return deciders.find(hasFailed) ?? mostTelling(deciders.filter(({ phase }) => phase.name === 'held'));
}
