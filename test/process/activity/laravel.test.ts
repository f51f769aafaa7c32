// The lines of Laravel 8 are also tested against the real one, in test/workers/. The later forms follow its source.
import { expect, test } from 'vitest';
import { activitySensor } from '../../../src/process/activity/sensor.lazy.ts';
import { TAIL_BYTES } from '../../../src/runtime/output-port.ts';
import { planWith } from '../../support/world.ts';

const AT = '2026-01-01 12:00:00';
const old = (id: string, word: string) => `[${AT}][${id}] ${`${word}:`.padEnd(11)} App\\Jobs\\Mail\n`;
const dotted = (job: string, end: string) => `  ${AT} App\\Jobs\\${job} ${'.'.repeat(30)} ${end}\n`;
const json = (id: string | undefined, status: string) =>
  `${JSON.stringify({ level: 'info', id, connection: id ? 'redis' : 'sync', job: 'App\\Jobs\\Mail', status })}\n`;
const FLOOD = 'a line of the job\n'.repeat(1000);

/** Runs of one program. Each call adds to what they have printed, and samples them. Null is output that is unread. */
function pool(size = 1) {
  const worker = { name: 'laravel', title: '', redisUrl: null, keyPrefixes: null, interruptsAfterMs: null };
  const program = planWith(true, { worker: { ...worker, activity: 'laravel-output' } }).programs[0]!;
  const printed = Array<string>(size).fill('');
  let latest: readonly (string | null)[] = [];
  const runs = printed.map((_text, run) => ({
    run,
    program,
    busyFile: null,
    channel: { peek: () => (latest[run] === null ? null : printed[run]!.slice(-TAIL_BYTES)), lastOutputAgeMs: () => 7 },
    processes: { members: () => [] },
  }));
  return (...texts: (string | null)[]) => {
    latest = texts;
    texts.forEach((text, run) => (printed[run] += text ?? ''));
    return activitySensor.sample(runs);
  };
}

function statesAfter(...texts: (string | null)[]) {
  const print = pool();
  return texts.map((text) => print(text)[0]?.busy);
}

const FORMS = {
  'Laravel 8': [
    old('a1', 'Processing'),
    old('a1', 'Processed'),
    old('a1', 'Failed'),
    old('', 'Processing') + old('', 'Processed'),
  ],
  'later versions': [
    dotted('Mail', 'RUNNING'),
    dotted('Mail', '1s 20ms DONE'),
    dotted('Mail', '3.2ms FAIL'),
    dotted('Sms', 'RUNNING') + dotted('Sms', '1ms DONE'),
  ],
  'later versions, in colour': [
    dotted('Mail', '\x1b[33;1mRUNNING\x1b[39;22m'),
    dotted('Mail', '\x1b[32;1mDONE\x1b[39;22m'),
    dotted('Mail', 'FAIL'),
    '',
  ],
  '--json': [
    json('a1', 'starting'),
    json('a1', 'success'),
    json('a1', 'failed'),
    json(undefined, 'starting') + json(undefined, 'success'),
  ],
} as const;

test.for(Object.entries(FORMS))('%s', ([, [start, success, failure, nested]]) => {
  expect(
    statesAfter('', start, nested, 'DONE\nProcessed: all\n{"level":\n', `no newline${success}`, start, failure),
  ).toEqual([null, true, true, true, false, true, false]);
  expect([success, failure].map((end) => pool()(start + end)[0]?.hasFinishedJob)).toEqual([true, false]);
  // What has left the tail is in doubt, even if the job then prints a line like Laravel's own.
  expect(statesAfter(start, FLOOD, success, start + success)).toEqual([true, null, null, false]);
  expect(statesAfter(start + success, null, start, null)).toEqual([false, null, true, true]);
});

test('a job that runs hundreds of others in passing does not look idle between them', () => {
  const [start, success, , nested] = FORMS['later versions'];
  expect(statesAfter(start, nested.repeat(200), nested, success)).toEqual([true, null, null, false]);
});

test('a job of Laravel 8 that is to be tried again prints no end, and the next job makes up for that', () => {
  expect(statesAfter(old('a1', 'Processing'), old('b2', 'Processing') + old('b2', 'Processed'))).toEqual([true, false]);
});

test('a silent run is idle only once another of its program has named a job, since --quiet names none', () => {
  const print = pool(2);
  expect(print('', '').map(({ busy }) => busy)).toEqual([null, null]);
  expect(print('', old('a1', 'Processing')).map(({ busy }) => busy)).toEqual([false, true]);
});
