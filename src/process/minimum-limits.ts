// supervisord's `minfds` and `minprocs`.
import type { Plan } from '../config/plan/plan.ts';
import type { Addon } from '../system/addon.ts';
import { attempt, Refusal } from '../system/errors.ts';
import { limitsOn } from '../system/limits.ts';

const LIMITS = [
  { key: 'minFds', resource: 'open files', number: 7, dockerName: 'nofile' },
  { key: 'minProcs', resource: 'processes', number: 6, dockerName: 'nproc' },
] as const;

/** A limit that cannot be raised is a refusal, as in supervisord. */
export function raiseLimits(addon: Addon, plan: NonNullable<Plan['supervisord']>): void {
  for (const { key, resource, number, dockerName } of LIMITS) {
    const least = plan[key];
    if (least <= 0 || addon.raiseLimit(number, least) === 0) continue;
    const hard = attempt(() => limitsOn(resource).hard);
    const name = key.toLowerCase();
    const what = `${name} is ${least}, and the limit on ${resource} cannot be raised ${hard ? `above ${hard}` : 'that far'}`;
    throw new Refusal(`${what}. Raise the container's (--ulimit ${dockerName}=${least}), or lower ${name}`);
  }
}
