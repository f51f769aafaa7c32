// One supervisord file runs the real nginx, the real php-fpm and four consumers of a real Redis.
import { chmodSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { needs, needsRoot } from '../support/needs.js';
import { scratch, start, test } from '../support/product.js';
import { startRedis } from '../support/redis.js';

const TEMPORARY_PATHS = 'client_body fastcgi proxy uwsgi scgi'.split(' ').map((kind) => `${kind}_temp_path ${kind};`);

const FILES = {
  'supervisord.conf': `[supervisord]
nodaemon=true

[program:php-fpm]
command=sh -c 'exec /usr/sbin/php-fpm[0-9]* -n -F -p %(here)s -y fpm.conf'
priority=5
stopsignal=QUIT

[program:nginx]
command=nginx -p %(here)s -c nginx.conf -e stderr -g 'daemon off;'
priority=10
stopsignal=QUIT

[program:queue]
command=php consumer.php
process_name=%(program_name)s_%(process_num)02d
numprocs=4
user=www-data
directory=%(here)s
environment=JOBS_PER_RUN=5,REDIS_HOST="%(ENV_REDIS)s"
autorestart=true
stopasgroup=true
stopwaitsecs=3600
redirect_stderr=true
`,
  'fpm.conf': `[global]\nerror_log=fpm.log\n[www]\nuser=www-data\nlisten=fpm.sock\nlisten.mode=0666\npm=static\npm.max_children=2\n`,
  'nginx.conf': `user www-data; pid nginx.pid; events {}
http { access_log off; ${TEMPORARY_PATHS.join(' ')} root .;
  server { listen unix:web.sock;
    location / { include /etc/nginx/fastcgi.conf; fastcgi_pass unix:fpm.sock; } } }`,
  'index.php': `<?php if (isset($_GET['slow'])) { touch('asked'); while (!file_exists('answer')) usleep(10000); } echo 'served';`,
  'consumer.php': readFileSync(new URL('../../examples/redis/consumer.php', import.meta.url)),
};

const numbers = (from, count) => Array.from({ length: count }, (_, index) => String(from + index));

for (const signal of ['SIGQUIT', 'SIGTERM']) {
  test(`requests are served while workers recycle, and ${signal} drains every job and request`, async (context) => {
    needsRoot(context);
    needs(context, 'nginx', 'test -x /usr/sbin/nginx');
    needs(context, 'php-fpm', 'ls /usr/sbin/php-fpm[0-9]*');
    needs(context, 'php-redis', 'php --ri redis');
    const redis = await startRedis(context);
    chmodSync(redis.socket, 0o666);
    const container = start('--config supervisord.conf', [], { dir: scratch(FILES), env: { REDIS: redis.socket } });
    const request = (query = '') =>
      new Promise((resolve) => {
        const options = { socketPath: container.path('web.sock'), path: `/index.php${query}`, agent: false };
        get(options, (response) => resolve(text(response))).on('error', (error) => resolve(error.code));
      });
    await container.until(async () => (await request()) === 'served');

    redis.call('rpush', 'jobs', ...numbers(1, 60));
    await container.until(async () => {
      expect(await request()).toBe('served');
      return redis.list('done').length === 60 && container.runs.length >= 8;
    });

    redis.call('rpush', 'jobs', ...numbers(61, 4).map((id) => `${id}:wait`));
    const slow = request('?slow');
    await container.until(() => container.has('asked') && container.stdout.match(/working on/g)?.length === 4);
    const users = await (
      await container.enter(['sh', '-c', 'for p in /proc/[0-9]*; do grep -qx php $p/comm && stat -c %U $p; done; true'])
    ).ended;
    expect(users.lines).toEqual(Array(4).fill('www-data'));

    await container.signal(signal);
    await container.until(async () => (await container.status()).state === 'stopping');
    // The workers stop first, so the site is still up while they drain.
    expect(await request()).toBe('served');
    redis.call('rpush', 'go', ...numbers(1, 4));
    await container.until(async () => (await request()) !== 'served');
    container.write('answer');
    expect(await slow).toBe('served');
    await container.ended;
    expect(redis.list('done').toSorted((one, other) => one - other)).toEqual(numbers(1, 64));
    expect([container.code, container.reason, container.warnings]).toEqual([0, 'Stopped', []]);
  });
}
