import { expect, test } from 'vitest';
import { openCell } from './cell.js';

test("Laravel's schedule:run starts beside an earlier run, and a stop lets both finish", async (context) => {
  const cell = await openCell(context, 'laravel');
  const cron = cell.start({ command: 'php artisan schedule:run' });
  await cron.logged('worker.recognised');
  // The first run is a `start`, so that only the second has to wait for the clock.
  await cron.until(async () => (await cron.exec('start', '--no-wait', 'main')).code === 0);
  await expect.poll(() => cell.counts('took').task, { timeout: 120_000, interval: 100 }).toBeGreaterThan(1);
  await cron.signal('SIGTERM');
  await cron.until(async () => (await cron.status()).state === 'stopping');
  cell.letJobsFinish();
  expect([(await cron.ended).code, cron.warnings, cell.counts('done')]).toEqual([0, [], cell.counts('took')]);
});
