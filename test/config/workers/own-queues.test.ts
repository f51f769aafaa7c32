// What a range finds out about its worker, and what it refuses to guess.
import { expect, test } from 'vitest';
import { readEnvFile } from '../../../src/config/sources/env-file.lazy.ts';
import { redisServerOf } from '../../../src/config/values/redis-url.ts';
import { pythonWords } from '../../../src/config/values/words.ts';
import { planOf } from '../../support/settings.ts';

/** Variables in capitals, and files by their paths. */
type App = Readonly<Record<string, string>>;

function read(line: string, app: App = {}) {
  const variables = Object.fromEntries(Object.entries(app).filter(([name]) => /^[A-Z_]+$/.test(name)));
  const files = {
    isFile: (path: string) => path in app,
    readFile: (path: string) => Buffer.from(app[path] ?? ''),
  };
  const readDotenv = (path: string) => readEnvFile(path, { ...files, variable: (name) => variables[name] });
  return planOf({ words: pythonWords(line), variables, machine: { ...files, readEnvFile: readDotenv } });
}

/** The queues, the server, its database, the jobs for each instance, and the credentials. */
function found(command: string, app?: App, options = ''): string {
  const { plan, problems, warnings } = read(`--instances 0-8 ${options} -- ${command}`, app);
  expect([...problems, ...warnings]).toEqual([]);
  const { backlog, backlogUrl, backlogPerInstance } = plan.settings;
  const { name, usesTls, database, credentials } = redisServerOf(backlogUrl);
  const place = `${usesTls ? 'tls ' : ''}${name}/${database}`;
  return [`${backlog?.kind}:${backlog?.queues.join()}`, place, `x${backlogPerInstance}`, ...credentials].join(' ');
}

const WORK = 'php artisan queue:work';
const SIDEKIQ_YML = `
:concurrency: 3
:queues:
  - [critical, 2]
  - default
:logfile: <%= ENV["LOG"] %>
production:
  :concurrency: 20
`;

test.each<[string, App, string]>([
  [`${WORK} redis`, {}, 'laravel:default 127.0.0.1:6379/0 x1'],
  [`${WORK} --force redis --queue high,low`, { REDIS_HOST: '::1', REDIS_DB: '2' }, 'laravel:high,low [::1]:6379/2 x1'],
  [
    'php /app/artisan queue:work --tries 3',
    {
      '/app/.env': 'QUEUE_CONNECTION=redis\r\nREDIS_HOST=a\r\nREDIS_PASSWORD=null\r\nREDIS_QUEUE="mail"',
      REDIS_HOST: 'b',
    },
    'laravel:mail b:6379/0 x1',
  ],
  [
    WORK,
    { APP_ENV: 'staging', '.env': 'QUEUE_CONNECTION=sync', '.env.staging': 'QUEUE_CONNECTION=redis\nREDIS_PORT=1' },
    'laravel:default 127.0.0.1:1/0 x1',
  ],
  [WORK, { '.env': 'QUEUE_CONNECTION=redis', '.env.undefined': '' }, 'laravel:default 127.0.0.1:6379/0 x1'],
  [
    `${WORK} redis`,
    { REDIS_HOST: 'tls://a', REDIS_PASSWORD: 'p@/#?+ %41é' },
    'laravel:default tls a:6379/0 x1 p@/#?+ %41é',
  ],
  [`${WORK} redis`, { REDIS_URL: 'tls://u:p%40@a:7?database=3' }, 'laravel:default tls a:7/3 x1 u p@'],
  [`${WORK} redis`, { REDIS_URL: 'redis://a', REDIS_PASSWORD: 'p', REDIS_DB: '4' }, 'laravel:default a:6379/4 x1 p'],
  [`${WORK} redis`, { REDIS_HOST: '/run/r.sock', REDIS_DB: '1' }, 'laravel:default /run/r.sock/1 x1'],
  [`sh -c 'REDIS_HOST=$H ${WORK} redis --queue=\${Q:-mail}'`, { H: 'a' }, 'laravel:mail a:6379/0 x1'],
  ['bundle exec sidekiq -q mail,3 -qsms -c 7', { REDIS_URL: 'redis://:p@a/1' }, 'sidekiq:mail,sms a:6379/1 x7 p'],
  ['sidekiq', { RAILS_MAX_THREADS: '9', REDIS_PROVIDER: 'OWN', OWN: 'redis://a' }, 'sidekiq:default a:6379/0 x9'],
  ['sidekiq', { 'config/sidekiq.yml': SIDEKIQ_YML }, 'sidekiq:critical,default localhost:6379/0 x3'],
  ['sidekiq -C s.yml -e production', { 's.yml': SIDEKIQ_YML }, 'sidekiq:critical,default localhost:6379/0 x20'],
  ['sidekiq -q a -c 2', { 'config/sidekiq.yml': '<% if x %>' }, 'sidekiq:a localhost:6379/0 x2'],
  ['celery -A app -b redis://a/2 worker -Q a,b,c -X b -c4', { CELERY_BROKER_URL: 'amqp://' }, 'celery:a,c a:6379/2 x4'],
  [
    'celery worker --queues=a --autoscale=10,3',
    { CELERY_BROKER_URL: 'redis+socket:///r.sock?virtual_host=5' },
    'celery:a /r.sock/5 x10',
  ],
  ['celery -b redis://a worker -Q a -P solo', {}, 'celery:a a:6379/0 x1'],
  ['rq worker', {}, 'rq:default localhost:6379/0 x1'],
  ['rq worker -s high --max-jobs 5 low -u redis://a', { RQ_REDIS_URL: 'redis://b' }, 'rq:high,low a:6379/0 x1'],
  ['rq worker -ds random --with-scheduler mail', { RQ_REDIS_URL: 'redis://b' }, 'rq:mail b:6379/0 x1'],
])('%s with %j reads %s', (command, app, expected) => {
  expect(found(command, app)).toBe(expected);
});

