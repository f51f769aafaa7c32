// When an instance, a program and the supervisor are ready. Each answer is a monotonic time, so none needs a timer.
import { hasFailed, type Instance, isAtWork, isFinished, resultOf } from '../instance/instance.ts';
import { instanceReadyFrom } from '../instance/readiness.ts';
import { isHang } from '../instance/state.ts';
import { activeOf, blockOf } from './blocks.ts';
import { isRedisDown } from './redis.ts';
import { desiredOf, type Group, groupsOf, type Pool, retiredOf } from './state.ts';

/** When it can take work. That is all that `dependsOn` asks, while a probe also asks that its program has worked. */
export function upFrom(pool: Readonly<Pool>, instance: Instance): number {
  const block = blockOf(pool, instance);
  if (pool.stop || (block !== null && block !== 'dependency')) return Infinity;
  // Until a replacement has passed, the run that it is to replace still does the work.
  const old = retiredOf(pool, instance).find(isAtWork);
  return Math.min(instanceReadyFrom(instance), old ? instanceReadyFrom(old) : Infinity);
}

/** Its program has yet to prove its first release. A schedule, and a success that is remembered, need no proof. */
function awaitsProof(pool: Readonly<Pool>, instance: Instance): boolean {
  const { hasWorked, program } = desiredOf(pool, instance);
  return !hasWorked && program.settings.schedule === null && resultOf(instance) === null;
}

export function readyFromOf(pool: Readonly<Pool>, instance: Instance): number {
  const isCutOff = isRedisDown(desiredOf(pool, instance)) && resultOf(instance) === null;
  return isCutOff || awaitsProof(pool, instance) ? Infinity : upFrom(pool, instance);
}

/** A range must not drop out of service while the instances that its backlog has added are starting. */
export function isExcused(pool: Readonly<Pool>, instance: Instance): boolean {
  const { program, isOnProbation, lastRun, run, waitingFor } = instance;
  const isGrowth = program.range !== null && isOnProbation && lastRun === null;
  const isInTrouble = isHang(run?.cause) || hasFailed(instance) || Boolean(waitingFor?.length);
  return isGrowth && !isInTrouble && blockOf(pool, instance) === null && desiredOf(pool, instance).hasWorked;
}

/** A program at 0 instances is ready for work. One that is paused is not judged. */
export function isJudged(pool: Readonly<Pool>, { desired, instances }: Group): boolean {
  const { program, mode, isRemoved } = desired;
  return !isRemoved && (activeOf(pool, instances).length > 0 || (program.range !== null && mode === 'run'));
}

/** `timeOf` says when one instance is ready. */
export function programReadyFrom(pool: Readonly<Pool>, group: Group, timeOf: typeof upFrom = readyFromOf): number {
  if (pool.stop || !isJudged(pool, group)) return Infinity;
  const { program, awaits, hasWorked } = group.desired;
  const { minReady } = program.settings;
  const active = activeOf(pool, group.instances);
  const judged = active.filter((instance) => !isExcused(pool, instance));
  if (judged.length === 0) return awaits.length > 0 || !hasWorked || isRedisDown(group.desired) ? Infinity : -Infinity;
  const times = (minReady === null ? judged : active).map((instance) => timeOf(pool, instance));
  times.sort((one, other) => Number(one > other) - Number(one < other));
  return times[Math.min(minReady ?? Infinity, judged.length) - 1] ?? Infinity;
}

/** An instance that is down, if so many are that the program cannot be ready. */
export function fatalFailureOf(
  pool: Readonly<Pool>,
  { desired, instances }: Group,
  isDown: (instance: Instance) => boolean = hasFailed,
): Instance | undefined {
  const active = activeOf(pool, instances);
  const down = active.filter(isDown);
  const needed = Math.min(desired.program.settings.minReady ?? Infinity, active.length);
  return active.length - down.length < needed ? down[0] : undefined;
}

/** The time from which this program no longer keeps the supervisor from being ready. */
export function allowsReadyFrom(pool: Readonly<Pool>, group: Group): number {
  const { essential, failureMakesUnready } = group.desired.program.settings;
  if (!isJudged(pool, group)) return -Infinity;
  if (essential) return programReadyFrom(pool, group);
  return failureMakesUnready && fatalFailureOf(pool, group) ? Infinity : -Infinity;
}

/** Every essential program that is not paused must be ready, and at least one instance or idle range. */
export function readyFrom(pool: Readonly<Pool>): number {
  if (pool.stop) return Infinity;
  let [all, first] = [-Infinity, Infinity];
  for (const group of groupsOf(pool).values()) {
    all = Math.max(all, allowsReadyFrom(pool, group));
    if (group.desired.program.range) first = Math.min(first, programReadyFrom(pool, group));
    for (const each of group.instances) if (!isFinished(each)) first = Math.min(first, readyFromOf(pool, each));
  }
  return Math.max(all, first);
}
