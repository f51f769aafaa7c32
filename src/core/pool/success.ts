// A held success, which a named state directory remembers so that the next container does not do the work again.
import type { Program } from '../../config/plan/plan.ts';
import { type Instance, resultOf } from '../instance/instance.ts';
import { holdsOn } from '../instance/results.ts';
import type { Result } from '../instance/state.ts';
import type { Success } from '../protocol.ts';
import { isStaying } from './blocks.ts';
import { decidersOf, decidingPrograms, heldBy } from './deciders.ts';
import { allOf, groupsOf, hasOldProgram, type Pool } from './state.ts';

/** Whether a remembered success holds this program too. A sidecar that went on beside the hold runs again. */
export function sharesSuccess(pool: Readonly<Pool>, program: Program, { result, programs }: Success): boolean {
  const isAwaitedJob = pool.plan.programs.some(({ dependsOn }) =>
    dependsOn.some((each) => each.program === program.name && each.condition === 'completed'),
  );
  const isDeciding = decidingPrograms(pool).some((each) => each.program === program);
  return holdsOn(program.settings, result) && (isDeciding || (programs?.includes(program.name) ?? isAwaitedJob));
}

const isSuccess = (result: Result | null | undefined): result is Result =>
  result?.exitCode === 0 && result.reason !== 'Stopped';

/** A success is remembered for the plan, which is more than was done after a scale-down or before a reload's runs. */
function coversPlan(pool: Readonly<Pool>): boolean {
  const isFullSize = decidingPrograms(pool).every(({ program, count }) => count >= program.instances);
  return isFullSize && decidersOf(pool).every((each) => isSuccess(resultOf(each)) && !hasOldProgram(pool, each));
}

function programsThatSucceeded(pool: Readonly<Pool>): readonly string[] {
  const hasSucceeded = (instance: Instance): boolean => !isStaying(pool, instance) || isSuccess(resultOf(instance));
  return [...groupsOf(pool)].flatMap(([name, { desired, instances }]) =>
    desired.count > 0 && instances.every(hasSucceeded) ? name : [],
  );
}

/** Whether a named state directory is to remember a success: one that has just been reached, or the one that it has. */
export function successToRemember(pool: Readonly<Pool>): Success | 'as before' | null {
  const { phase, totals, decidedBy } = pool;
  const decider = phase.name === 'finished' ? pool.instances[decidedBy ?? -1] : heldBy(pool);
  const result = phase.name === 'finished' ? phase.result : decider && resultOf(decider);
  if (decider && isSuccess(result) && holdsOn(decider.program.settings, result) && coversPlan(pool))
    return { result, programs: programsThatSucceeded(pool) };
  // A supervisor that is stopped before it runs anything has not undone the success.
  const hasRun = totals.clean + totals.failed + totals.recycled > 0;
  return (result || pool.stop) && !hasRun && allOf(pool).every(({ run }) => !run) ? 'as before' : null;
}
