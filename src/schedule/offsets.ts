// The times of a schedule in a zone that is given by its rules. Pure.
import type { YearlyChange, ZoneRules } from '../config/values/zone-rules.ts';

/** The first time of a schedule that is later than a given one, in milliseconds since 1970. */
export type TimeAfter = (wallMs: number) => number;

const DAY_MS = 86_400_000;

/** What the clock shows when the change comes, as if that were UTC. */
function shownAtChange({ month, week, weekday, time }: YearlyChange, year: number): number {
  const first = Date.UTC(year, month - 1, 1);
  const day = first + (((weekday - new Date(first).getUTCDay() + 7) % 7) + 7 * (week - 1)) * DAY_MS;
  return (day < Date.UTC(year, month, 1) ? day : day - 7 * DAY_MS) + time;
}

/** The offset at a time, and when it next changes. */
export function offsetAt({ offset, summer, earlier }: ZoneRules, wallMs: number): ZoneRules['earlier'][number] {
  const listed = earlier.find(({ until }) => until > wallMs);
  if (listed || !summer) return listed ?? { offset, until: Infinity };
  const thisYear = new Date(wallMs).getUTCFullYear();
  const coming = [thisYear - 1, thisYear, thisYear + 1]
    .flatMap((year) => [
      { offset, until: shownAtChange(summer.start, year) - offset },
      { offset: summer.offset, until: shownAtChange(summer.end, year) - summer.offset },
    ])
    .filter(({ until }) => until > wallMs);
  return coming.reduce((first, each) => (each.until < first.until ? each : first));
}

/** For a schedule of every hour: it comes whenever the clock shows one of its times. `asWritten` finds those. */
export function keepingPace(asWritten: TimeAfter, rules: ZoneRules): TimeAfter {
  return (wallMs) => {
    for (let from = wallMs; ; ) {
      const { offset, until } = offsetAt(rules, from + 1);
      const next = asWritten(from + offset) - offset;
      if (next < until || next === Infinity) return next;
      from = until - 1;
    }
  };
}

/** For times of the day: each comes once, when the clock first shows it or jumps past it. */
export function onceEach(asWritten: TimeAfter, rules: ZoneRules): TimeAfter {
  const firstShowing = (shown: number): number => {
    for (let from = shown - DAY_MS; ; ) {
      const { offset, until } = offsetAt(rules, from);
      if (shown - offset < until) return Math.max(from, shown - offset);
      from = until;
    }
  };
  return (wallMs) => {
    let shown = asWritten(wallMs + offsetAt(rules, wallMs).offset);
    while (shown !== Infinity && firstShowing(shown) <= wallMs) shown = asWritten(shown);
    return shown === Infinity ? shown : firstShowing(shown);
  };
}
