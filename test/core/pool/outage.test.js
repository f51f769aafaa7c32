// An outage of a program's Redis. test/workers/outage.test.js has the same with real workers.
import { expect } from 'vitest';
import { startServer } from '../../support/backlog.js';
import { awaitFile, IDLE, scratch, start, test } from '../../support/product.js';

const asSidekiq = (options, script, url) =>
  start(`--worker sidekiq --ready-after 0 --max-retries 0 ${options}`, script, { env: { REDIS_URL: url } });
const isReady = async (container) => (await container.status()).ready;

async function stopServer({ server }) {
  server.child.kill('SIGTERM');
  await server.ended;
}

/** runagain has asked, and a question of our own has taken a turn of its loop since. */
async function seenUp(container, { call }) {
  await container.until(() => call('client', 'list').includes('cmd=ping') && isReady(container));
}

test('a failure while it is down costs no retry, and one after it is back does', async (context) => {
  const redis = await startServer(context);
  const worker = asSidekiq('', `echo ready; ${awaitFile('fail$RUNAGAIN_RUN')}; exit 3`, redis.url);
  await seenUp(worker, redis);
  await stopServer(redis);
  await worker.logged('redis.down');
  expect(await worker.status()).toMatchObject({ ready: false, notReady: `main:0 waits for Redis at ${redis.socket}` });
  worker.write('fail1');
  await worker.logged('wait.started');
  expect([worker.lines.length, worker.runs[0].delayMs]).toEqual([1, 0]);
  await startServer(context, [], redis.dir);
  await worker.logged('redis.up');
  worker.write('fail2');
  expect([(await worker.ended).code, worker.reason, worker.lines.length]).toEqual([3, 'RetriesExhausted', 2]);
});

test('a Redis that has never been up holds nothing back', async () => {
  const worker = asSidekiq('', `echo ready; ${awaitFile('fail')}; exit 3`, `unix://${scratch()}/none`);
  await worker.printed('ready');
  await worker.until(() => isReady(worker));
  worker.write('fail');
  expect([(await worker.ended).reason, worker.warnings]).toEqual(['RetriesExhausted', []]);
});

test('a server that drops the connection is not down', async (context) => {
  const redis = await startServer(context);
  const worker = asSidekiq('', IDLE, redis.url);
  await seenUp(worker, redis);
  expect(redis.call('client', 'kill', 'type', 'normal')).toBe('1');
  await seenUp(worker, redis);
  expect(worker.warnings).toEqual([]);
});

test("a range at 0 instances is not ready while its backlog's Redis is down", async (context) => {
  const redis = await startServer(context);
  redis.call('rpush', 'jobs', 1);
  const options = `--instances 0-1 --backlog list:jobs --backlog-url ${redis.url} --scale-down-after 0 --ready-after 0`;
  const pool = start(options, IDLE);
  await pool.printed('ready');
  await pool.until(async () => (await pool.status()).programs[0].backlog === 1);
  redis.call('del', 'jobs');
  await pool.logged('run.ended');
  await seenUp(pool, redis);
  await stopServer(redis);
  await pool.logged('redis.down');
  expect(await pool.status()).toMatchObject({ ready: false, notReady: expect.stringContaining('waits for Redis') });
  await startServer(context, [], redis.dir);
  await pool.until(() => isReady(pool));
});
