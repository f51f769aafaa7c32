// When the failures of one instance must not end the container, because others are doing well.
import { hasFailed, type Instance, resultOf } from '../instance/instance.ts';
import { holdsOn } from '../instance/results.ts';
import { isHang } from '../instance/state.ts';
import { isJob } from '../instance/verdict.ts';
import { activeOf } from './blocks.ts';
import { upFrom } from './readiness.ts';
import { allOf, type Pool } from './state.ts';

/** One that is only starting again after a recycle or a pause counts, or that moment would end the container. */
function othersDoingWell(pool: Readonly<Pool>, { key }: Instance, now: number): readonly Instance[] {
  const isSound = (other: Instance): boolean =>
    other.lastCode === 0 && other.streak.failures === 0 && !isHang(other.run?.cause) && !hasFailed(other);
  return activeOf(pool, allOf(pool)).filter(
    (other) => other.key !== key && (isSound(other) || now >= upFrom(pool, other)),
  );
}

/** What came after the container's start, and has never worked, must not cost the workers that are good. */
export function isProtected(pool: Readonly<Pool>, instance: Instance, now: number): boolean {
  return instance.isOnProbation && othersDoingWell(pool, instance, now).some((other) => !resultOf(other));
}

function hasQuorum(pool: Readonly<Pool>, instance: Instance, now: number): boolean {
  const { minReady } = instance.program.settings;
  const isSibling = ({ name }: Instance): boolean => name.program === instance.name.program;
  return minReady !== null && othersDoingWell(pool, instance, now).filter(isSibling).length >= minReady;
}

/** Whether it is retried beyond --max-retries. A job is not, since a migration must not be repeated without end. */
export function isSpared(pool: Readonly<Pool>, instance: Instance, now: number): boolean {
  const { settings } = instance.program;
  const wouldEndContainer = settings.essential && !holdsOn(settings, { reason: 'RetriesExhausted', exitCode: 1 });
  return hasQuorum(pool, instance, now) || (wouldEndContainer && !isJob(settings) && isProtected(pool, instance, now));
}
