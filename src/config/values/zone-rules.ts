// Reads a time zone that has no name: a POSIX TZ such as JST-9, or a zone file such as a mounted /etc/localtime.
// Node knows zones only by name, and takes that of /etc/localtime from the link, whatever is mounted on its target.

/** `Mm.w.d/time`: weekday d of week w of month m, where week 5 is the last. */
export interface YearlyChange {
  readonly month: number;
  readonly week: number;
  readonly weekday: number;
  /** Milliseconds after local midnight. */
  readonly time: number;
}

/** Offsets are milliseconds east of UTC. */
export interface ZoneRules {
  /** The POSIX form of the rest, which holds after the last of `earlier`. */
  readonly text: string;
  readonly offset: number;
  readonly summer: { readonly offset: number; readonly start: YearlyChange; readonly end: YearlyChange } | null;
  /** Each offset holds until its time, in milliseconds since 1970. */
  readonly earlier: readonly { readonly offset: number; readonly until: number }[];
}

const HOUR = 3_600_000;
const NAME = String.raw`(?:[A-Za-z]{3,}|<[\w+-]{3,}>)`;
const TIME = String.raw`([+-]?\d{1,3}(?::\d\d){0,2})`;
const CHANGE = String.raw`,M((?:[1-9]|1[0-2])\.[1-5]\.[0-6])(?:/${TIME})?`;
const POSIX_TZ = `^${NAME}${TIME}(?:${NAME}${TIME}?${CHANGE}${CHANGE})?$`;

function millisecondsOf(time: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = time.replace(/^[+-]/, '').split(':').map(Number);
  return (time.startsWith('-') ? -1 : 1) * (hours * HOUR + minutes * 60_000 + seconds * 1000);
}

function changeOf(date: string, time: string = '2'): YearlyChange {
  const [month = 1, week = 1, weekday = 0] = date.split('.').map(Number);
  return { month, week, weekday, time: millisecondsOf(time) };
}

/** Null if it is not one, or has a summer time whose dates are missing or are days of the year. */
export function rulesOfPosixTz(text: string): ZoneRules | null {
  const [, west, summerWest, start, startTime, end, endTime] = new RegExp(POSIX_TZ).exec(text) ?? [];
  if (west === undefined) return null;
  // POSIX counts westward.
  const offset = 0 - millisecondsOf(west);
  const summerOffset = summerWest === undefined ? offset + HOUR : 0 - millisecondsOf(summerWest);
  if (Math.max(Math.abs(offset), Math.abs(summerOffset)) >= 24 * HOUR) return null;
  const summer =
    start && end ? { offset: summerOffset, start: changeOf(start, startTime), end: changeOf(end, endTime) } : null;
  return { text, offset, summer, earlier: [] };
}

const HEADER_SIZE = 44;

/** The format is RFC 8536's: a header and its data with 32-bit times, the same with 64-bit times, and a POSIX TZ. */
export function rulesOfZoneFile(bytes: Uint8Array): ZoneRules | null {
  const file = Buffer.from(bytes);
  const blockAt = (start: number, timeSize: number): { times: number; end: number } => {
    const count = (place: number): number => file.readUInt32BE(start + 20 + 4 * place);
    const marksAndLeaps = count(0) + count(1) + count(2) * (timeSize + 4);
    const size = marksAndLeaps + count(3) * (timeSize + 1) + count(4) * 6 + count(5);
    return { times: count(3), end: start + HEADER_SIZE + size };
  };
  if (!/^TZif[2-9]/.test(file.toString('latin1', 0, 5))) return null;
  try {
    const second = blockAt(0, 4).end;
    const { times, end } = blockAt(second, 8);
    const rules = rulesOfPosixTz(file.toString('latin1', end).trim());
    if (!rules) return null;
    const timesAt = second + HEADER_SIZE;
    const [kindsAt, offsetsAt] = [timesAt + 8 * times, timesAt + 9 * times];
    const earlier = Array.from({ length: times }, (_each, at) => ({
      offset: 1000 * file.readInt32BE(offsetsAt + 6 * (at === 0 ? 0 : file.readUInt8(kindsAt + at - 1))),
      until: 1000 * Number(file.readBigInt64BE(timesAt + 8 * at)),
    }));
    return { ...rules, earlier };
  } catch (error) {
    if (error instanceof RangeError) return null;
    throw error;
  }
}
