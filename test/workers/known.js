// The real workers, each with the command that its own manual gives. Its app is in apps/, under the same name.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../../scripts/root.js';
import { FRAMEWORKS } from '../support/frameworks.js';

// Debian's packages are for its own Python, whichever is first on PATH.
const PYTHON = '/usr/bin/python3';
// Debian's Celery is 5.2, which takes no more tasks once its Redis has been away.
const NEW_PYTHON = join(tmpdir(), 'runagain-celery/bin/python');
const NOTE_MIGRATION = 'echo done migration >>jobs';

// `backlog` reads its queue. `limit` is what it needs to exit after a job of the kind "last". `files` stand in for
// the migration tools that are not installed.
const ROWS = {
  laravel: {
    work: 'php artisan queue:work',
    send: 'php artisan send',
    migrate: 'php artisan migrate --force',
    backlog: ['laravel:default', 'strasse_shop_database_'],
  },
  messenger: {
    work: 'php bin/console messenger:consume async',
    limit: '--limit=1',
    send: 'php bin/console send',
    migrate: 'php bin/console doctrine:migrations:migrate',
    backlog: ['messenger:messages'],
  },
  sidekiq: {
    work: 'sidekiq -r ./app.rb',
    send: 'ruby app.rb',
    migrate: 'rake db:migrate',
    backlog: ['sidekiq:default'],
  },
  celery: {
    needs: ['Celery 5.6 (.ci/run conda)', `test -x ${NEW_PYTHON}`],
    work: `${NEW_PYTHON} -m celery -A app worker`,
    send: `${NEW_PYTHON} app.py`,
    migrate: `${PYTHON} manage.py migrate`,
    files: { 'manage.py': `import os; os.system("${NOTE_MIGRATION}")` },
    env: { CELERY_BROKER_URL: 'redis://localhost:6379/0' },
    backlog: ['celery:celery'],
  },
  rq: {
    work: 'rq worker',
    limit: '--max-jobs 1',
    send: `${PYTHON} app.py`,
    migrate: './alembic upgrade head',
    files: { alembic: `#!/bin/sh\n${NOTE_MIGRATION}` },
    backlog: ['rq:default'],
  },
  bullmq: {
    work: 'npm start',
    send: 'node app.js',
    migrate: './prisma migrate deploy',
    files: { prisma: `#!/bin/sh\n${NOTE_MIGRATION}` },
    env: { NODE_PATH: join(ROOT, 'examples/bullmq/node_modules'), npm_config_update_notifier: 'false' },
    backlog: ['bullmq:jobs'],
  },
};

export const WORKERS = Object.fromEntries(
  Object.entries(ROWS).map(([name, row]) => [name, { name, needs: FRAMEWORKS[name].needs, ...row }]),
);
export const NAMES = Object.keys(WORKERS);
