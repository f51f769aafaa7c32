// The only option here is the range.
import { expect, test } from 'vitest';
import { backlogOf, sizesOf } from '../support/backlog.js';
import { ids, openCell } from './cell.js';

test.for([
  ['laravel', '', 1],
  ['sidekiq', '-c 2', 2],
  ['celery', '-Q celery -c 2 --prefetch-multiplier 1', 2],
  ['rq', '', 1],
])('a range of %s finds its own queue, Redis and concurrency', async ([name, flags, concurrency], context) => {
  const cell = await openCell(context, name);
  const jobs = ids(2 * concurrency);
  await cell.send(...jobs.map((id) => `${id}:wait`));
  const container = cell.start({ options: '--instances 0-8', command: `${cell.worker.work} ${flags}` });
  await container.logged('pool.resized');
  expect(sizesOf(container)[0]).toBe(2);
  await cell.took(...jobs.slice(0, concurrency));
  cell.letJobsFinish();
  await cell.done(...jobs);
  await container.until(async () => (await backlogOf(container)) === 0);
  cell.expectEachOnce(...jobs);
  expect(container.events('backlog.unreadable')).toEqual([]);
});

test("RQ's due jobs are moved after the worker that held the scheduler's lock has gone", async (context) => {
  const cell = await openCell(context, 'rq');
  const command = 'rq worker --with-scheduler';
  const holder = cell.start({ command });
  await holder.until(() => /Scheduler for default started/.test(holder.stdout + holder.stderr));
  const pool = cell.start({ options: '--instances 1-2', command });
  // By then its worker has tried for the lock.
  await pool.until(() => /Cleaning registries|Listening on/.test(pool.stdout + pool.stderr));
  await holder.stop();
  await cell.send('1:later');
  await cell.done(1);
  cell.expectEachOnce(1);
  expect(sizesOf(pool)).toContain(2);
});