test.each<[string, App, RegExp]>([
  [WORK, {}, /QUEUE_CONNECTION is not set\. Add --backlog laravel:QUEUE .* --backlog-cmd/],
  [WORK, { '.env': 'QUEUE_CONNECTION=database' }, /its connection is "database".*--backlog-cmd CMD$/],
  [`${WORK} sqs`, { QUEUE_CONNECTION: 'redis' }, /its connection is "sqs"/],
  [`${WORK} redis`, { REDIS_QUEUE_CONNECTION: 'jobs' }, /names the connection "jobs"\. Add --backlog-url/],
  [`${WORK} redis`, { APP_NAME: 'Магазин' }, /APP_NAME has letters.*Add --backlog-prefix/],
  [`${WORK} redis`, { REDIS_PORT: 'tcp://10.0.0.1:6379', REDIS_PASSWORD: 'hunter2' }, /Add --backlog-url/],
  [`sh -c '${WORK} redis --queue=$UNSET'`, {}, /holds a variable/],
  [`${WORK} redis --queue=shard-$(RUNAGAIN_INSTANCE)`, {}, /holds a variable/],
  ['php bin/console messenger:consume async', {}, /Add --backlog messenger:QUEUE/],
  ['php artisan horizon', {}, /has no backlog to follow/],
  [
    'sidekiq',
    { 'config/sidekiq.yml': 'concurrency: <%= ENV.fetch("N") { 5 } %>' },
    /in Ruby\. Add --backlog-per-instance/,
  ],
  ['sidekiq', { 'config/sidekiq.yml': 'queues:\n<% QUEUES.each do |q| %>' }, /holds Ruby code\. Add --backlog sidekiq/],
  ['sidekiq', { 'config/sidekiq.yml': 'queues: [a' }, /cannot be read as YAML/],
  ['sidekiq -C gone.yml', {}, /gone.yml cannot be read/],
  ['celery -b redis://a worker -c 1', {}, /no -Q, such as "-Q celery"/],
  ['celery -b redis://a worker -Q a', {}, /no -c\. Add --backlog-per-instance N/],
  ['celery worker -Q a -c 1', {}, /CELERY_BROKER_URL is not set\. Add --backlog-url/],
  ['celery -b amqp://u:hunter2@a worker -Q a -c 1', {}, /not one Redis.*--backlog-cmd/],
  ['rq worker -c settings mail', {}, /settings module\. Add --backlog-url/],
])('%s with %j is refused with %s', (command, app, problem) => {
  const { problems } = read(`--instances 0-8 -- ${command}`, app);
  expect(problems).toEqual([expect.stringMatching(problem)]);
  expect(problems.join()).not.toContain('hunter2');
});

test('behind a script the queues are refused, and the flag that is asked for is enough', () => {
  expect(read('--instances 0-8 --worker sidekiq -- ./start.sh').problems).toEqual([
    expect.stringContaining('cannot see its command. Add --backlog sidekiq:QUEUE'),
  ]);
  expect(found('./start.sh', { REDIS_URL: 'redis://a' }, '--worker sidekiq --backlog sidekiq:x')).toBe(
    'sidekiq:x a:6379/0 x1',
  );
});

test('what is given beats what is found', () => {
  const options = '--backlog-url redis://b --backlog-per-instance 2';
  expect(found('celery worker -Q a', {}, options)).toBe('celery:a b:6379/0 x2');
  expect(found('sidekiq -c 9', { REDIS_URL: 'redis://a' }, '--backlog list:x')).toBe('list:x 127.0.0.1:6379/0 x1');
  expect(read(`--instances 0-8 --backlog-cmd true -- ${WORK}`).problems).toEqual([]);
  expect(read(`--instances 8 -- ${WORK} redis`).plan.settings.backlog).toBeNull();
});

test("Laravel's prefix comes from the app's .env", () => {
  const prefixes = (env: string) => read(`-- ${WORK} redis`, { '.env': env }).plan.programs[0]?.worker?.keyPrefixes;
  expect(prefixes('APP_NAME="Straße Øl"')).toEqual(['', 'strasse_ol_database_', 'strasse-ol-database-']);
  expect(prefixes('APP_NAME=shop\nREDIS_PREFIX="${APP_NAME}:"')).toEqual(['shop:']);
  expect(prefixes('REDIS_PREFIX=null')).toEqual(['']);
});

test.each<[string, App, number]>([
  ['--instances 2', { '.env': 'MESSENGER_TRANSPORT_DSN=redis://a/messages' }, 1],
  ['--overlap', { 'config/packages/messenger.yaml': 'async: redis://a # RUNAGAIN_INSTANCE' }, 1],
  ['--instances 1', { MESSENGER_TRANSPORT_DSN: 'redis://a' }, 0],
  ['--instances 2', { '.env': '# MESSENGER_TRANSPORT_DSN=redis://a\nMESSENGER_TRANSPORT_DSN=doctrine://default' }, 0],
  [
    '--instances 2',
    { MESSENGER_TRANSPORT_DSN: 'redis://a', 'config/packages/messenger.yaml': "consumer: '%env(RUNAGAIN_INSTANCE)%'" },
    0,
  ],
])('Messenger with %s and %j gets %i warnings of a shared name', (options, app, count) => {
  const { warnings } = read(`${options} -- php bin/console messenger:consume`, app);
  expect(warnings).toEqual(Array(count).fill(expect.stringContaining('share one consumer name')));
});
