// The syntax of --schedule. The cron library is loaded only when a schedule is read.
import type * as Croner from 'croner';
import { didYouMean } from './nearest.ts';
import { BadValue, quote, unquote } from './raw-setting.ts';
import type { Syntax } from './value-type.ts';
import { rulesOfPosixTz, rulesOfZoneFile, type ZoneRules } from './zone-rules.ts';

export interface Schedule {
  /** Five or six fields with one space between them, or a name such as `@hourly`. */
  readonly expression: string;
  /** An IANA name, or the text of `rules`. Null stands for the system's zone, which is UTC in most images. */
  readonly zone: string | null;
  /** Set for a zone that has no name. */
  readonly rules?: ZoneRules;
}

/** `0/5` is allowed, as it is in a Kubernetes CronJob. */
export const CRON_DIALECT = { sloppyRanges: true, fixedTimeRule: 'no-wildcard' } as const;

/** As in Debian's cron, a day must match both day fields if either starts with `*`, and otherwise one of them. */
export function dialectOf(expression: string): typeof CRON_DIALECT & { readonly domAndDow: boolean } {
  const [dayOfMonth = '', , dayOfWeek = ''] = expression.split(' ').slice(-3);
  return { ...CRON_DIALECT, domAndDow: dayOfMonth.startsWith('*') || dayOfWeek.startsWith('*') };
}

const NICKNAMES = ['@hourly', '@daily', '@midnight', '@weekly', '@monthly', '@yearly', '@annually'];
const FIELDS = [
  { name: 'second', values: '0 to 59', example: '0,30 or */10' },
  { name: 'minute', values: '0 to 59', example: '30, 0,30 or */5' },
  { name: 'hour', values: '0 to 23', example: '3, 9-17 or */6' },
  { name: 'day of the month', values: '1 to 31, or L for the last', example: '1, 1,15 or 1-7' },
  { name: 'month', values: '1 to 12, or JAN to DEC', example: '6, JAN-MAR or */3' },
  { name: 'day of the week', values: '0 to 7 (both are Sunday), or SUN to SAT', example: '1, MON-FRI or SAT,SUN' },
] as const;
const DAY_FIELDS = [3, 5];
// ICU takes other abbreviations too, and reads BST as Bangladesh.
const THREE_LETTER_ZONES = /^(UTC|UCT|GMT|EST|MST|HST|CET|EET|MET|WET|PRC|ROC|ROK)$/i;

const croner = (): typeof Croner => require('croner') as typeof Croner;

function succeeds(action: () => unknown): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}

/** Node carries its own zone data, so the image needs none. */
function zoneNamed(text: string): string {
  const name = text.replace(/^:?(.*\/zoneinfo\/(posix\/)?)?/, '');
  // UTC is told by its name, since Intl costs megabytes.
  if (/^(Etc\/)?(UTC|GMT)0?$/i.test(name)) return 'UTC';
  const isName = /^[a-z]/i.test(name) && (name.length !== 3 || THREE_LETTER_ZONES.test(name));
  if (isName && succeeds(() => new Intl.DateTimeFormat('en-US', { timeZone: name }))) return name;
  const fix = didYouMean(name, Intl.supportedValuesOf('timeZone'), 'Use a name such as Europe/Paris or UTC');
  throw new BadValue(`names an unknown time zone, ${quote(text)}. ${fix}`);
}

function checkNickname(word: string): void {
  if (NICKNAMES.includes(word)) return;
  if (word === '@reboot') throw new BadValue('is not a time. To run once at the start, use --restart never instead');
  if (word.startsWith('@every')) throw new BadValue('is not a cron time. Write it like "*/5 * * * *"');
  throw new BadValue(`is not a known name. ${didYouMean(word, NICKNAMES, `Use one of ${NICKNAMES.join(', ')}`)}`);
}

function isValid(field: string, place: number): boolean {
  // A "?" elsewhere is the mark of a dialect whose sixth field is a year, which would be misread here.
  if (field.includes('?') && !DAY_FIELDS.includes(place)) return false;
  // The library takes "/5" for "*/5", so "* /5 * * * *" would run every second.
  if (field.startsWith('/')) return false;
  const alone = FIELDS.map((_field, index) => (index === place ? field : '*')).join(' ');
  return succeeds(() => new (croner().CronPattern)(alone, undefined, CRON_DIALECT));
}

