import { expect, test } from 'vitest';
import { BadValue } from '../../../src/config/values/raw-setting.ts';
import { inZoneOf, schedule } from '../../../src/config/values/schedule.ts';
import { nextTimes, printTime } from '../../../src/schedule/times.ts';

function timesFrom(text: string, from: string, count: number) {
  const parsed = inZoneOf(schedule.parse(text), 'UTC');
  return nextTimes(parsed, Date.parse(from), count).map((time) => printTime(parsed, time));
}

test.each<[string, string]>([
  ['*/5 * * * *', '2027-01-01 10:05:00 +00:00'],
  [' 0/5\t*  * * *\r\n', '2027-01-01 10:05:00 +00:00'],
  ['*/10 * * * * *', '2027-01-01 10:00:10 +00:00'],
  ['0 0 12 ? * mon', '2027-01-04 12:00:00 +00:00'],
  ['0 0 * * 7', '2027-01-03 00:00:00 +00:00'],
  ['0 0 15 * MON', '2027-01-04 00:00:00 +00:00'],
  ['0 0 L FEB *', '2027-02-28 00:00:00 +00:00'],
  ['0 0 29 2 *', '2028-02-29 00:00:00 +00:00'],
  ['@hourly', '2027-01-01 11:00:00 +00:00'],
  ['@Daily', '2027-01-02 00:00:00 +00:00'],
  ['@midnight', '2027-01-02 00:00:00 +00:00'],
  ['@weekly', '2027-01-03 00:00:00 +00:00'],
  ['@monthly', '2027-02-01 00:00:00 +00:00'],
  ['@yearly', '2028-01-01 00:00:00 +00:00'],
  ['@annually', '2028-01-01 00:00:00 +00:00'],
  ['CRON_TZ=Asia/Kathmandu @hourly', '2027-01-01 16:00:00 +05:45'],
  ['TZ="America/St_Johns" 0 9 * * *', '2027-01-01 09:00:00 -03:30'],
])('after 10:00 UTC on a Friday, %j comes at %s, and is printed as it is read', (text, time) => {
  expect(timesFrom(text, '2027-01-01T10:00:00Z', 1)).toEqual([time]);
  expect(schedule.parse(schedule.print(schedule.parse(text)))).toStrictEqual(schedule.parse(text));
});

test.each<[string, RegExp]>([
  ['60 * * * *', /"60" as its minute. Use 0 to 59/],
  ['* 24 * * *', /"24" as its hour. Use 0 to 23/],
  ['0 3:30 * * *', /"3:30" as its hour/],
  ['0 22-2 * * *', /"22-2" as its hour. A range cannot wrap/],
  ['*/90 * * * *', /"\*\/90" as its minute. A step counts within its own field/],
  ['*/0 * * * *', /as its minute/],
  ['* * 0 * *', /"0" as its day of the month. Use 1 to 31/],
  ['* * * 13 *', /"13" as its month/],
  ['* * * * Monday', /"Monday" as its day of the week.*MON-FRI/],
  ['61 * * * * *', /"61" as its second/],
  ['* * * * * ./report', /".\/report" as its day of the week.*Of six fields/],
  ['0 12 * * ? *', /"\?" as its month.*Of six fields/],
  ['* * * * * root ./report', /has 7 fields.*Leave out any year, user or command/],
  ['* * * *', /has 4 fields, and needs five/],
  ['5m', /has 1 field,.*in quotes/],
  ['CRON_TZ=UTC', /has 0 fields/],
  ['0 0 30 2 *', /never comes/],
  ['0 0 31 APR,JUN *', /never comes/],
  ['@hourley', /Did you mean @hourly\?/],
  ['@reboot', /--restart never/],
  ['@every 5m', /Write it like/],
  ['CRON_TZ=Europe/Pariss @daily', /unknown time zone, "Europe\/Pariss". Did you mean Europe\/Paris\?/],
  ['CRON_TZ=Paris @daily', /Did you mean Europe\/Paris\?/],
  ['CRON_TZ=BST @daily', /unknown time zone, "BST". Use a name such as/],
  ['CRON_TZ=+02:00 @daily', /unknown time zone/],
  ['CRON_TZ= @daily', /unknown time zone/],
])('%j is refused with %s', (text, problem) => {
  expect(() => schedule.parse(text)).toThrow(BadValue);
  expect(() => schedule.parse(text)).toThrow(problem);
});

test.each<[string | undefined, string | null]>([
  [undefined, null],
  ['', null],
  [':/etc/localtime', null],
  ['UTC0', 'UTC'],
  ['Etc/UTC', 'UTC'],
  ['"Europe/Paris"', 'Europe/Paris'],
  [':Europe/Paris', 'Europe/Paris'],
  ['/usr/share/zoneinfo/Europe/Paris', 'Europe/Paris'],
])('TZ=%j is the zone %j', (tz, zone) => {
  expect(inZoneOf(schedule.parse('@daily'), tz)).toStrictEqual({ expression: '@daily', zone });
});

