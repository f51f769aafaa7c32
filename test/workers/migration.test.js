import { expect, test } from 'vitest';
import { openCell } from './cell.js';
import { NAMES } from './known.js';

test.for(NAMES)("a migration in %s's image runs once, and takes no job", async (name, context) => {
  const cell = await openCell(context, name);
  await cell.send(1);
  const migration = cell.start({ command: cell.worker.migrate });
  await migration.until(() => migration.code !== undefined || migration.runs.length > 1);
  expect([migration.code, cell.counts('done'), cell.counts('took')]).toEqual([0, { migration: 1 }, {}]);
});
