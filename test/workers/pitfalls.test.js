// What only the app can mend is told by the real interpreter and the real app, both to `check` and at the start.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli } from '../support/product.js';
import { openCell } from './cell.js';

const check = (cell, options, command) => cli(`check ${options} -- ${command}`, cell.where);

test('PHP without pcntl is warned of', async (context) => {
  const cell = await openCell(context, 'laravel');
  const command = 'php -d disable_functions=pcntl_signal artisan queue:work';
  const [without, whole] = await Promise.all([check(cell, '', command), check(cell, '', cell.worker.work)]);
  expect([without.code, without.stderr, whole.stderr]).toEqual([0, expect.stringContaining('PHP lacks pcntl'), '']);
  expect(whole.stdout).toMatch(/--clean-exit-codes +worker laravel +12\n/);
  const container = cell.start({ command });
  await container.logged('worker.pitfall');
  expect(container.events('worker.recognised').map(({ msg }) => msg)).toEqual([
    "recognised Laravel's queue:work, and using its defaults: --clean-exit-codes 12, --stop-signal SIGTERM",
  ]);
});

test('Celery in a range is warned of until it acknowledges late and does not prefetch', async (context) => {
  const cell = await openCell(context, 'celery');
  const command = `${cell.worker.work} -Q celery -c 1`;
  const container = cell.start({ options: '--instances 0-2', command });
  await container.logged('worker.pitfall');
  expect(container.warnings[0].msg).toMatch(/Set task_acks_late = True and worker_prefetch_multiplier = 1 in the app$/);
  expect((await check(cell, '--instances 2', command)).stderr).toBe('');
  appendFileSync(join(cell.where.dir, 'app.py'), 'app.conf.task_acks_late = True\n');
  expect((await check(cell, '--instances 0-2', command)).stderr).toMatch(/Set worker_prefetch_multiplier = 1 in/);
  expect((await check(cell, '--instances 0-2', `${command} --prefetch-multiplier=1`)).stderr).toBe('');
});
