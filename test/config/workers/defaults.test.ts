import { expect, test } from 'vitest';
import { printSetting } from '../../../src/config/options/names.ts';
import { OPTION_KEYS } from '../../../src/config/options/options.ts';
import type { Program } from '../../../src/config/plan/plan.ts';
import { pythonWords } from '../../../src/config/values/words.ts';
import { planOf, programOf } from '../../support/settings.ts';

const WORK = 'php artisan queue:work';
const program = (line: string, variables = {}): Program => programOf({ words: pythonWords(line), variables });

/** The settings that came from the worker. */
function defaultsOf(each: Program): Record<string, string> {
  const keys = OPTION_KEYS.filter((key) => each.origins[key]?.startsWith('worker '));
  return Object.fromEntries(keys.map((key) => [key, printSetting(each, key)]));
}

test.each([
  ['php -d memory_limit=1G /app/artisan --env production queue:work redis', 'laravel'],
  [`sh -c "exec ${WORK}"`, 'laravel'],
  ['php artisan horizon', 'horizon'],
  ['php artisan schedule:run', 'laravel-schedule'],
  ['php bin/console -vv messenger:consume async', 'messenger'],
  ['bundle exec sidekiq', 'sidekiq'],
  ['python -m celery -A worker -q worker -l info', 'celery'],
  ['poetry run rq worker', 'rq'],
  ['uv run rqworker', 'rq'],
  ['php artisan horizon:terminate', undefined],
  ['php artisan help queue:work', undefined],
  ['php artisan queue:worker', undefined],
  ['celery -A worker beat', undefined],
  ['rq info', undefined],
  ['npm start', undefined],
  ['echo sidekiq', undefined],
])('%s is the worker %s', (command, name) => {
  expect(program(`-- ${command}`).worker?.name).toBe(name);
});

test('--worker names the worker behind a script, or turns recognition off', () => {
  expect(defaultsOf(program('--worker laravel -- ./start.sh'))).toEqual({
    stopSignal: 'SIGTERM',
    cleanExitCodes: '12',
  });
  expect(program(`--worker none -- ${WORK}`)).toMatchObject({ worker: null, settings: { cleanExitCodes: [] } });
  expect(planOf({ words: ['--worker', 'sidekik', '--', 'x'] }).problems).toEqual([
    '--worker: "sidekik" is not a known worker. Did you mean sidekiq?',
  ]);
});

test.each<[string, object]>([
  ['--stop-signal QUIT --clean-exit-codes none', {}],
  ['--rewrite TERM:USR1', { cleanExitCodes: '12' }],
  ['-e 3', { stopSignal: 'SIGTERM', cleanExitCodes: '12,3' }],
  ['--restart never', { stopSignal: 'SIGTERM' }],
  // With --stop-when-empty, exit 12 leaves jobs in the queue.
  ['--restart on-failure --rule A:3:Fail', { stopSignal: 'SIGTERM', rules: 'A:3:Fail; PlannedExit:12:Restart' }],
  ['--schedule @hourly', { cleanExitCodes: '12' }],
])("with %s, Laravel's defaults are %j", (options, expected) => {
  expect(defaultsOf(program(`${options} -- ${WORK}`))).toEqual(expected);
});

test.each<[string, object]>([
  ['', { schedule: '* * * * *', overlap: 'true' }],
  ['--schedule @hourly', { overlap: 'true' }],
  ['--overlap=false', { schedule: '* * * * *' }],
  ['--restart never', {}],
  ['--restart-delay 60', {}],
  ['--schedule none', {}],
])('with "%s", the defaults of schedule:run are %j', (options, expected) => {
  const { plan } = planOf({ words: pythonWords(`${options} -- php artisan schedule:run`) });
  expect(plan.programs.map(defaultsOf)).toEqual([expected]);
  expect(plan.isPool).toBe('overlap' in expected);
});

test("a YAML file's programs are recognised, and a supervisord file's only when it names the worker", () => {
  const names = (file: string) => planOf({ file }).plan.programs.map(({ worker }) => worker?.name);
  expect(names(`programs: {a: {command: "${WORK}"}, b: {command: "${WORK}", worker: none}}`)).toEqual([
    'laravel',
    undefined,
  ]);
  expect(names(`[program:a]\ncommand=${WORK}\n[program:b]\ncommand=./start.sh\nworker=laravel\n`)).toEqual([
    undefined,
    'laravel',
  ]);
});
