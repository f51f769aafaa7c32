// Laravel's own scheduler, which leaves its background tasks behind and locks them until they report their end.
import { expect } from 'vitest';
import { RUNAGAIN, test } from '../support/product.js';
import { openCell } from './cell.js';

test('a task with runInBackground()->withoutOverlapping() runs every time', async (context) => {
  const cell = await openCell(context, 'laravel');
  cell.where.env.IN_BACKGROUND = '1';
  // Laravel finds the task due at any second, so there is no need to wait for minutes. Each time is a `start`.
  const cron = cell.start({ options: '--schedule @yearly', command: 'php artisan schedule:run' });
  const start = async () =>
    (await cron.enter(['nsenter', '-t', '1', '-n', RUNAGAIN, 'start', '--no-wait', 'main'])).ended;
  const isPhpGone = async () =>
    (await (await cron.enter(['pgrep', '-f', 'artisan.*schedule:finish'])).ended).code === 1;
  for (const time of [1, 2, 3]) {
    await cron.until(async () => (await start()).code === 0);
    await cron.logged('run.ended', time);
    await cell.until(() => cell.counts('done').task === time);
    await cron.until(isPhpGone);
  }
  expect([(await cron.stop()).code, cell.counts('took'), cron.events('leftover.ended')]).toEqual([0, { task: 3 }, []]);
});
