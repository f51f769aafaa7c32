import { objectionTo } from '../../../config/plan/instance-command.ts';
import { MOST_INSTANCES } from '../../../config/values/limits.ts';
import { quote } from '../../../config/values/raw-setting.ts';
import type { ControlCommand } from '../../control.ts';
import type { Instance } from '../../instance/instance.ts';
import { queueDrain } from '../drains.ts';
import { isAtWork } from '../recycles.ts';
import { reconcileSlots } from '../slots.ts';
import { byProgram } from '../state.ts';
import type { PoolTransition } from '../transition.ts';
import { addWaits } from '../waits.ts';
import { tidied, type Wanted } from '../wanted.ts';
import { type Answer, keysOf } from './choose.ts';

/** The most instances that it can come to have. */
const mostOf = ({ program, count }: Wanted): number => program.range?.max ?? count;

/** Has the request wait for those from which a new run is to come, and returns them. `lastRunNumber` is from before. */
export function awaitStarted(
  pool: PoolTransition,
  started: readonly Instance[],
  id: number,
  lastRunNumber: number,
): readonly Instance[] {
  const starting = started.filter(
    (each) => (each.nextProgram ?? each.program).settings.schedule === null && !isAtWork(each, Infinity),
  );
  for (const each of starting)
    addWaits(pool, [each], 'ready', [id], each.run?.stage === 'preparing' ? undefined : lastRunNumber);
  return starting;
}

export function scale(
  pool: PoolTransition,
  command: ControlCommand<'scale'>,
  id: number,
  obstacle: string | null,
): Answer {
  const { plan, state } = pool;
  const { count } = command;
  if (!plan.isPool) return 'only a pool can be scaled. Start runagain with --instances, even --instances 1';
  const names = plan.programs.map(({ name }) => name);
  if (command.program === null && names.length !== 1) return `name the program to scale: one of ${names.join(', ')}`;
  const wanted = state.wanted.get(command.program ?? names[0] ?? '');
  if (!wanted || wanted.isGone)
    return `there is no program ${quote(command.program ?? '')}. Choose from ${names.join(', ')}`;
  const { name, range } = wanted.program;
  if (range)
    return `${name} follows its backlog, with --instances ${range.min}-${range.max}. Change that range, or use runagain pause`;
  if (!Number.isInteger(count) || count < 1) return `${count} is out of range. Use 1 or more, or runagain pause`;
  const others = [...state.wanted.values()].reduce(
    (sum, each) => sum + (each === wanted || each.isGone ? 0 : mostOf(each)),
    0,
  );
  if (count + others > MOST_INSTANCES)
    return `${count} is too many: all programs together may have ${MOST_INSTANCES} instances`;
  const present = byProgram(state).get(name) ?? [];
  const objection = objectionTo(plan, wanted.program, count) ?? (count > present.length ? obstacle : null);
  if (objection !== null) return objection;

  const { lastRunNumber } = state;
  pool.want(tidied({ ...wanted, count }));
  const { started } = reconcileSlots(pool);
  const leaving = (byProgram(state).get(name) ?? []).filter(({ removedFor }) => removedFor);
  queueDrain(pool, leaving, command.timeoutMs ?? null, false);
  addWaits(pool, leaving, 'removed', [id]);
  const starting = awaitStarted(pool, started, id, lastRunNumber);
  return keysOf([...leaving, ...starting]);
}
