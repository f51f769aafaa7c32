import { expect, test } from 'vitest';
import { ids, openCell } from './cell.js';
import { NAMES } from './known.js';

test.for(NAMES)("%s goes on after a job's timeout, and does each other job once", async (name, context) => {
  const cell = await openCell(context, name);
  // Only Laravel ends itself at a timeout, so there it must happen more often than there are retries.
  const endsItself = name === 'laravel';
  const good = ids(endsItself ? 7 : 1);
  await cell.send(...good.flatMap((id) => [`slow${id}:slow`, id]));
  const container = cell.start();
  await cell.done(...good);
  await cell.drained();
  await cell.send('after');
  await cell.done('after');
  expect(cell.counts('done')).toEqual(Object.fromEntries([...good, 'after'].map((id) => [id, 1])));
  expect(Object.keys(cell.counts('took')).length).toBe(2 * good.length + 1);
  const timeout = { level: 'warn', cause: 'job-timeout', outcome: 'recycled', delayMs: 0 };
  expect(container.runs).toMatchObject(endsItself ? good.map(() => timeout) : []);
  expect(container.code).toBe(undefined);
});
