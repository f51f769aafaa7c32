import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { watchCommand } from '../../src/backlog/command.ts';
import { Readings } from '../../src/backlog/readings.ts';
import type { ShellListener } from '../../src/runtime/ports.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Watches a command whose part the test plays, at an interval of a second. */
function watch() {
  const seen = { readings: [] as (number | null)[], log: [] as string[], runs: 0, kills: 0 };
  let shell: ShellListener;
  const runShell = (_script: string, listener: ShellListener) => {
    shell = listener;
    seen.runs++;
    return { kill: () => seen.kills++ };
  };
  const readings = new Readings({
    deliver: (reading) => seen.readings.push(reading),
    log: (level, _event, message) => seen.log.push(`${level}: ${message}`),
  });
  const watched = watchCommand('count', 1000, runShell, readings);
  vi.advanceTimersByTime(0);
  const print = (text: string, stream: 'stdout' | 'stderr' = 'stdout') => shell.onOutput(stream, Buffer.from(text));
  const finish = (text: string, exitCode = 0) => {
    print(text);
    shell.onEnd(exitCode);
    vi.advanceTimersByTime(1000);
  };
  return { seen, print, finish, stop: () => watched.stop() };
}

test('a number is read as tools really print it, and only a change is delivered', () => {
  const { seen, finish } = watch();
  for (const text of ['1\n', '1\n', '2', '   3\r\n\r\n', '\ufeff4\n', '5.0\n', '5.5\n', 'count\n7\n', '0\n'])
    finish(text);
  expect(seen).toEqual({ readings: [1, 2, 3, 4, 5, 6, 7, 0], log: [], runs: 10, kills: 0 });
});

test.each(['NaN', '-1', '1e99', '9'.repeat(99), 'Infinity', '0x10', '1,000', '3 jobs', 'null', ''])(
  'the line "%s" is no reading, and is warned of once',
  (line) => {
    const { seen, finish } = watch();
    for (const text of ['5\n', `${line}\n`, `${line}\n`, '5\n']) finish(text);
    expect(seen.readings).toEqual([5, null, 5]);
    const warning = expect.stringContaining(line === '' ? 'printed nothing' : `printed "${line}"`);
    expect(seen.log).toEqual([warning, 'info: the backlog can be read again']);
  },
);

test('a command that prints 0 and then fails has read nothing, and its complaint shows no password', () => {
  const { seen, print, finish } = watch();
  print('connecting\ncannot reach mysql://app:s3cr@t@db/shop\n', 'stderr');
  finish('0\n', 1);
  expect(seen.readings).toEqual([null]);
  expect(seen.log).toEqual([expect.stringContaining('exited with code 1: "cannot reach mysql://db/shop"')]);
});

test('a command that goes on gives a reading for each line, and is started again if it falls silent', () => {
  const { seen, print } = watch();
  for (const text of ['1\n1', '2', '\n', '3\n']) {
    print(text);
    vi.advanceTimersByTime(4000);
  }
  expect(seen).toEqual({ readings: [1, 12, 3], log: [], runs: 1, kills: 0 });
  vi.advanceTimersByTime(8000);
  expect(seen).toEqual({ readings: [1, 12, 3], log: [], runs: 2, kills: 1 });
});

test('a command that hangs is killed, and warned of once', () => {
  const { seen } = watch();
  vi.advanceTimersByTime(110_000);
  expect(seen).toEqual({ readings: [null], log: [expect.stringContaining('no line in 10s')], runs: 11, kills: 10 });
});

test.each(['stdout', 'stderr'] as const)('a flood of %s is killed', (stream) => {
  const { seen, print } = watch();
  for (let chunk = 0; chunk < 3; chunk++) print('5\n'.repeat(30_000), stream);
  vi.advanceTimersByTime(500);
  expect(seen).toEqual({ readings: [null], log: [expect.stringContaining('flooded')], runs: 1, kills: 1 });
});

test('a source that fails every other time is warned of once a minute', () => {
  const { seen, finish } = watch();
  for (let second = 0; second < 100; second++) finish('5\n', second % 2);
  expect(seen.log.filter((line) => line.startsWith('warn'))).toHaveLength(2);
});

test('a stop kills the command, and nothing follows', () => {
  const { seen, print, stop } = watch();
  print('5\n');
  stop();
  expect([seen, vi.getTimerCount()]).toEqual([{ readings: [], log: [], runs: 1, kills: 1 }, 0]);
});
