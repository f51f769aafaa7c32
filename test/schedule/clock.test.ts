import fc from 'fast-check';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { watchSchedule } from '../../src/schedule/clock.lazy.ts';
import { decide, firstPosition, MOST_MISSED, sleepBefore } from '../../src/schedule/due.ts';
import { seeded } from '../support/settings.ts';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const NOON = Date.parse('2027-01-01T12:00:00Z');
const clockTime = (wallMs: number) => new Date(wallMs).toISOString().slice(11, 19);

// Setting the fake clock moves no timer, as on Linux. A frozen process sees the same as a clock that is set forward.
beforeEach(() => void vi.useFakeTimers({ now: NOON }));
afterEach(() => void vi.useRealTimers());
const setClockBy = (ms: number) => vi.setSystemTime(Date.now() + ms);

function watch(expression: string) {
  const seen = { due: [] as string[], missed: [] as number[], next: [] as string[] };
  const watching = watchSchedule(
    { expression, zone: 'UTC' },
    {
      onDue: () => seen.due.push(clockTime(Date.now())),
      onMissed: (count) => seen.missed.push(count),
      onNext: (time) => seen.next.push(clockTime(time)),
    },
  );
  onTestFinished(() => watching.stop());
  return { ...seen, stop: () => watching.stop() };
}

test('a schedule is due at its times, not at the start, and not after a stop', () => {
  const { due, next, missed, stop } = watch('*/5 * * * *');
  vi.advanceTimersByTime(11 * MINUTE);
  stop();
  expect([due, next, missed]).toEqual([['12:05:00', '12:10:00'], ['12:05:00', '12:10:00', '12:15:00'], []]);
  expect(vi.getTimerCount()).toBe(0);
});

test('a listener may stop its watch as it is told', () => {
  const onNext = vi.fn<() => void>();
  const watching = watchSchedule(
    { expression: '* * * * *', zone: 'UTC' },
    { onDue: () => watching.stop(), onMissed() {}, onNext },
  );
  vi.advanceTimersByTime(2 * MINUTE);
  expect([onNext.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
});

test('a clock that is set forward skips what it jumped over, in one report', () => {
  const { due, missed } = watch('* * * * *');
  setClockBy(HOUR);
  vi.advanceTimersByTime(2 * MINUTE + SECOND);
  expect([due, missed]).toEqual([['13:01:00', '13:02:00'], [60]]);
});

test('a clock that is set forward to shortly before a time is noticed in time for it', () => {
  const { due, missed } = watch('0 18 * * *');
  setClockBy(6 * HOUR - 3 * MINUTE);
  vi.advanceTimersByTime(5 * MINUTE);
  expect([due, missed]).toEqual([['18:00:00'], []]);
});

test('a jump of decades is counted only up to a limit', () => {
  const { missed } = watch('* * * * * *');
  setClockBy(300_000 * HOUR);
  vi.advanceTimersByTime(2 * SECOND);
  expect(missed).toEqual([MOST_MISSED]);
});

test('a clock that is set back runs no time twice', () => {
  const { due, missed } = watch('*/10 * * * *');
  vi.advanceTimersByTime(25 * MINUTE);
  setClockBy(-20 * MINUTE);
  vi.advanceTimersByTime(30 * MINUTE);
  expect([due, missed]).toEqual([['12:10:00', '12:20:00', '12:30:00'], []]);
});

test('a clock that was years ahead does not silence a schedule once it is corrected', () => {
  const { due } = watch('*/10 * * * *');
  vi.advanceTimersByTime(15 * MINUTE);
  setClockBy(-24_000 * HOUR + HOUR);
  vi.advanceTimersByTime(10 * MINUTE);
  expect(due).toEqual(['12:10:00', '13:20:00']);
});

test('a daily time does not run again when the clock goes back by hours', () => {
  const { due } = watch('5 12 * * *');
  vi.advanceTimersByTime(10 * MINUTE);
  setClockBy(-8 * HOUR);
  vi.advanceTimersByTime(9 * HOUR);
  expect(due).toEqual(['12:05:00']);
});

test.each<[string, number, number, number[]]>([
  ['5 12 * * *', 20 * SECOND, 1, []],
  ['5 12 * * *', 61 * SECOND, 0, [1]],
  ['5,6 12 * * *', 40 * SECOND, 0, [1]],
])('%j, frozen until %i ms past its time, runs %i times', (expression, late, runs, skipped) => {
  const { due, missed } = watch(expression);
  vi.advanceTimersByTime(5 * MINUTE - 1);
  setClockBy(late);
  vi.advanceTimersByTime(SECOND);
  expect([due.length, missed]).toEqual([runs, skipped]);
});

test('however many schedules there are, wake-ups between runs are a minute apart', () => {
  const watches = ['@hourly', '30 13 * * *', '@daily'].map((expression) => {
    vi.advanceTimersByTime(7 * SECOND);
    return watch(expression);
  });
  const wakeUps = [Date.now()];
  while (watches[0]?.due.length === 0) wakeUps.push(vi.advanceTimersToNextTimer() && Date.now());
  const gaps = wakeUps.slice(1, -1).map((time, index) => time - (wakeUps[index] ?? 0));
  expect([Math.min(...gaps), Math.max(...gaps) < 2 * MINUTE, wakeUps.at(-1)]).toEqual([MINUTE, true, NOON + HOUR + 1]);
});

test('a time is met within 25 ms although the kernel lengthens every sleep by a thousandth', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 2 * HOUR }), (next) => {
      let now = 0;
      while (now < next) now += sleepBefore(next, now) + Math.min(sleepBefore(next, now) / 1000, 100);
      expect(now - next).toBeLessThan(25);
    }),
    seeded(500),
  );
});

