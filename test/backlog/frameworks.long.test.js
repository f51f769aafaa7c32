// Holds each reader to what the real framework leaves in Redis.
import { expect } from 'vitest';
import { readBacklog } from '../support/backlog.js';
import { FRAMEWORKS, openApp } from '../support/frameworks.js';
import { start, test } from '../support/product.js';
import { startRedis } from '../support/redis.js';

const PATIENCE = { timeout: 60_000 };
const JOBS = ['mail:retry', 'mail:wait', 'mail:plain', 'mail:ranked', 'mail:later:3600', 'sms:plain', 'sms:later:3600'];

async function setUp(context, kind, variables = {}) {
  const redis = await startRedis(context);
  const app = openApp(context, kind, { SOCKET: redis.socket, ...variables });
  const read = (minutes, queues = 'mail') =>
    readBacklog(redis, `${kind}:${queues}`, { minutes, prefix: variables.PREFIX ?? null, env: variables });
  /** The backlog now, once the retry is due, and once the delayed job is too. */
  const readings = () => Promise.all([0, 45, 120].map((minutes) => read(minutes)));
  return { redis, app, read, readings };
}

const USUAL = { queued: [4, 4, 5], both: 5, working: [3, 4, 5], done: [0, 1, 2] };
// Celery's delayed tasks lie in the list until a worker takes them, and then wait inside that worker.
const CELERY = { queued: [5, 5, 5], both: 7, working: [5, 5, 5], done: [1, 1, 2] };

async function expectEachStage(context, kind, variables, expected) {
  const { redis, app, read, readings } = await setUp(context, kind, variables);
  expect(await readings()).toEqual([0, 0, 0]);
  await app.run('send', ...JOBS);
  expect([await readings(), await read(0, 'mail,sms')]).toEqual([expected.queued, expected.both]);
  if (variables.PREFIX) expect(await readBacklog(redis, `${kind}:mail`)).toBe(0);

  const worker = app.startWorker();
  await worker.printed('took wait');
  await expect.poll(readings, PATIENCE).toEqual(expected.working);
  // A job in hand, or one to be retried, is no part of another queue's backlog.
  expect(await read(120, 'sms')).toBe(2);
  worker.write('go');
  await worker.printed('took ranked');
  await expect.poll(readings, PATIENCE).toEqual(expected.done);
}

for (const kind of Object.keys(FRAMEWORKS)) {
  test(`${kind}: ready, delayed, running and retried jobs are counted, under a prefix`, (context) =>
    expectEachStage(
      context,
      kind,
      { PREFIX: ['sidekiq', 'bullmq'].includes(kind) ? 'shop' : 'shop:' },
      kind === 'celery' ? CELERY : USUAL,
    ));
}

test("laravel: the prefix follows from the app's name", async (context) => {
  const { app, read } = await setUp(context, 'laravel', { APP_NAME: "Zoë's Straße Łódź Café-Bar 24.7 @ home" });
  await app.run('send', 'mail:plain');
  expect(await read(0)).toBe(1);
});

test("celery: the priority lists and routing keys of Celery's routing guide are followed", (context) =>
  expectEachStage(context, 'celery', { ROUTED: '1' }, CELERY));

test('messenger: handled entries that stay in the stream are not counted', (context) =>
  expectEachStage(context, 'messenger', { KEEP: '1' }, USUAL));

test('celery: a task that is acknowledged before it runs, as by default, is not seen while it runs', async (context) => {
  const { app, read } = await setUp(context, 'celery', { EARLY: '1' });
  await app.run('send', 'mail:wait', 'mail:plain', 'mail:plain');
  await app.startWorker().printed('took wait');
  await expect.poll(() => read(0), PATIENCE).toBe(2);
});

for (const kind of ['bullmq', 'rq']) {
  test(`${kind}: a paused queue has no backlog`, async (context) => {
    const { app, read } = await setUp(context, kind);
    await app.run('send', 'mail:plain', 'mail:later:3600');
    expect(await read(120)).toBe(2);
    await app.run('pause');
    expect(await read(120)).toBe(0);
  });
}

// Only a worker brings a due job out. Sidekiq and Celery would each add a quarter of a minute.
for (const kind of ['laravel', 'messenger', 'rq', 'bullmq']) {
  test(`${kind}: a pool grows past a busy worker, goes to zero, and wakes for a delayed job`, async (context) => {
    const { redis, app } = await setUp(context, kind);
    await app.run('send', 'mail:wait', 'mail:plain');
    const source = `--backlog ${kind}:mail --backlog-url unix://${redis.socket} --backlog-interval 50ms`;
    const pool = start(`--instances 0-2 --scale-down-after 200ms ${source}`, app.work, app.where);
    await pool.printed('took plain');
    pool.write('go');
    await pool.until(async () => (await pool.status()).instances.length === 0);
    await app.run('send', 'mail:later:1');
    await pool.printed('took later');
    expect([pool.stdout.match(/took \w+/g).length, pool.warnings]).toEqual([3, []]);
  });
}
