// What other tools call things that runagain writes in another way. The nearest known name would mislead for these.
import { fold } from './raw-setting.ts';

const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^(min(instances|replicas|processes)|max(replicas|processes))$/, 'A range is written as --instances MIN-MAX'],
  [/^(replicas|numprocs)$/, 'The number of copies is --instances'],
  [/^(timezone|tz|crontz)$/, 'Put the zone in the schedule: "CRON_TZ=Europe/Paris 0 3 * * *"'],
  [/^cron(tab)?$/, 'A cron time is given with --schedule'],
  [/^(dependson|requires|needs)$/, 'Order programs with dependsOn, under a program in a --config file'],
];

/** The sentence that follows "unknown option", whether the name is a flag's, a variable's or a key's. */
export function adviceForForeignName(name: string): string | undefined {
  return ADVICE.find(([pattern]) => pattern.test(fold(name)))?.[1];
}
