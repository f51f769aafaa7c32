// The times that a schedule names. Pure.
import { Cron, CronDate, CronPattern } from 'croner';
import { CRON_DIALECT, dialectOf, type Schedule } from '../config/values/schedule.ts';
import { keepingPace, offsetAt, onceEach, type TimeAfter } from './offsets.ts';

export type { TimeAfter };

const DAY_MS = 86_400_000;

const listOf = (marks: readonly number[]): string => marks.flatMap((mark, value) => (mark ? [value] : [])).join(',');

/**
 * When daylight saving time changes, a schedule for every hour keeps its pace. Any other names times of the day, and
 * each runs once. croner tells the two kinds apart by their spelling, so `0 0-23/2` is respelled here as a list.
 */
function respell(expression: string): string {
  const { pattern, second, minute, hour } = new CronPattern(expression, undefined, CRON_DIALECT);
  const hours = hour.every(Boolean) ? '*' : listOf(hour);
  return [listOf(second), listOf(minute), hours, ...pattern.split(' ').slice(-3)].join(' ');
}

function finderOf(pattern: string, zone: string | null): TimeAfter {
  // An offset needs no Intl, which costs megabytes.
  const where = zone === 'UTC' ? { utcOffset: 0 } : { timezone: zone ?? undefined };
  const cron = new Cron(pattern, { ...dialectOf(pattern), ...where });
  return (wallMs) => cron.nextRun(new Date(wallMs))?.getTime() ?? Number.POSITIVE_INFINITY;
}

/** What a clock in the zone shows, as if that were UTC. */
function shownAt(wallMs: number, zone: string | null): number {
  const { year, month, day, hour, minute, second } = new CronDate(new Date(wallMs), zone ?? undefined);
  return Date.UTC(year, month, day, hour, minute, second);
}

const printShown = (shown: number): string => new Date(shown).toISOString().slice(0, 19);

/** croner drops a time that daylight saving skips if the clock lands on the next day, as it does in America/Nuuk. */
function withSkippedEvenings(pattern: string, zone: string | null): TimeAfter {
  const [inZone, asWritten] = [finderOf(pattern, zone), finderOf(pattern, 'UTC')];
  return (wallMs) => {
    const [next, written] = [inZone(wallMs), asWritten(shownAt(wallMs, zone))];
    if (next === Number.POSITIVE_INFINITY || written >= shownAt(next, zone)) return next;
    const midnight = new CronDate(printShown(Math.ceil(written / DAY_MS) * DAY_MS), zone ?? undefined).getTime();
    const isSkipped = midnight > wallMs && shownAt(midnight - 1, zone) < written;
    return isSkipped ? Math.min(midnight, next) : next;
  };
}

export function timesOf({ expression, zone, rules }: Schedule): TimeAfter {
  const pattern = respell(expression);
  const keepsItsPace = zone === 'UTC' || pattern.split(' ')[2] === '*';
  if (rules) return (keepsItsPace ? keepingPace : onceEach)(finderOf(pattern, 'UTC'), rules);
  return keepsItsPace ? finderOf(pattern, zone) : withSkippedEvenings(pattern, zone);
}

export function nextTimes(schedule: Schedule, from: number, count: number): readonly number[] {
  const after = timesOf(schedule);
  const times: number[] = [];
  while (times.length < count) times.push(after(times.at(-1) ?? from));
  return times;
}

/** As a clock in the schedule's zone shows it, such as `2027-03-28 03:00:00 +02:00`. */
export function printTime({ zone, rules }: Schedule, wallMs: number): string {
  const shown = rules ? wallMs + offsetAt(rules, wallMs).offset : shownAt(wallMs, zone);
  const offset = Math.round((shown - wallMs) / 60_000) * 60_000;
  const hoursAndMinutes = new Date(Math.abs(offset)).toISOString().slice(11, 16);
  return `${printShown(shown).replace('T', ' ')} ${offset < 0 ? '-' : '+'}${hoursAndMinutes}`;
}
