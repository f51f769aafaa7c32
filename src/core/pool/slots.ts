// Makes the slots what is desired: adds instances, and frees the slots of those that have left.
import { hasProcesses, type Instance, newInstance } from '../instance/instance.ts';
import { reconsider } from '../instance/intents.ts';
import { isStaying } from './blocks.ts';
import { type Desired, isCounted } from './desired.ts';
import { instancesToRemove } from './shrink.ts';
import { allOf, type Group, type Groups, retiredOf } from './state.ts';
import type { PoolTransition } from './transition.ts';

/** A number that is draining is neither reused nor waited for. */
function numbersOfRange(
  { state, at }: PoolTransition,
  { desired, instances }: Group,
  most: number,
): ReadonlySet<number> {
  // A reload may have lowered MAX.
  const staying = instances.filter(({ name }) => desired.numbers.has(name.instance) && name.instance < most);
  const counted = staying.filter(({ name }) => isCounted(desired, name.instance));
  const numbers = new Set(counted.map(({ name }) => name.instance));
  for (const { name } of instancesToRemove(state, desired, counted, at.now)) numbers.delete(name.instance);
  const taken = new Set(instances.map(({ name }) => name.instance));
  for (let number = 0; number < most && numbers.size < desired.count; number++)
    if (!taken.has(number) && isCounted(desired, number)) numbers.add(number);
  // One that is paused by itself stays in sight, so that it can be resumed.
  for (const number of desired.exceptions.keys()) if (!isCounted(desired, number)) numbers.add(number);
  return numbers;
}

function numbersOf(pool: PoolTransition, group: Group): ReadonlySet<number> {
  const { program, count, numbers, isRemoved } = group.desired;
  if (program.range && !isRemoved) return numbersOfRange(pool, group, program.range.max);
  const isRight = numbers.size === count && [...numbers].every((number) => number < count);
  return isRight ? numbers : new Set(Array(count).keys());
}

function add(pool: PoolTransition, { program, release }: Desired, instance: number): void {
  pool.add((slot) => ({
    ...newInstance(slot, { program: program.name, instance }, program, release.generation),
    isOnProbation: pool.state.phase.name !== 'new',
  }));
}

/** Chooses the numbers that each program is to have, and adds the instances that are missing. */
export function resize(pool: PoolTransition, groups: Groups): void {
  for (const group of groups.values()) {
    const { desired, instances } = group;
    const numbers = numbersOf(pool, group);
    const isSame = numbers.size === desired.numbers.size && [...numbers].every((each) => desired.numbers.has(each));
    if (isSame) continue;
    pool.desire({ ...desired, numbers });
    const present = new Set(instances.map(({ name }) => name.instance));
    for (const number of numbers) if (!present.has(number)) add(pool, desired, number);
  }
}

/** A name stays until its retired slots have gone too, and a program until its last instance has. */
export function freeSlots(pool: PoolTransition, groups: Groups): void {
  const { state } = pool;
  const hasLeft = (instance: Instance): boolean =>
    !isStaying(state, instance) &&
    !hasProcesses(instance) &&
    (instance.retiredFor !== null || retiredOf(state, instance).length === 0);
  for (const instance of allOf(state).filter(hasLeft)) {
    // This clears its timers.
    reconsider(pool.change(instance));
    pool.remove(instance);
  }
  const left = [...groups.values()].filter(({ desired, instances }) => !desired.isRemoved || instances.length > 0);
  if (left.length < groups.size) pool.desireOnly(left.map(({ desired }) => desired));
}
