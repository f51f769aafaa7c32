import { expect } from 'vitest';
import { awaitFile, run, start, test } from '../support/product.js';
import { Reader, sequence } from '../support/reader.js';

// Several times what is queued for a stalled reader.
const LINES = 500_000;

test('a reader that keeps up gets all that a hook prints, before the run that follows', async () => {
  const options = ['--restart', 'never', '--log-level', 'warn', '--before-run', `seq ${LINES}`];
  const result = await run(options, 'echo ran >&2', { setup: 'exec 2>err' });
  expect(result.read('err') === `${sequence(LINES)}ran\n`).toBe(true);
});

test('with a stalled stderr, hooks that print still pass, and one warning says that output was dropped', async () => {
  const reader = new Reader();
  const hooks = ['--before-run', `seq ${LINES}`, '--after-run', `seq ${LINES}; echo after >>hooks`];
  const worker = start([...hooks, '--max-runs', '2'], 'echo ran', { setup: `exec 2>${reader.path}` });
  await worker.until(() => worker.read('hooks') === 'after\nafter\n');
  const stderr = await reader.takeAll();
  expect([(await worker.ended).code, worker.stdout]).toEqual([0, 'ran\nran\n']);
  expect(stderr.match(/^{"level":"(warn|error)".*?"event":"[^"]*"/gm)).toEqual([
    expect.stringContaining('"hook.output.dropped"'),
  ]);
  expect(stderr.length).toBeLessThan(2 * 1024 * 1024);
});

test('with a stalled stderr, a health check that prints goes on passing', async () => {
  const reader = new Reader();
  const check = ['--health-cmd', 'seq 100000; echo >>checks', '--health-interval', '20ms'];
  const worker = start([...check, '--restart', 'never'], awaitFile('go'), { setup: `exec 2>${reader.path}` });
  await worker.until(() => worker.read('checks').length >= 6);
  worker.write('go');
  await reader.takeAll();
  expect((await worker.ended).code).toBe(0);
});

test('with a stalled stderr, a health check that prints does not hold --timeout up', async () => {
  const reader = new Reader();
  const check = ['--health-cmd', 'seq 100000', '--health-interval', '50ms'];
  const worker = start([...check, '--restart', 'never', '--timeout', '1s'], ['sleep', '1000'], {
    setup: `exec 2>${reader.path}`,
  });
  await worker.until(() => worker.message.includes('--timeout'));
  await reader.takeAll();
  expect((await worker.ended).code).toBe(124);
});
