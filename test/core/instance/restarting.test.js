import { expect } from 'vitest';
import { IDLE, run, start, test } from '../../support/product.js';

const field = (result, name) => result.runs.map((line) => line[name]);

test('with no settings, a clean exit runs again with no pause', async () => {
  const consumer = start('', `[ $RUNAGAIN_RUN = 4 ] || exit 0; ${IDLE}`);
  await consumer.printed('ready');
  await consumer.logged('run.ended', 3);
  expect(consumer.runs).toMatchObject([1, 2, 3].map((n) => ({ run: n, outcome: 'clean', exitCode: 0, delayMs: 0 })));
});

test('failures back off, doubling up to the maximum, and the cap ends with their code', async () => {
  const result = await run(
    '--backoff 10ms --backoff-max 50ms --jitter 0',
    'echo $RUNAGAIN_RUN:$RUNAGAIN_FAILURES; exit 7',
  );
  expect(result.lines).toEqual(['1:0', '2:1', '3:2', '4:3', '5:4', '6:5']);
  expect(field(result, 'delayMs')).toEqual([10, 20, 40, 50, 50, null]);
  expect([result.code, result.reason]).toEqual([7, 'RetriesExhausted']);
});

test('the default backoff is 1s, less up to 10%', async () => {
  const failing = start('', 'exit 1');
  await failing.logged('run.ended');
  expect(failing.runs[0].delayMs).toBeGreaterThanOrEqual(900);
  expect(failing.runs[0].delayMs).toBeLessThanOrEqual(1000);
});

test('a clean exit resets the count', async () => {
  const result = await run('--max-retries 1 --backoff 0', 'case $RUNAGAIN_RUN in 2|4) exit 0;; esac; exit 3');
  expect(field(result, 'exitCode')).toEqual([3, 0, 3, 0, 3, 3]);
});

test('--reset-after resets the count before the long run is judged', async () => {
  const result = await run(
    '--max-retries 1 --backoff 0 --reset-after 1s',
    '[ $RUNAGAIN_RUN = 2 ] && sleep 1.1; exit 3',
  );
  expect(field(result, 'run')).toEqual([1, 2, 3]);
});

for (const [options, script, code, reason, runs] of [
  ['--restart never', 'exit 0', 0, 'Completed', 1],
  ['--restart never', 'exit 9', 9, 'Failed', 1],
  ['--restart never', 'kill -SEGV $$', 139, 'Failed', 1],
  ['--restart never -e 143', 'kill $$', 0, 'Completed', 1],
  ['--restart on-failure --backoff 0', '[ $RUNAGAIN_RUN = 3 ]', 0, 'Completed', 3],
  ['--max-retries 0', 'exit 2', 2, 'RetriesExhausted', 1],
  ['--max-runs 3', 'exit 0', 0, 'Completed', 3],
  ['--max-runs 9 --max-retries unlimited --backoff 0', 'exit 4', 4, 'Failed', 9],
  ['--clean-exit-codes 12,64-78 --max-retries 0 --max-runs 2', 'exit 70', 0, 'Completed', 2],
]) {
  test(`${options} with "${script}" ends as ${reason} ${code}`, async () => {
    const result = await run(options, script);
    expect([result.code, result.reason, result.runs.length]).toEqual([code, reason, runs]);
    expect(result.message).toMatch(new RegExp(`^${reason}: sh `));
  });
}

test('death by a real-time signal is a failure, not exit 0', async () => {
  const result = await run('--max-retries 1 --backoff 0', 'kill -37 $$');
  expect(result.code).toBe(165);
  expect(result.runs[0]).toMatchObject({ outcome: 'failed', signal: 'SIGRTMIN+3' });
});

test('--restart-delay pauses after a clean run', async () => {
  const result = await run('--restart-delay 200ms --max-runs 2', 'date +%s%3N');
  expect(result.lines[1] - result.lines[0]).toBeGreaterThanOrEqual(199);
});

test('the spin guard spaces starts after 10 short runs, with one warning and no failure', async () => {
  const spinning = start('--min-uptime 1h --restart-on HUP', ['true']);
  await spinning.logged('spin');
  await spinning.signal('SIGHUP');
  await spinning.logged('run.ended', 11);
  await spinning.stop();
  expect(field(spinning, 'delayMs').map((ms) => ms > 3_500_000)).toEqual([...Array(9).fill(false), true, true]);
  expect(spinning.warnings.map(({ msg }) => msg)).toEqual([expect.stringContaining('--min-uptime')]);
  expect(spinning.code).toBe(0);
});

test('--min-uptime 0 turns the spin guard off', async () => {
  const result = await run('--min-uptime 0 --max-runs 50', ['true']);
  expect(new Set(field(result, 'delayMs'))).toEqual(new Set([0, null]));
});

test('a pause beyond 2^31 ms does not end at once', async () => {
  const waiting = start('--backoff 30d', 'exit 1');
  await waiting.logged('run.ended');
  expect(await waiting.status()).toMatchObject({ state: 'waiting', run: 1 });
  expect((await waiting.stop()).runs).toHaveLength(1);
});
