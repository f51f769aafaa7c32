// What a remembered success is matched by.
import type * as Crypto from 'node:crypto';
import { commandOf, mostInstancesOf } from '../config/plan/instance-command.ts';
import type { Plan } from '../config/plan/plan.ts';

const OF_A_PLAN = 'plan:';

function sha256(text: string, encoding: 'latin1' | 'utf8'): string {
  return (require('node:crypto') as typeof Crypto).createHash('sha256').update(text, encoding).digest('hex');
}

export function fingerprintOf({ programs, isPool }: Plan): string {
  const work = programs.map((program) => ({
    name: program.name,
    key: program.settings.holdKey,
    commands: Array.from(
      { length: mostInstancesOf(program) },
      (_none, instance) => commandOf(program, instance, null).arguments,
    ),
  }));
  const [first] = work;
  if (!isPool && first?.key === null) return sha256(first.commands.flat().join('\0'), 'latin1');
  return OF_A_PLAN + sha256(JSON.stringify(work.sort((one, other) => (one.name < other.name ? -1 : 1))), 'utf8');
}

/** A release that knows only version 1 would take any other for another command's, and write over it. */
export function isOfVersion1(fingerprint: string): boolean {
  return !fingerprint.startsWith(OF_A_PLAN);
}