const every = (period: number) => (time: number) => (Math.floor(time / period) + 1) * period;
const periods = fc.constantFrom(SECOND, 7 * SECOND, MINUTE, HOUR);

test('a wake-up between times searches for none, unless the clock has gone back', () => {
  const position = firstPosition(every(HOUR), NOON + MINUTE);
  const after = vi.fn<(time: number) => number>(every(HOUR));
  expect(decide(after, position, NOON + 2 * MINUTE)).toMatchObject({ next: NOON + HOUR, isDue: false });
  expect(after).not.toHaveBeenCalled();
  expect(decide(after, position, NOON - MINUTE).next).toBe(NOON);
});

const readings = (least: number) =>
  fc.array(fc.oneof(fc.integer({ min: least, max: 4 * MINUTE }), fc.integer({ min: 0, max: 2 * SECOND })), {
    maxLength: 40,
    size: 'max',
  });

test('whatever the clock does, no time is due early, late or twice', () => {
  fc.assert(
    fc.property(periods, readings(-4 * MINUTE), (period, steps) => {
      let [now, position] = [NOON, firstPosition(every(period), NOON)];
      for (const step of steps) {
        now += step;
        const decision = decide(every(period), position, now);
        if (decision.isDue) {
          expect(decision.last).toBeGreaterThan(position.last ?? 0);
          expect(decision.last).toBe(now - (now % period));
          expect(now % period).toBeLessThan(Math.min(MINUTE, period / 2));
        }
        expect(decision.next).toBeGreaterThan(now);
        position = decision;
      }
    }),
    seeded(300),
  );
});

test('while the clock goes forward, each time is either due or counted as missed', () => {
  fc.assert(
    fc.property(periods, readings(0), (period, steps) => {
      let [now, position, told] = [NOON - (NOON % period), firstPosition(every(period), NOON), 0];
      const start = now;
      for (const step of steps) {
        now += step;
        const decision = decide(every(period), position, now);
        told += Number(decision.isDue) + decision.missed;
        position = decision;
      }
      expect(told).toBe(Math.floor((now - start) / period));
    }),
    seeded(300),
  );
});
