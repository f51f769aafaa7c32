// The three kinds that must look inside a key. The others ask only for lengths and counts.
import { expect } from 'vitest';
import { readBacklog, startServer } from '../support/backlog.js';
import { test } from '../support/product.js';

const MILLION = 1_000_000;

async function withMillion(context, command) {
  const redis = await startServer(context);
  const queue = `(job % 4 == 0 and 'mail' or 'sms')`;
  redis.call('eval', `for job = 1, ${MILLION} do local queue = ${queue} redis.call(${command}) end`, 0);
  return redis;
}

/** Reads, and checks that Lua took in no more than a sample: a million entries would take tens of megabytes. */
async function expectBounded(redis, source) {
  const luaBytes = () => Number(/used_memory_lua:(\d+)/.exec(redis.call('info', 'memory'))[1]);
  redis.call('script', 'flush', 'sync');
  const before = luaBytes();
  const backlog = await readBacklog(redis, source);
  expect(luaBytes() - before).toBeLessThan(500_000);
  return backlog;
}

test("sidekiq: a queue's part of a million due jobs is estimated from a sample", async (context) => {
  const redis = await withMillion(
    context,
    `'zadd', 'schedule', job, '{"queue":"' .. queue .. '","jid":' .. job .. '}'`,
  );
  expect(await expectBounded(redis, 'sidekiq:mail')).toBe(MILLION / 4);
  // Its jobs may lie beyond the sample.
  expect(await expectBounded(redis, 'sidekiq:other')).toBe(1);
});

test("celery: a queue's part of a million unacknowledged tasks is estimated from a sample", async (context) => {
  const redis = await withMillion(context, `'hset', 'unacked', job, '[{},"","' .. queue .. '"]'`);
  expect(Math.abs((await expectBounded(redis, 'celery:mail')) / MILLION - 0.25)).toBeLessThan(0.2);
});

test('messenger: a stream of a million is counted exactly, also when XDEL has spoiled its lag', async (context) => {
  const redis = await withMillion(context, `'xadd', 'mail', job .. '-0', 'message', queue`);
  const read = () => expectBounded(redis, 'messenger:mail');
  expect(await read()).toBe(MILLION);
  redis.call('xgroup', 'create', 'mail', 'symfony', 0);
  redis.call('xreadgroup', 'group', 'symfony', 'one', 'count', 10, 'streams', 'mail', '>');
  expect(await read()).toBe(MILLION);
  redis.call('xack', 'mail', 'symfony', '1-0', '2-0');
  expect(await read()).toBe(MILLION - 2);
  redis.call('xdel', 'mail', '2-0', '5000-0');
  expect(await read()).toBe(MILLION - 3);
  // With many handled entries kept, only the lag can tell. Where Redis has none, the sample is the least there is.
  redis.call('xgroup', 'setid', 'mail', 'symfony', '600000-0');
  expect(await read()).toBe(200 + 8);
  redis.call('xgroup', 'setid', 'mail', 'symfony', '600000-0', 'entriesread', 600_000);
  expect(await read()).toBe(400_000 + 8);
});
