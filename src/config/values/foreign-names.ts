// What other tools call things that runagain writes in another way. The nearest known name would mislead for these.
import { printDuration } from './quantities.ts';
import { fold } from './raw-setting.ts';

const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^(min(instances|replicas|processes)|max(replicas|processes))$/, 'A range is written as --instances MIN-MAX'],
  [/^(replicas|numprocs)$/, 'The number of copies is --instances'],
  [/^(timezone|tz|crontz)$/, 'Put the zone in the schedule: "CRON_TZ=Europe/Paris 0 3 * * *"'],
  [/^cron(tab)?$/, 'A cron time is given with --schedule'],
  [/^(dependson|requires|needs)$/, 'Order programs with dependsOn, under a program in a --config file'],
  [/^maxmemoryrestart$/, "pm2's max_memory_restart is maxMemory, or --max-memory, with a size such as 300Mi"],
  [/^maxrestarts$/, "pm2's max_restarts is nearest to maxRetries, or --max-retries"],
];

/** pm2's durations, by their folded names, with the key that each becomes. pm2 counts in milliseconds. */
const PM2_DURATIONS: ReadonlyMap<string, string> = new Map([
  ['killtimeout', 'stopTimeout'],
  ['listentimeout', 'readyTimeout'],
  ['expbackoffrestartdelay', 'backoff'],
]);

/** A bare number as the milliseconds that pm2 takes it for. */
const asMilliseconds = (value: string): string | undefined =>
  /^\d{1,12}$/.test(value.trim()) ? printDuration(Number(value)) : undefined;

/** The sentence that follows "unknown option", whether the name is a flag's, a variable's or a key's. */
export function adviceForForeignName(name: string, value: string = ''): string | undefined {
  const key = PM2_DURATIONS.get(fold(name));
  if (key === undefined) return ADVICE.find(([pattern]) => pattern.test(fold(name)))?.[1];
  const duration = asMilliseconds(value) ?? 'DURATION';
  const flag = `--${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
  return `That is pm2's, in milliseconds, and a bare number here is seconds. Write "${key}: ${duration}" or ${flag} ${duration}`;
}

/** Two of pm2's keys are also spellings of ours, where a bare number is seconds. */
export function doubtOfPm2Key(key: string, value: string): string | undefined {
  const duration = Number(value) >= 100 && asMilliseconds(value);
  if (!duration || !['restart_delay', 'min_uptime'].includes(key)) return undefined;
  const meant = key === 'min_uptime' ? 'resetAfter' : 'restartDelay';
  return `${value} means ${value} seconds here. If it is pm2's milliseconds, write "${meant}: ${duration}", and otherwise ${value}s`;
}
