import { expect, test } from 'vitest';
import { pythonWords } from '../../../src/config/values/words.ts';
import { realCommandOf } from '../../../src/config/workers/real-command.ts';

const seen = (command: string): string => realCommandOf(pythonWords(command)).words.join(' ');

test.each([
  ['php artisan migrate --force', 'artisan migrate --force'],
  ['/usr/bin/php8.2 -d memory_limit=1G -dx=y -n -c php.ini /app/artisan queue:work', 'artisan queue:work'],
  ['php -f artisan queue:work', 'artisan queue:work'],
  ['./artisan queue:work', 'artisan queue:work'],
  ['bundle exec sidekiq -q mail', 'sidekiq -q mail'],
  ['bundle exec ruby -I lib bin/rails db:migrate', 'rails db:migrate'],
  ['python3.12 -u -W ignore -m celery -A proj worker', 'celery -A proj worker'],
  ['poetry -C app run python manage.py migrate', 'manage.py migrate'],
  ['uv run --no-sync --with redis -- rq worker', 'rq worker'],
  ['npx -y prisma migrate deploy', 'prisma migrate deploy'],
  ['sh -c "php artisan queue:work --queue=$QUEUE"', 'artisan queue:work --queue=$QUEUE'],
  [`/bin/bash -euo pipefail -c "A=1 exec bundle exec sidekiq -q 'a;b' 2>&1"`, 'sidekiq -q a;b'],
  ['bash -lc "rq \\\n worker\n"', 'rq worker'],
])('%s is %s', (command, real) => {
  expect(seen(command)).toBe(real);
});

test.each([
  'php -r artisan migrate',
  'php',
  'python -c celery worker',
  'bundle install',
  'poetry install',
  'sh script.sh migrate',
  'sh -c "php artisan migrate && php artisan queue:work"',
  'sh -c "php artisan migrate; sleep 1"',
  'sh -c "php artisan migrate\nphp artisan queue:work"',
  'sh -c "php artisan queue:work | tee log"',
  `sh -c "php 'artisan"`,
  'sh -c ""',
])('%s is not seen through', (command) => {
  expect(realCommandOf(pythonWords(command)).words).toEqual(pythonWords(command));
});

test('keeps the launchers and the path', () => {
  expect(realCommandOf(['sh', '-c', 'A=1 exec php -n /app/artisan horizon'])).toEqual({
    words: ['artisan', 'horizon'],
    path: '/app/artisan',
    launcher: ['php', '-n'],
    assignments: ['A=1'],
  });
});
