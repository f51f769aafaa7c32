// An outage of a program's Redis. Its address may be a guess, so it counts only once that Redis has been seen up.
import { redisOf, redisUrlOf } from '../../config/plan/servers.ts';
import type { WaitServer } from '../../config/values/wait-target.ts';
import type { Desired } from './desired.ts';

/** A reload may have changed the address since. */
function isKnown({ seenRedis, program }: Desired): boolean {
  return seenRedis !== null && seenRedis.url === redisUrlOf(program);
}

export const knownRedisOf = (desired: Desired): WaitServer | null =>
  isKnown(desired) ? redisOf(desired.program) : null;

export const isRedisDown = (desired: Desired): boolean => desired.seenRedis?.isUp === false && isKnown(desired);
