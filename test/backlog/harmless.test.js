// A reading must cost a production Redis little, and work with as few rights as possible.
import { expect, test } from 'vitest';
import { pauseAfter } from '../../src/backlog/redis.ts';
import { measureBacklog, readBacklog, startServer } from '../support/backlog.js';

const FILL = {
  'sidekiq:mail': `redis.call('zadd', 'schedule', job, cjson.encode({queue = 'mail', args = {job, payload}}))`,
  'celery:mail': `redis.call('hset', 'unacked', job, cjson.encode({{body = payload}, '', 'mail'}))`,
  'messenger:mail': `redis.call('xadd', 'mail', '*', 'message', payload)`,
};

const fill = ({ call }, source, count, size) =>
  call('eval', `local payload = string.rep('x', ${size}) for job = 1, ${count} do ${FILL[source]} end`, 0);

test.for(Object.keys(FILL))('%s: 200 jobs of 100 kB are counted from a few of them', async (source, context) => {
  const redis = await startServer(context);
  fill(redis, source, 200, 100_000);
  if (source.startsWith('messenger')) {
    redis.call('xgroup', 'create', 'mail', 'symfony', 0);
    redis.call('eval', `redis.call('xreadgroup', 'group', 'symfony', 'a', 'count', 8, 'streams', 'mail', '>')`, 0);
  }
  const [backlog, bytes] = await measureBacklog(redis, source);
  expect(backlog).toBe(200);
  // One bucket of a hash may hold several.
  expect(bytes).toBeLessThan(800_000);
  expect(bytes).toBeGreaterThan(100_000);
});

test('the pause grows after a large or a slow reading, up to a minute', () => {
  const pauses = [
    [65_536, 5],
    [1_000_000, 10],
    [900_000, 1000],
    [0, 3000],
    [500_000_000, 3000],
  ].map(([bytes, ms]) => pauseAfter(500, bytes, ms));
  expect(pauses).toEqual([500, 2000, 6000, 6000, 60_000]);
});

test("a Sidekiq process's queues are found among its capsules", async (context) => {
  const redis = await startServer(context);
  const info = { capsules: { default: { weights: { sms: 0 } }, single: { weights: { mail: 1 } } } };
  redis.call('sadd', 'processes', 'a');
  redis.call('hset', 'a', 'busy', 3, 'info', JSON.stringify(info));
  expect([await readBacklog(redis, 'sidekiq:mail'), await readBacklog(redis, 'sidekiq:other')]).toEqual([3, 0]);
});

test("each of Celery's priority lists is counted once, even if it is named", async (context) => {
  const redis = await startServer(context);
  for (const key of ['celery', 'celery:5', 'celery\x06\x161', 'celery\x06\x169']) redis.call('rpush', key, 'task');
  redis.call('set', 'celery:7', "somebody else's");
  expect([await readBacklog(redis, 'celery:celery'), await readBacklog(redis, 'celery:celery,celery:5')]).toEqual([
    4, 4,
  ]);
});

test('a due RQ job that no scheduler will move asks for one more worker, for a while', async (context) => {
  const redis = await startServer(context);
  redis.call('sadd', 'rq:workers:mail', 'a', 'b', 'c');
  redis.call('zadd', 'rq:scheduled:mail', Math.round(Date.now() / 1000) + 570, 'job');
  const readings = () => Promise.all([0, 10, 20].map((minutes) => readBacklog(redis, 'rq:mail', { minutes })));
  expect(await readings()).toEqual([0, 4, 1]);
  redis.call('set', 'rq:scheduler-lock:mail', 7);
  expect(await readings()).toEqual([0, 1, 1]);
});