function adviceFor(field: string, { values, example }: (typeof FIELDS)[number]): string {
  if (/^\/\d/.test(field)) return `A step needs a start, with no space before the "/": write *${field}`;
  if (/[^ -~]/.test(field)) return 'It has a character that is not ASCII. Type plain quotes and hyphens';
  const [, from, to] = /^(\w+)-(\w+)$/.exec(field) ?? [];
  if (Number(from) > Number(to)) return `A range cannot wrap around, so write two, with a comma. Use ${values}`;
  if (/\/\d+$/.test(field)) return `A step counts within its own field. Use ${values}, written like ${example}`;
  return `Use ${values}, written like ${example}`;
}

const ONLY_TIMES = 'Leave out any year, user or command, and give a zone first, as CRON_TZ=Europe/Paris';

function adviceForCount(fields: readonly string[]): string {
  if (fields.length > 6) return ONLY_TIMES;
  if (NICKNAMES.includes(`@${fields.join(' ').toLowerCase()}`)) return `Write "@${fields.join(' ').toLowerCase()}"`;
  return 'Put them in quotes: "*/5 * * * *" is every 5 minutes, and "0 3 * * *" is 03:00';
}

function checkFields(fields: readonly string[]): void {
  if (fields.length < 5 || fields.length > 6) {
    const advice = adviceForCount(fields);
    throw new BadValue(
      `has ${fields.length} field${fields.length === 1 ? '' : 's'}, and needs five: minute, hour, day of the month, month and day of the week. ${advice}`,
    );
  }
  for (const [place, meaning] of FIELDS.entries()) {
    const field = fields[place + fields.length - FIELDS.length];
    if (field === undefined || isValid(field, place)) continue;
    const excess = place === FIELDS.length - 1 ? `. ${ONLY_TIMES}` : '';
    const order = fields.length === 6 ? `. Of six fields, the first is the second${excess}` : '';
    throw new BadValue(`has ${quote(field)} as its ${meaning.name}. ${adviceFor(field, meaning)}${order}`);
  }
  // No field names a year, so any start will do.
  if (!new (croner().Cron)(fields.join(' '), { ...dialectOf(fields.join(' ')), utcOffset: 0 }).nextRun(new Date(0))) {
    throw new BadValue('never comes, since that month has no such day. Use an earlier day, or L for the last one');
  }
}

export const schedule: Syntax<Schedule> = {
  schema: { type: 'string' },
  form: 'one cron time in quotes, such as "0 3,15 * * *"',
  print: ({ expression, zone, rules }) => (zone === null || rules ? expression : `CRON_TZ=${zone} ${expression}`),
  parse(text: string): Schedule {
    const [, zone, rest = ''] = /^(?:(?:CRON_)?TZ=(\S*))?(.*)$/is.exec(text.trim()) ?? [];
    const fields = rest.split(/\s+/).filter(Boolean);
    const isNickname = rest.trim().startsWith('@');
    const expression = isNickname ? fields.join(' ').toLowerCase() : fields.join(' ');
    if (isNickname) checkNickname(expression);
    else checkFields(fields);
    return { expression, zone: zone === undefined ? null : zoneNamed(unquote(zone)) };
  },
};

const SYSTEM_ZONE_FILE = '/etc/localtime';

/**
 * Gives a schedule with no CRON_TZ the zone that `date` would use: that of the variable TZ, or else of /etc/localtime.
 * `readFile` gives undefined for a file that is missing. Throws a BadValue that goes on from "TZ".
 */
export function inZoneOf(
  given: Schedule,
  tz: string | undefined,
  readFile: (path: string) => Uint8Array | undefined = () => undefined,
): Schedule {
  if (given.zone !== null) return given;
  const text = unquote(tz ?? '');
  const path = text.replace(/^:/, '') || SYSTEM_ZONE_FILE;
  const file = path.startsWith('/') ? readFile(path) : undefined;
  const rules = file ? rulesOfZoneFile(file) : /^(UTC|GMT)0$/.test(path) ? null : rulesOfPosixTz(path);
  if (rules) return { ...given, zone: rules.text, rules };
  if (path !== SYSTEM_ZONE_FILE) return { ...given, zone: zoneNamed(text) };
  // An empty file stands for UTC.
  if (!file?.length) return given;
  throw new BadValue(`does not name the zone, and ${path} cannot be read as one. Set it, as in TZ=Europe/Paris`);
}
