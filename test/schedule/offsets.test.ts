// Zones that are given by a zone file or a POSIX TZ.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { inZoneOf, schedule } from '../../src/config/values/schedule.ts';
import { nextTimes, printTime } from '../../src/schedule/times.ts';
import { needs } from '../support/needs.js';

const ZONES = '/usr/share/zoneinfo';
const FROM = Date.parse('2027-01-01T00:00:00Z');
const printedByDate = (tz: string, times: readonly number[]) =>
  execFileSync('date', ['-f', '-', '+%F %T %:z'], {
    env: { ...process.env, TZ: tz },
    input: times.map((time) => `@${time / 1000}\n`).join(''),
    encoding: 'utf8',
  })
    .trim()
    .split('\n');

test.for([
  'JST-9',
  'UTC+3',
  '<+0545>-5:45',
  'CET-1CEST,M3.5.0,M10.5.0/3',
  'AEST-10AEDT,M10.1.0,M4.1.0/3',
  `:${ZONES}/Africa/Casablanca`,
  `${ZONES}/Europe/Dublin`,
  `${ZONES}/Asia/Jerusalem`,
])('with TZ=%s, noon is when date says that it is', (tz, context) => {
  needs(context, 'tzdata', `test -e ${ZONES}/UTC`);
  const noon = inZoneOf(schedule.parse('0 12 * * *'), tz, readFileSync);
  // The files list their changes up to 2037, and give a rule for the years after.
  const times = [FROM, Date.parse('2040-01-01')].flatMap((from) => nextTimes(noon, from, 366));
  const printed = printedByDate(tz, times);
  expect(times.map((time) => printTime(noon, time))).toEqual(printed);
  expect(printed.filter((time) => !time.includes(' 12:00:00 '))).toEqual([]);
});

test.each([
  ['Europe/Paris', 'CET-1CEST,M3.5.0,M10.5.0/3', ['03-27', '10-30']],
  ['America/Nuuk', '<-02>2<-01>,M3.5.0/-1,M10.5.0/0', ['03-27', '10-30']],
  ['Australia/Lord_Howe', '<+1030>-10:30<+11>-11,M10.1.0,M4.1.0', ['04-02', '10-01']],
])('when the clocks change, %s and %s give the same times', (name, tz, days) => {
  for (const expression of ['30 2 * * *', '*/30 1,2,23 * * *', '0 */2 * * *', '*/30 * * * *', '45 1 * * *']) {
    for (const day of days) {
      const timesIn = (zone: string) =>
        nextTimes(inZoneOf(schedule.parse(expression), zone), Date.parse(`2027-${day}T12:00Z`), 60);
      expect(timesIn(tz), `${expression} from ${day}`).toEqual(timesIn(name));
    }
  }
});

test('an /etc/localtime that is no zone file is refused, with the fix', () => {
  const files = [Buffer.from('Europe/Paris\n'), Buffer.from('TZif2'.padEnd(60, '\x01'))];
  for (const file of files)
    expect(() => inZoneOf(schedule.parse('@daily'), undefined, () => file)).toThrow(/TZ=Europe\/Paris/);
});
