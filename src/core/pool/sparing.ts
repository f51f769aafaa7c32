// When the failures of one instance must not end the container, because others are doing well.
import { hasFailed, type Instance, resultOf } from '../instance/instance.ts';
import { holdsOn } from '../instance/results.ts';
import { isHang } from '../instance/state.ts';
import { isJob } from '../instance/verdict.ts';
import { activeOf, stayingOf, waitsForDependency } from './blocks.ts';
import { upFrom } from './readiness.ts';
import { allOf, type Pool } from './state.ts';

/**
 * One that is paused, or is only starting again, counts, or a pause or a recycle would end the container. One that waits
 * for a dependency does not, since it may be waiting for the very instance that fails.
 */
function isDoingWell(pool: Readonly<Pool>, instance: Instance, now: number): boolean {
  const { lastCode, streak, run } = instance;
  const isSound = lastCode === 0 && streak.failures === 0 && !isHang(run?.cause) && !hasFailed(instance);
  return (isSound && !waitsForDependency(pool, instance)) || now >= upFrom(pool, instance);
}

/** What came after the container's start, and has never worked, must not cost the workers that are good. */
export function isProtected(pool: Readonly<Pool>, { key, isOnProbation }: Instance, now: number): boolean {
  const isGood = (other: Instance): boolean => other.key !== key && !resultOf(other) && isDoingWell(pool, other, now);
  return isOnProbation && stayingOf(pool).some(isGood);
}

function hasQuorum(pool: Readonly<Pool>, instance: Instance, now: number): boolean {
  const { minReady } = instance.program.settings;
  const isGoodSibling = (other: Instance): boolean =>
    other.key !== instance.key && other.name.program === instance.name.program && isDoingWell(pool, other, now);
  return minReady !== null && activeOf(pool, allOf(pool)).filter(isGoodSibling).length >= minReady;
}

/** Whether it is retried beyond --max-retries. A job is not, since a migration must not be repeated without end. */
export function isSpared(pool: Readonly<Pool>, instance: Instance, now: number): boolean {
  const { settings } = instance.program;
  const wouldEndContainer = settings.essential && !holdsOn(settings, { reason: 'RetriesExhausted', exitCode: 1 });
  return hasQuorum(pool, instance, now) || (wouldEndContainer && !isJob(settings) && isProtected(pool, instance, now));
}