test('a TZ that names no zone is refused, unless CRON_TZ stands in for it', () => {
  expect(() => inZoneOf(schedule.parse('@daily'), 'CET-1CEST')).toThrow(/unknown time zone, "CET-1CEST"/);
  expect(inZoneOf(schedule.parse('CRON_TZ=Asia/Tokyo @daily'), 'CET-1CEST').zone).toBe('Asia/Tokyo');
});

const briefly = (time: string) => `${time.slice(8, 16)} ${time.slice(20, 23)}`;

// Paris goes from 02:00 to 03:00 on 28 March 2027, and from 03:00 back to 02:00 on 31 October.
const [SPRING, AUTUMN] = ['2027-03-28T01:10:00+01:00', '2027-10-31T01:10:00+02:00'];

test.each<[string, string, string[]]>([
  ['30 2 * * *', SPRING, ['28 03:00 +02', '29 02:30 +02']],
  ['30 2,14 * * *', SPRING, ['28 03:00 +02', '28 14:30 +02']],
  ['0 2,3 * * *', SPRING, ['28 03:00 +02', '29 02:00 +02']],
  ['0 */2 * * *', SPRING, ['28 03:00 +02', '28 04:00 +02']],
  ['*/10 2 * * *', SPRING, ['28 03:00 +02', '29 02:00 +02']],
  ['*/30 * * * *', SPRING, ['28 01:30 +01', '28 03:00 +02', '28 03:30 +02']],
  ['30 2 * * *', AUTUMN, ['31 02:30 +02', '01 02:30 +01']],
  ['0 */2 * * *', AUTUMN, ['31 02:00 +02', '31 04:00 +01']],
  ['*/30 2 * * *', AUTUMN, ['31 02:00 +02', '31 02:30 +02', '01 02:00 +01']],
  ['30 2 * * *', '2027-10-31T02:10:00+01:00', ['01 02:30 +01']],
  ['@hourly', AUTUMN, ['31 02:00 +02', '31 02:00 +01', '31 03:00 +01']],
  ['0 0-23 * * *', AUTUMN, ['31 02:00 +02', '31 02:00 +01', '31 03:00 +01']],
])('in Paris, %j from %s comes at %j', (expression, from, times) => {
  const found = timesFrom(`CRON_TZ=Europe/Paris ${expression}`, from, times.length);
  expect(found.map(briefly)).toEqual(times);
});

// Nuuk goes from 23:00 on Saturday 27 March 2027 to midnight, and on 30 October from midnight back to 23:00.
test.each<[string, string, string[]]>([
  ['30 23 * * *', '2027-03-26T12:00:00-02:00', ['26 23:30 -02', '28 00:00 -01', '28 23:30 -01']],
  ['0,30 0,23 * * *', '2027-03-27T22:59:59-02:00', ['28 00:00 -01', '28 00:30 -01']],
  ['0 23 * * SAT', '2027-03-21T12:00:00-02:00', ['28 00:00 -01', '03 23:00 -01']],
  ['30 * * * *', '2027-03-27T22:00:00-02:00', ['27 22:30 -02', '28 00:30 -01']],
  ['30 23 * * *', '2027-10-30T23:10:00-02:00', ['31 23:30 -02']],
])('in Nuuk, %j from %s comes at %j', (expression, from, times) => {
  const found = timesFrom(`CRON_TZ=America/Nuuk ${expression}`, from, times.length);
  expect(found.map(briefly)).toEqual(times);
});

test.each([
  ['America/New_York', '30 1'],
  ['America/New_York', '30 2'],
  ['America/Santiago', '0 0'],
  ['America/Santiago', '30 23'],
  ['Australia/Lord_Howe', '15 2'],
  ['Australia/Lord_Howe', '45 1'],
])('in %s, "%s * * *" comes once on every day of a year', (zone, time) => {
  const days = timesFrom(`CRON_TZ=${zone} ${time} * * *`, '2027-01-01T00:00:00Z', 365).map((each) => each.slice(0, 10));
  expect(new Set(days).size).toBe(365);
  expect(Date.parse(days.at(-1) ?? '') - Date.parse(days[0] ?? '')).toBe(364 * 86_400_000);
});

// Debian's cron 3.0pl1 ran each of these on just these days of January 2027, whose Mondays are the 4th and the 11th.
test.each<[string, number[]]>([
  ['*/1 * MON', [4, 11]],
  ['*/2 * MON', [11]],
  ['*,5 * MON', [4, 11]],
  ['1-7 * */2', [2, 3, 5, 7]],
  ['5 * */1', [5]],
  ['5 * MON', [4, 5, 11]],
  ['1-31/4 * MON', [1, 4, 5, 9, 11]],
])('"0 0 %s" comes on the days %j', (fields, days) => {
  const times = timesFrom(`0 0 ${fields}`, '2026-12-31T12:00:00Z', 12).filter((time) => time < '2027-01-12');
  expect(times.map((time) => Number(time.slice(8, 10)))).toEqual(days);
});
