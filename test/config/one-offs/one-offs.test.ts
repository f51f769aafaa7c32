import { expect, test } from 'vitest';
import { oneOffKindOf } from '../../../src/config/one-offs/commands.ts';
import { DEFAULTS, planOf, programOf } from '../../support/settings.ts';

const wordsOf = (line: string) => line.split(' ');

test.each([
  ['php artisan migrate --force', 'migration'],
  ['php -d memory_limit=1G /app/artisan --env production migrate:fresh', 'migration'],
  ['./artisan db:seed', 'migration'],
  ['php artisan tinker', 'console'],
  ['php bin/console -e prod doctrine:migrations:migrate -n', 'migration'],
  ['bundle exec rails db:create db:migrate RAILS_ENV=production', 'migration'],
  ['bin/rake db:prepare', 'migration'],
  ['bin/rails console', 'console'],
  ['poetry run python manage.py collectstatic --noinput', 'migration'],
  ['python3 manage.py shell', 'console'],
  ['uv run alembic -c prod.ini upgrade head', 'migration'],
  ['npx prisma migrate deploy', 'migration'],
  ['php artisan queue:work --queue migrate', null],
  ['php artisan app:migrate', null],
  ['php artisan migrate-users', null],
  ['rake db:migrate jobs:work', null],
  ['python manage.py migrate_files', null],
  ['./migrate', null],
  ['node worker.js migrate', null],
])('%s is %s', (line, kind) => {
  expect(oneOffKindOf(wordsOf(line))).toBe(kind);
});

test('a shell is seen through only if it runs one command', () => {
  const scripts = ['exec php artisan migrate', 'php artisan migrate && exec ./worker'];
  expect(scripts.map((script) => oneOffKindOf(['sh', '-c', script]))).toEqual(['migration', null]);
});

const IMAGE = {
  RUNAGAIN_INSTANCES: '0-4',
  RUNAGAIN_BACKLOG: 'rq:a',
  RUNAGAIN_BACKLOG_URL: 'redis://r',
  RUNAGAIN_RESTART: 'always',
  RUNAGAIN_HOLD: 'always',
  RUNAGAIN_MAX_LIFETIME: '1m',
  RUNAGAIN_HEARTBEAT_FILE: '/h$(RUNAGAIN_INSTANCE)',
  RUNAGAIN_LISTEN: '80',
  RUNAGAIN_RULE: 'Any:1:Restart',
  RUNAGAIN_STOP_EXIT_CODE: '0',
  RUNAGAIN_STATE_DIR: '/state',
  RUNAGAIN_USER: 'app',
  RUNAGAIN_TIMEOUT: '1m',
};

test.each([
  ['-- --once ./job', {}],
  ['--schedule @daily --hold success -- --once ./job', { RUNAGAIN_RESTART: 'on-failure' }],
  ['--silence-timeout 1m -- php artisan migrate', {}],
  ['-- ./release', { RELEASE_COMMAND: '1' }],
  ['-- ./release', { DYNO: 'release.9768' }],
  ['-- ./job', { RUNAGAIN_ONCE: 'true' }],
])("%s, with %j, has nothing of the workers' but their user and timeout", (line, more) => {
  const { plan, problems, warnings } = planOf({ words: wordsOf(line), variables: { ...IMAGE, ...more } });
  expect([problems, warnings, plan.isPool]).toEqual([[], [], false]);
  expect(plan.programs[0]?.settings).toEqual({
    ...DEFAULTS,
    once: true,
    restart: 'never',
    user: 'app',
    timeout: 60_000,
  });
});

test.each([
  ['--once=false -- php artisan migrate', {}, { restart: 'always' }],
  ['--restart always -- php artisan migrate', {}, { restart: 'always' }],
  ['-- php artisan migrate', { RUNAGAIN_RESTART: 'on-failure' }, { restart: 'on-failure' }],
  ['-- php artisan db:seed', { RUNAGAIN_SCHEDULE: '@daily' }, { schedule: { expression: '@daily' } }],
  ['-- ./job', { DYNO: 'worker.1' }, { restart: 'always' }],
  // A job's variables reach its sidecars too, and a job may be a pool of shards.
  ['--listen 80 -- ./sidecar', { JOB_COMPLETION_INDEX: '0' }, { restart: 'always' }],
  ['--instances 3 -- ./shard', { CLOUD_RUN_JOB: 'import', RUNAGAIN_RESTART: 'never' }, { instances: 3 }],
  ['--restart always -- ./job', { RUNAGAIN_ONCE: 'true' }, { restart: 'always' }],
])('%s, with %j, is no one-off', (line, variables, settings) => {
  expect(programOf({ words: wordsOf(line), variables }).settings).toMatchObject({ ...settings, once: false });
});

test('flags that are meant for the one-off apply, and one that cannot is named', () => {
  expect(programOf({ words: wordsOf('--hold success -- php artisan migrate') }).settings.hold).toBe('success');
  const { plan, warnings } = planOf({ words: wordsOf('--once --silence-timeout 1 --instances 2 -- ./job') });
  expect(plan.settings).toMatchObject({ silenceTimeout: 1000, instances: null });
  expect(warnings).toEqual([expect.stringMatching(/^--instances: has no effect with --once/)]);
});

test("a file's migration is retried until it succeeds, as one copy, and once: true runs a program once", () => {
  const file = `instances: 4
restart: always
programs:
  migrate: {command: php artisan migrate}
  again: {command: php artisan migrate, restart: always}
  job: {command: ./job, once: true}
  worker: {command: ./worker, dependsOn: {migrate: completed, job: completed}}`;
  const { plan, problems } = planOf({ file });
  expect(problems).toEqual([]);
  expect(plan.programs.map(({ settings, instances }) => [settings.restart, instances])).toEqual([
    ['on-failure', 1],
    ['always', 4],
    ['never', 1],
    ['always', 4],
  ]);
});

test('--restart never with a range is refused', () => {
  expect(planOf({ words: wordsOf('--instances 0-4 --backlog rq:a --restart never -- x') }).problems).toEqual([
    expect.stringMatching(/^--restart: never cannot go with the range of instances 0-4.*--once/),
  ]);
});
