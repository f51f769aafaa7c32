// Runs the guide's --backlog-cmd recipes as they are written.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { backlogOf, sizesOf } from '../support/backlog.js';
import { openApp } from '../support/frameworks.js';
import { needs } from '../support/needs.js';
import { scratch, start, test } from '../support/product.js';
import { startRabbitMq } from '../support/rabbitmq.js';

const GUIDE = readFileSync(join(ROOT, 'docs/guides/backlog.md'), 'utf8');
const PATIENCE = { timeout: 60_000, interval: 250 };

/** The first job holds its worker, so the second is done only if the pool grows. */
async function expectToFollow(app, tool, jobs) {
  const [, recipe] = [...GUIDE.matchAll(/```yaml\n(.*?)```/gs)].find(([block]) => block.includes(tool));
  const config = join(scratch({ 'recipe.yaml': recipe }), 'recipe.yaml');
  await app.run('send', ...jobs);
  const options = `--config ${config} --instances 0-2 --backlog-interval 200ms --scale-down-after 500ms`;
  const pool = start(options, app.work, app.where);
  await pool.printed('took wait');
  await pool.printed('took plain');
  await expect.poll(() => backlogOf(pool), PATIENCE).toBe(1);
  pool.write('go');
  await pool.until(() => sizesOf(pool).at(-1) === 0);
  expect([Math.max(...sizesOf(pool)), pool.stdout.match(/took \w+/g).length]).toEqual([2, 2]);
}

test("Laravel's database queue", async (context) => {
  needs(context, 'sqlite3 and php-sqlite3', 'command -v sqlite3 && php --ri pdo_sqlite');
  const app = openApp(context, 'laravel', { DB_DATABASE: join(scratch({ jobs: '' }), 'jobs') });
  await expectToFollow(app, 'sqlite3', ['mail:wait', 'mail:plain', 'mail:later:3600', 'sms:plain']);
});

test("Messenger's Doctrine transport", async (context) => {
  needs(
    context,
    'sqlite3 and php-doctrine-dbal',
    `command -v sqlite3 && php -r 'require "Doctrine/DBAL/autoload.php";'`,
  );
  const app = openApp(context, 'messenger', { DB_DATABASE: join(scratch({ jobs: '' }), 'jobs') });
  await expectToFollow(app, 'messenger_messages', ['mail:wait', 'mail:plain', 'mail:later:3600', 'sms:plain']);
});

test('RabbitMQ', async (context) => {
  needs(context, 'curl');
  const { url, api } = await startRabbitMq(context, { hasApi: true });
  const app = openApp(context, 'celery', { BROKER: url, RABBITMQ_API: api });
  await expectToFollow(app, 'RABBITMQ_API', ['mail:wait', 'mail:plain', 'sms:plain']);
});
