// OUTAGE_SECONDS=60 runs these at full length. A short outage will do, since no failure in it may cost any backoff.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { openCell } from './cell.js';
import { NAMES } from './known.js';

const OUTAGE_MS = 1000 * Number(process.env.OUTAGE_SECONDS ?? 4);

test.for(NAMES)('%s outlives an outage of its Redis', async (name, context) => {
  const cell = await openCell(context, name);
  await cell.send(1);
  const container = cell.start();
  await cell.done(1);
  await cell.drained();
  await cell.stopRedis();
  await sleep(OUTAGE_MS);
  // Nothing tells runagain which Redis is behind `npm start`. BullMQ connects again by itself.
  if (name !== 'bullmq') {
    await container.logged('redis.down');
    expect(await container.status()).toMatchObject({
      ready: false,
      notReady: expect.stringContaining('waits for Redis'),
    });
  }
  if (name === 'laravel' || name === 'messenger') await container.logged('wait.started');
  await cell.startRedis();
  await cell.send(2, 3);
  await cell.done(2, 3);
  await container.until(async () => (await container.status()).ready);
  cell.expectEachOnce(1, 2, 3);
  expect([container.code, container.runs.filter(({ delayMs }) => delayMs !== 0)]).toEqual([undefined, []]);
});
