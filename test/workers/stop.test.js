// Docker and Kubernetes stop with SIGTERM, Fly and pm2 with SIGINT, and images that start from php-fpm or nginx with SIGQUIT.
import { expect, test } from 'vitest';
import { openCell } from './cell.js';
import { NAMES } from './known.js';

const CELLS = NAMES.flatMap((name) => ['SIGTERM', 'SIGINT', 'SIGQUIT'].map((signal) => [name, signal]));

test.for(CELLS)('%s finishes its job on %s, and the next container does the rest', async ([name, signal], context) => {
  const cell = await openCell(context, name);
  await cell.send('1:wait');
  const container = cell.start();
  await cell.took(1);
  await cell.send(2, 3);
  await container.signal(signal);
  await container.until(async () => (await container.status()).state === 'stopping');
  // A question takes a turn of runagain's loop and a new process, so the signal is well ahead of the job's end.
  await container.status();
  cell.letJobsFinish();
  await container.ended;
  expect([container.code, container.reason, container.warnings, cell.counts('done')[1]]).toEqual([0, 'Stopped', [], 1]);
  expect(container.runs).toMatchObject([{ outcome: 'clean', exitCode: 0 }]);

  cell.start();
  await cell.done(2, 3);
  cell.expectEachOnce(1, 2, 3);
});
