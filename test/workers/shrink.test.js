// A pool of three shrinks while one of its workers is in a long job.
import { expect, test } from 'vitest';
import { openCell } from './cell.js';

// Sidekiq shows a job up to 5 s late.
const RANGE = '--instances 0-3 --scale-down-after 8s --log-level debug';

async function startShrinking(context, name, flags, options = '') {
  const cell = await openCell(context, name);
  // The long job comes last, or a worker that prefetches might hold another behind it.
  await cell.send(1, 2, '3:wait');
  const container = cell.start({ options: `${RANGE} ${options}`, command: `${cell.worker.work} ${flags}` });
  await cell.took(1, 2, 3);
  return { cell, container };
}

async function expectEndsAtZero(cell, container) {
  cell.letJobsFinish();
  await container.until(async () => (await container.status()).instances.length === 0);
  cell.expectEachOnce(1, 2, 3);
  expect(container.runs.filter(({ outcome }) => outcome === 'failed')).toEqual([]);
}

test.for([
  ['laravel', ''],
  ['sidekiq', '-c 1 -t 1'],
  ['rq', ''],
])('a shrink of %s gives up the idle workers, and leaves the busy one alone', async ([name, flags], context) => {
  const { cell, container } = await startShrinking(context, name, flags);
  await container.logged('run.ended', 2);
  expect((await container.status()).instances).toMatchObject([{ detail: 'running', busy: true }]);
  await expectEndsAtZero(cell, container);
});

test.for([
  ['messenger', 'messenger:messages'],
  ['bullmq', 'bullmq:jobs'],
])('a shrink of %s, which shows nothing, waits until no job is in flight', async ([name, source], context) => {
  const { cell, container } = await startShrinking(context, name, '', `--backlog ${source}`);
  await container.until(async () => (await container.status()).programs[0].surplus === 2);
  expect(container.events('run.recycling')).toEqual([]);
  await expectEndsAtZero(cell, container);
});

test('a shrink of celery, which hides its running tasks, lets the task finish', async (context) => {
  const { cell, container } = await startShrinking(context, 'celery', '-Q celery -c 1');
  await container.logged('run.ended', 2);
  await expectEndsAtZero(cell, container);
});

test("a shrink of rq keeps the worker that holds the scheduler's lock", async (context) => {
  const { cell, container } = await startShrinking(context, 'rq', '--with-scheduler', '--instances 1-3');
  await container.until(() => container.events('pool.resized').at(-1)?.to === 1);
  cell.letJobsFinish();
  await container.until(async () => (await container.status()).instances.length === 1);
  const lock = await (await container.enter(['redis-cli', 'exists', 'rq:scheduler-lock:default'])).ended;
  expect(lock.lines).toEqual(['1']);
  cell.expectEachOnce(1, 2, 3);
});
