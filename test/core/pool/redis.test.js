import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../../scripts/root.js';
import { needs } from '../../support/needs.js';
import { scratch, start, test } from '../../support/product.js';
import { startRedis } from '../../support/redis.js';

const CONSUMER = ['php', join(ROOT, 'examples/redis/consumer.php')];
const IDS = Array.from({ length: 1000 }, (_, index) => String(index + 1));
// More crashes than --max-retries allows in a row, three of them back to back.
const CRASHES = [37, 38, 39, 150, 290, 333, 480, 555, 720, 905];
const INTERRUPTED = 613;

function jobFor(id) {
  if (CRASHES.includes(Number(id))) return `${id}:crash`;
  return Number(id) === INTERRUPTED ? `${id}:wait` : id;
}

const crashesOf = ({ runs }) => runs.filter(({ outcome }) => outcome === 'failed').map(({ exitCode }) => exitCode);

test('1,000 Redis jobs are each done once, through crashes and a SIGTERM in the middle of one', async (context) => {
  needs(context, 'php with redis and pcntl', 'php --ri redis && php --ri pcntl');
  const redis = await startRedis(context);
  redis.call('rpush', 'jobs', ...IDS.map(jobFor));
  const env = { REDIS_HOST: redis.socket, JOBS_PER_RUN: '25' };

  const first = start('--backoff 10ms', CONSUMER, { env });
  await first.printed(`working on ${INTERRUPTED}\n`);
  await first.signal('SIGTERM');
  await first.until(async () => (await first.status()).state === 'stopping');
  // The job is off the queue and not done: it exists only in the process that has just been signalled.
  expect(redis.list('done')).toEqual(IDS.slice(0, INTERRUPTED - 1));
  expect(redis.list('jobs')).toEqual(IDS.slice(INTERRUPTED).map(jobFor));

  redis.call('rpush', 'go', 1);
  await first.ended;
  expect([first.code, first.reason]).toEqual([0, 'Stopped']);
  expect(redis.list('done')).toEqual(IDS.slice(0, INTERRUPTED));
  expect(crashesOf(first)).toEqual(CRASHES.filter((id) => id < INTERRUPTED).map(() => 255));
  expect(first.lines.filter((line) => line === 'finished 25 jobs').length).toBeGreaterThan(10);

  const second = start('--backoff 10ms', CONSUMER, { env });
  await second.until(() => redis.list('done').includes(IDS.at(-1)));
  await second.stop();
  expect([second.code, second.reason]).toEqual([0, 'Stopped']);
  expect(crashesOf(second)).toEqual(CRASHES.filter((id) => id > INTERRUPTED).map(() => 255));
  expect(redis.list('done')).toEqual(IDS);
  expect(redis.list('jobs')).toEqual([]);
});

test('eight consumers do 20,000 Redis jobs exactly once, through recycles, crashes and a stop', async (context) => {
  needs(context, 'php with redis and pcntl', 'php --ri redis && php --ri pcntl');
  const redis = await startRedis(context);
  const ids = Array.from({ length: 20_000 }, (_, index) => String(index + 1));
  const jobs = ids.map((id) => (id % 997 === 0 ? `${id}:crash` : id));
  const options = '--instances 8 --backoff 1ms --restart-on HUP --ready-after 0';
  const env = { REDIS_HOST: redis.socket, JOBS_PER_RUN: '1000' };
  // PHP drops its handlers as it shuts down, and a signal could then hide a crash. So a crash skips the shutdown.
  const dir = scratch({ 'crash.php': '<?php set_exception_handler(fn () => posix_kill(getmypid(), SIGKILL));' });
  const consumer = CONSUMER.toSpliced(1, 0, '-d', `auto_prepend_file=${dir}/crash.php`);
  const doneCount = () => Number(redis.call('llen', 'done')[0]);

  const first = start(options, consumer, { env });
  for (let sent = 0; sent < 15_000; sent += 3000) {
    redis.call('rpush', 'jobs', ...jobs.slice(sent, sent + 3000));
    await first.until(() => doneCount() > sent);
    await first.signal(sent < 12_000 ? 'SIGHUP' : 'SIGTERM');
    if (sent === 0) await first.until(() => first.runs.some(({ outcome }) => outcome === 'recycled'));
  }
  await first.ended;
  expect([first.reason, doneCount() + Number(redis.call('llen', 'jobs')[0])]).toEqual(['Stopped', 15_000]);

  redis.call('rpush', 'jobs', ...jobs.slice(15_000));
  const second = start(options, consumer, { env });
  await second.until(() => doneCount() >= 20_000);
  await second.stop();
  expect(redis.list('done').toSorted((a, b) => a - b)).toEqual(ids);
  expect([...first.runs, ...second.runs].filter(({ exitCode }) => exitCode === 137)).toHaveLength(20);
});
