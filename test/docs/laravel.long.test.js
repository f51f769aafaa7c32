// Runs examples/laravel/runagain.yaml, with shorter times where a test would otherwise wait for minutes.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { Container, RUNAGAIN, scratch, test } from '../support/product.js';
import { example, IDS, queueUp, runsThatTook } from '../support/queue-apps.js';

const PROBE = `php --ri redis && php --ri pcntl && php --ri posix && php -r 'require "Illuminate/autoload.php";'`;

async function startLaravel(context, kinds, changes = {}) {
  const dir = scratch();
  cpSync(example('laravel'), dir, { recursive: true });
  let config = readFileSync(join(dir, 'runagain.yaml'), 'utf8');
  for (const [from, to] of Object.entries({ '/tmp/heartbeat': 'heartbeat', ...changes })) {
    expect(config).toContain(from);
    config = config.replace(from, to);
  }
  writeFileSync(join(dir, 'runagain.yaml'), config);
  const app = { needs: ['Laravel (php-laravel-framework)', PROBE], send: ['php', join(dir, 'artisan'), 'send'] };
  const { redis, env } = await queueUp(context, app, kinds);
  const done = () => redis.list('done').filter((id) => id !== 'scheduled');
  return { redis, done, pod: new Container([RUNAGAIN, '--config', 'runagain.yaml'], { dir, env }) };
}

const endOfRunThatTook = (pod, id) => pod.until(() => pod.runs.find(({ run }) => run === runsThatTook(pod, id)[0]));

test('--max-jobs and --memory restart a worker at once, and each job is done once', async (context) => {
  const { pod, done } = await startLaravel(context, { 15: 'leak' }, { '--max-jobs=1000': '--max-jobs=5' });
  await pod.until(() => done().length === IDS.length);
  expect(await endOfRunThatTook(pod, '15')).toMatchObject({ exitCode: 12, outcome: 'clean', delayMs: 0 });
  expect(await endOfRunThatTook(pod, '1')).toMatchObject({ outcome: 'clean', delayMs: 0 });
  expect(done().toSorted()).toEqual(IDS.toSorted());
});

test('a job that passes --timeout costs no backoff', async (context) => {
  const { pod } = await startLaravel(context, { 15: 'slow' }, { '--timeout=60': '--timeout=4' });
  expect(await endOfRunThatTook(pod, '15')).toMatchObject({
    signal: 'SIGKILL',
    cause: 'job-timeout',
    delayMs: 0,
  });
  expect((await pod.status()).consecutiveFailures).toBe(0);
});

test('the heartbeat catches a worker that hangs where --timeout cannot reach', async (context) => {
  const shorter = { '--timeout=60': '--timeout=4', 'Timeout: 5m': 'Timeout: 10s\n    stopTimeout: 500ms' };
  const { pod, done } = await startLaravel(context, { 15: 'hang' }, shorter);
  expect(await endOfRunThatTook(pod, '15')).toMatchObject({ outcome: 'failed', exitCode: 124, program: 'queue' });
  expect([done().length, pod.runs.length]).toEqual([IDS.length - 1, 1]);
});

test('SIGQUIT, the stop signal of php-fpm images, lets the job in hand finish', async (context) => {
  const { pod, redis, done } = await startLaravel(context, { 15: 'wait' });
  await pod.until(() => done().length === IDS.length - 1);
  await pod.signal('SIGQUIT');
  await pod.until(() => pod.runs.length === 4);
  redis.call('rpush', 'go', 1);
  await pod.ended;
  expect([pod.code, pod.reason, done().at(-1)], pod.stderr).toEqual([0, 'Stopped', '15']);
});

test('schedule:work runs beside the workers, which do the job that it queues', async (context) => {
  const { pod, redis } = await startLaravel(context, {});
  // It acts at the start of a minute.
  await expect.poll(() => redis.list('done'), { timeout: 150_000, interval: 1000 }).toContain('scheduled');
  const { instances } = await pod.status();
  expect(instances.map(({ program }) => program).toSorted()).toEqual([...Array(4).fill('queue'), 'scheduler']);
});
