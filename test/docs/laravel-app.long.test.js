// Runs examples/laravel-app/runagain.yaml as it is, but for its ports, through two lives of its container.
import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { Container, PATH, Process, RUNAGAIN, scratch, test } from '../support/product.js';
import { freePort } from '../support/prometheus.js';
import { example } from '../support/queue-apps.js';

const PROBE = `php --ri redis && php --ri pcntl && php --ri pdo_sqlite && php -r 'require "Illuminate/autoload.php";'`;
const FIND_FPM = 'ls /usr/sbin/php-fpm[0-9]*';

/** PHP: says that it has begun, and lasts until the test lets it end. */
const heldUntilTold = (name) =>
  `echo "${name} began\\n"; while (!file_exists('${name}.go')) usleep(10000); echo "${name} ended\\n";`;

async function install(context) {
  needs(context, 'Laravel with Redis and SQLite', PROBE);
  needs(context, 'nginx, php-fpm and redis-server', `ls /usr/sbin/nginx && ${FIND_FPM} && command -v redis-server`);
  const dir = scratch();
  cpSync(example('laravel-app'), dir, { recursive: true });
  const [web, fpm, redis] = [await freePort(), await freePort(), await freePort()];
  for (const path of ['runagain.yaml', 'nginx.conf', 'php-fpm.conf'].map((name) => join(dir, name)))
    writeFileSync(path, readFileSync(path, 'utf8').replace(':8080', `:${web}`).replace(':9000', `:${fpm}`));
  symlinkSync(execFileSync('sh', ['-c', FIND_FPM], { encoding: 'utf8' }).split('\n')[0], join(dir, 'php-fpm'));
  const server = new Process(['redis-server', '--bind', '127.0.0.1', '--port', String(redis), '--save', '']);
  await server.until(() => /ready to accept connections/i.test(server.stdout));
  const env = {
    PATH: `${dir}:${PATH}`,
    REDIS_PORT: String(redis),
    RUNAGAIN_STATE_DIR: 'state',
  };
  const enqueue = async (items) => {
    const code = `(require 'app.php')->make(Illuminate\\Contracts\\Console\\Kernel::class)->bootstrap();
      foreach (array_slice($argv, 1) as $item) app('queue')->push(new PlaceOrder($item));`;
    await new Process(['php', 'artisan', '--version'], { dir, env }).ended;
    expect(await new Process(['php', '-r', code, ...items], { dir, env }).ended).toMatchObject({ code: 0, stderr: '' });
  };
  const queued = () => Number(execFileSync('redis-cli', ['-p', String(redis), 'llen', 'shop-queues:default']));
  return { dir, env, enqueue, queued, url: `http://127.0.0.1:${web}/orders` };
}

/** Asks as fast as it can from before the start, and resolves to the first answer. */
async function firstAnswer(url, pod) {
  for (;;) {
    const response = await fetch(url).catch(() => null);
    if (response || pod.code !== undefined) return response?.status;
  }
}

/** Starts a container whose release has a new migration, with a backlog of jobs that must wait for it. */
async function deploy({ dir, env, enqueue, queued, url }, release) {
  const migration = `<?php return new class extends Illuminate\\Database\\Migrations\\Migration {
    public function up(): void { ${heldUntilTold(release)} } };`;
  writeFileSync(join(dir, `database/migrations/2027_01_01_000000_${release}.php`), migration);
  const items = Array.from({ length: 12 }, (_, index) => `${release}-${index}`);
  await enqueue(items);
  const pod = new Container([RUNAGAIN, '--config', 'runagain.yaml'], { dir, env });
  await pod.printed(`${release} began`);
  const { ready, instances } = await pod.status();
  const running = instances.filter(({ pid }) => pid).map(({ program }) => program);
  expect([ready, running, queued()]).toEqual([false, ['migrate'], items.length]);

  const answer = firstAnswer(url, pod);
  pod.write(`${release}.go`);
  expect(await answer, pod.stderr).toBe(200);
  const orders = async () => (await fetch(url)).json();
  await pod.until(async () => (await orders()).filter((item) => items.includes(item)).length === items.length);
  expect(pod.stdout.indexOf('Processing')).toBeGreaterThan(pod.stdout.indexOf(`${release} ended`));
  return { pod, orders };
}

test('a migration, php-fpm, nginx, a scheduler and a pool start in order, also after a restart', async (context) => {
  const app = await install(context);
  const first = await deploy(app, 'first');
  const pool = (await first.pod.status()).instances.filter(({ program }) => program === 'queue');
  expect(pool).toHaveLength(4);
  await first.pod.stop('SIGKILL');

  const { pod, orders } = await deploy(app, 'second');
  await fetch(app.url, { method: 'POST', body: new URLSearchParams({ item: 'tea' }) });
  await pod.until(async () => (await orders()).includes('tea'));
  expect(await orders()).toHaveLength(25);
  await pod.until(async () => (await pod.status()).ready);

  appendFileSync(
    join(app.dir, 'schedule.php'),
    `$schedule->call(function () { ${heldUntilTold('task')} })->everyMinute();`,
  );
  // A run that the clock has just started may have read the file before it changed.
  await pod.until(async () => {
    if (!pod.stdout.includes('task began')) await pod.exec('start', '--no-wait', 'scheduler');
    return pod.stdout.includes('task began');
  });
  await pod.signal('SIGTERM');
  await pod.until(() => pod.runs.some(({ program }) => program === 'php-fpm'));
  pod.write('task.go');
  await pod.ended;
  expect([pod.code, pod.reason], pod.stderr).toEqual([0, 'Stopped']);
  expect(pod.stdout).toMatch(/orders so far: 25\n[^]*task began\n[^]*task ended\n/);
  const ends = pod.runs.map(({ program }) => program);
  expect(ends.indexOf('nginx')).toBeLessThan(ends.indexOf('php-fpm'));
  expect(pod.runs.filter(({ outcome }) => outcome === 'failed')).toEqual([]);
});
