import { describe, expect } from 'vitest';
import { test } from '../support/product.js';
import { drain, example, IDS, queueUp, runsThatTook } from '../support/queue-apps.js';

const SYMFONY = {
  name: 'Symfony Messenger',
  needs: ['php with Symfony Messenger, redis and pcntl', symfonyProbe()],
  send: ['php', example('symfony/console.php'), 'send'],
  consume: ['php', example('symfony/console.php'), 'messenger:consume', 'async', '--limit=10', '--sleep=0.1'],
  unacknowledged: (redis) => Number(redis.call('xpending', 'messages', 'symfony')[0]),
};

const BULLMQ = {
  name: 'BullMQ',
  needs: ['BullMQ (npm ci --prefix examples/bullmq)', `test -d '${example('bullmq/node_modules/bullmq')}'`],
  send: ['node', example('bullmq/send.js')],
  consume: ['node', example('bullmq/worker.js')],
  unacknowledged: (redis) => redis.list('bull:jobs:active').length,
};

function symfonyProbe() {
  const loads = ['Console', 'EventDispatcher', 'Messenger'].map(
    (name) => `require "Symfony/Component/${name}/autoload.php";`,
  );
  return `php --ri redis && php --ri pcntl && php -r '${loads.join('')}'`;
}

test('Symfony Messenger: --limit recycles the consumer with no pause', async (context) => {
  const { redis, consume } = await queueUp(context, SYMFONY);
  const consumer = consume('');
  await drain(consumer, redis);
  expect(redis.list('done')).toEqual(IDS);
  expect(['10', '11', '35'].map((id) => runsThatTook(consumer, id))).toEqual([[1], [2], [4]]);
  expect(consumer.runs.slice(0, 3)).toMatchObject([1, 2, 3].map((run) => ({ run, outcome: 'clean', delayMs: 0 })));
});

test('BullMQ: --max-memory recycles a worker that leaks, once its job is done', async (context) => {
  const { redis, consume } = await queueUp(context, BULLMQ, { 15: 'leak', 16: 'wait' });
  const worker = consume('--max-memory 250Mi');
  await worker.printed('closing\n');
  redis.call('rpush', 'go', 1);
  await drain(worker, redis);
  expect(redis.list('done')).toEqual(IDS);
  expect(['15', '17'].map((id) => runsThatTook(worker, id))).toEqual([[1], [2]]);
  expect(worker.runs[0]).toMatchObject({ outcome: 'recycled', exitCode: 0 });
});

describe.each([SYMFONY, BULLMQ])('$name', (app) => {
  test('a hung job is caught by the heartbeat, and a later run does it', async (context) => {
    const { redis, consume } = await queueUp(context, app, { 15: 'hang' });
    const watch = '--heartbeat-file heartbeat --heartbeat-timeout 5s --stop-timeout 500ms';
    const consumer = consume(`${watch} --backoff 10ms`, { LOCK_MS: '3000' });
    await drain(consumer, redis);
    expect(new Set(redis.list('done'))).toEqual(new Set(IDS));
    const [hung, later] = runsThatTook(consumer, '15');
    expect(later).toBeGreaterThan(hung);
    expect(consumer.runs[hung - 1]).toMatchObject({ outcome: 'failed', exitCode: 124, signal: 'SIGKILL' });
    expect(consumer.runs[hung - 1].msg).toMatch(/heartbeat/);
  });

  test('in a pool, the others drain the queue while one hangs, and no other job is done twice', async (context) => {
    const { redis, consume } = await queueUp(context, app, { 15: 'hang' });
    const watch = '--heartbeat-file heartbeat-$(RUNAGAIN_INSTANCE) --heartbeat-timeout 10s --stop-timeout 500ms';
    const pool = consume(`--instances 3 ${watch} --backoff 10ms`, { LOCK_MS: '5000' });
    await drain(pool, redis);
    expect([redis.list('done').at(-1), redis.list('done').length]).toEqual(['15', IDS.length]);
    expect(pool.runs.filter(({ exitCode }) => exitCode === 124)).toHaveLength(1);
  });

  test('SIGTERM lets the job in hand finish, and the next container does the rest', async (context) => {
    const { redis, consume } = await queueUp(context, app, { 15: 'wait' });
    const first = consume('');
    await first.printed('took job 15\n');
    await first.signal('SIGTERM');
    await first.until(async () => (await first.status()).state === 'stopping');
    // Node handles a signal on a later turn of its loop, by when it could have taken another job.
    if (app === BULLMQ) await first.printed('closing\n');
    expect([redis.list('done'), app.unacknowledged(redis)]).toEqual([IDS.slice(0, 14), 1]);

    redis.call('rpush', 'go', 1);
    await first.ended;
    expect([first.code, first.reason]).toEqual([0, 'Stopped']);
    expect([redis.list('done'), app.unacknowledged(redis)]).toEqual([IDS.slice(0, 15), 0]);

    await drain(consume(''), redis);
    expect(redis.list('done')).toEqual(IDS);
  });
});
