import { expect, test } from 'vitest';
import { ids, openCell } from './cell.js';
import { NAMES } from './known.js';

test.for(NAMES)('%s is started again at once after its own planned exit', async (name, context) => {
  const cell = await openCell(context, name);
  // Laravel's exit is not 0, so it must happen more often than there are retries.
  const jobs = ids(name === 'laravel' ? 7 : 2);
  await cell.send('1:last');
  const container = cell.start({ command: `${cell.worker.work} ${cell.worker.limit ?? ''}` });
  for (const id of jobs) {
    await container.logged('run.ended', id);
    await cell.send(id < jobs.length ? `${id + 1}:last` : 'after');
  }
  await cell.done('after');
  const runs = container.runs.slice(0, jobs.length);
  expect(runs.map(({ outcome, delayMs }) => [outcome, delayMs])).toEqual(jobs.map(() => ['clean', 0]));
  expect([container.code, container.warnings]).toEqual([undefined, []]);
  cell.expectEachOnce(...jobs, 'after');
});
