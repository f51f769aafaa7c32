import { objectionTo } from '../../../config/plan/instance-command.ts';
import { MOST_INSTANCES } from '../../../config/values/limits.ts';
import { quote } from '../../../config/values/raw-setting.ts';
import type { ControlCommand } from '../../control.ts';
import { isFailingProbation } from '../../instance/trial.ts';
import { applySizes } from '../backlog.ts';
import { activeOf } from '../blocks.ts';
import { mostOf, normalizePauses } from '../desired.ts';
import { groupsOf } from '../state.ts';
import type { PoolTransition } from '../transition.ts';
import type { Answer } from './choose.ts';
import { goalFor } from './goals.ts';
import { activeKeys, goalsForStarted, startNewlyActive } from './started.ts';

export function scale(pool: PoolTransition, command: ControlCommand<'scale'>, obstacle: string | null): Answer {
  const { plan, state } = pool;
  const { count } = command;
  if (!plan.isPool) return 'only a pool can be scaled. Start runagain with --instances, even --instances 1';
  const names = plan.programs.map(({ name }) => name);
  if (command.program === null && names.length !== 1) return `name the program to scale: one of ${names.join(', ')}`;
  const desired = state.desired.get(command.program ?? names[0] ?? '');
  if (!desired || desired.isRemoved)
    return `there is no program ${quote(command.program ?? '')}. Choose from ${names.join(', ')}`;
  const { name, range } = desired.program;
  if (range)
    return `${name} follows its backlog, with --instances ${range.min}-${range.max}. Change that range, or use runagain pause`;
  if (!Number.isInteger(count) || count < 1) return `${count} is out of range. Use 1 or more, or runagain pause`;
  const others = [...state.desired.values()].reduce((sum, each) => sum + (each === desired ? 0 : mostOf(each)), 0);
  if (count + others > MOST_INSTANCES)
    return `${count} is too many: all programs together may have ${MOST_INSTANCES} instances`;
  const present = groupsOf(state).get(name)?.instances ?? [];
  const objection = objectionTo(plan, desired.program, count) ?? (count > present.length ? obstacle : null);
  if (objection !== null) return objection;

  const before = activeKeys(state);
  pool.desire(normalizePauses({ ...desired, count }));
  applySizes(pool);
  const leaving = present.filter((instance) => instance.name.instance >= count);
  // A scale that is tried again must not read as a cure for the instances that the first one added in vain.
  const broken = activeOf(state, count < desired.count ? [] : present).filter((instance) =>
    isFailingProbation(instance, false, pool.at.now),
  );
  const goals = new Map([
    ...broken.map((instance) => goalFor(instance, 'started')),
    ...leaving.map((instance) => goalFor(instance, 'removed')),
    ...goalsForStarted(startNewlyActive(pool, before)),
  ]);
  return { goals, timeoutMs: command.timeoutMs ?? null, changed: [...goals.keys()] };
}
