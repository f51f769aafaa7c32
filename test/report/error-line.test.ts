import fc from 'fast-check';
import { expect, test } from 'vitest';
import { errorLineOf, jsonSize, lastOutput, utf8Size } from '../../src/report/excerpt.ts';
import { seeded } from '../support/settings.ts';

const frames = (count: number) =>
  Array.from({ length: count }, (_, index) => `#${index} /app/vendor/Queue.php(${index}): Queue->pop()`).join('\n');

// The languages that test/report/crashes.long.test.js runs for real are not repeated here.
test.each<[string, string, string | null]>([
  [
    'a Go panic',
    'panic: runtime error: index out of range [3] with length 0\n\ngoroutine 1 [running]:\nmain.(*Queue).pop(...)\n\t/app/main.go:9\nmain.main()\n\t/app/main.go:14 +0x1d\nexit status 2\n',
    'panic: runtime error: index out of range [3] with length 0',
  ],
  [
    'a Go deadlock',
    'fatal error: all goroutines are asleep - deadlock!\n\ngoroutine 1 [chan receive]:\nmain.main()\n\t/app/main.go:4 +0x25\n',
    'fatal error: all goroutines are asleep - deadlock!',
  ],
  [
    'Java',
    'Exception in thread "main" java.lang.IllegalStateException: boot\n\tat A.main(A.java:1)\nCaused by: java.io.IOException: disk\n\t... 1 more\n',
    'Exception in thread "main" java.lang.IllegalStateException: boot',
  ],
  [
    "Symfony's console",
    '\nIn Kernel.php line 7:\n        \n  Class "Mailer" not found  \n        \n\nmessenger:consume [-l|--limit LIMIT]\n',
    'Class "Mailer" not found',
  ],
  [
    "Laravel's console",
    '\n   \u001b[41mRedisException\u001b[0m \n\n  Connection refused\n\n  at vendor/Connector.php:159\n',
    'Connection refused',
  ],
  [
    "Laravel's log",
    `[2027-01-01 10:00:00] production.ERROR: Gone away {"exception":"[object] (RedisException)\n[stacktrace]\n${frames(40)}\n"}`,
    '[2027-01-01 10:00:00] production.ERROR: Gone away',
  ],
  ['a trace under any words', 'started\nQueueGone: mail\n    at pop (queue.js:1:1)\n', 'QueueGone: mail'],
  ['the later of two crashes', 'TypeError: one\r\n    at a\r\nRangeError: two\r\n    at b\r\n', 'RangeError: two'],
  ['a shell', 'starting\nsh: 1: worker: not found\n', 'sh: 1: worker: not found'],
  ['an error that was survived', `Error: retrying\n    at a\n${'job done\n'.repeat(20)}`, null],
  ['ordinary output', 'job 1 done\njob 2 done\n', null],
  ['no output', '', null],
])('the error line of %s', (_what, output, line) => {
  expect(errorLineOf(output)).toBe(line);
});

test('a long error line is cut', () => {
  expect(errorLineOf(`Error: ${'€'.repeat(8000)}`)).toMatch(/^Error: €{96}…$/);
});

test('a stack trace that is cut keeps its first line and its end', () => {
  const stderr = `booting\nPHP Fatal error:  Uncaught Error: no class\nStack trace:\n${frames(100)}\n  thrown in a.php`;
  expect(lastOutput({ stdout: '', stderr }, 500, utf8Size)).toMatch(
    /^PHP Fatal error: {2}Uncaught Error: no class\n…\n#9\d .*\n {2}thrown in a\.php$/s,
  );
});

test('an error line that is in the end anyway is not shown twice', () => {
  const stderr = `${'job done\n'.repeat(100)}Error: late\n    at a`;
  expect(lastOutput({ stdout: '', stderr }, 40, utf8Size)).toBe('job done\nError: late\n    at a');
});

test('an excerpt never takes more room than it was given', () => {
  const piece = fc.constantFrom('Error: "€" ', '\n', '\n    at f (x.js)', '\n#1 f()', 'x'.repeat(90), '\n\n');
  const output = fc.array(piece, { size: 'medium' }).map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(output, output, fc.nat(600), fc.constantFrom(utf8Size, jsonSize), (stdout, stderr, room, measure) => {
      expect(measure(lastOutput({ stdout, stderr }, room, measure))).toBeLessThanOrEqual(room);
    }),
    seeded(300),
  );
});
