// Ranges, backlogs, schedules, dependencies and shell commands, as people type them.
import { expect, test } from 'vitest';
import { planOf } from '../../support/settings.ts';

const withFlags = (...words: string[]) => planOf({ words: [...words, '--', 'work'] });
const withKeys = (keys: string) =>
  planOf({
    file: `programs:\n  w:\n    command: x\n    ${keys.replaceAll('\n', '\n    ')}\n  db: {command: x, restart: never}\n`,
  });

test.each([
  ['readyCmd: [ -f /tmp/ready ]', { readyCmd: '[ -f /tmp/ready ]' }],
  ['ready-cmd: [ ! -f a,b ] # not yet', { readyCmd: '[ ! -f a,b ]' }],
  ['readyCmd: [ $(whoami) = app ]', { readyCmd: '[ $(whoami) = app ]' }],
  ['healthCmd: ! grep -q error log', { healthCmd: '! grep -q error log' }],
  ['healthCmd: ! [ -f broken ]', { healthCmd: '! [ -f broken ]' }],
  ['healthCmd: &h ! test -f a\nreadyCmd: *h', { readyCmd: '! test -f a' }],
  ['healthCmd: [ ./check -q ]', { healthCmd: './check -q' }],
  ["healthCmd: ! './check'", { healthCmd: './check' }],
  ['restart: ! never', { restart: 'never' }],
  ['backlog: laravel:[a, b]', { backlog: { queues: ['a', 'b'] } }],
  [`backlog: laravel:"a",'b'`, { backlog: { queues: ['a', 'b'] } }],
  ['backlog: laravel:"a,b"', { backlog: { queues: ['a', 'b'] } }],
  ['backlog: laravel:{default}', { backlog: { queues: ['{default}'] } }],
  ['backlog: bullmq:video transcoding', { backlog: { queues: ['video transcoding'] } }],
  ['backlog: list:rq:queue:a,rq:queue:b', { backlog: { queues: ['rq:queue:a', 'rq:queue:b'] } }],
])('%j sets %j', (keys, settings) => {
  expect(withKeys(keys)).toMatchObject({ problems: [], warnings: [], plan: { programs: [{ settings }, {}] } });
});

test('a blank condition is ready', () => {
  expect(withKeys('dependsOn:\n  db:\n    condition:').plan.programs[0]?.dependsOn).toEqual([
    { program: 'db', condition: 'ready' },
  ]);
});

test.each(['1 to 8', '1—8', '1−8', '1...8', '[1,8]', '1 8'])('--instances %j is told to write 1-8', (range) => {
  expect(withFlags('--instances', range).problems).toEqual([expect.stringContaining('is not MIN-MAX. Write 1-8')]);
});

test.each([
  ['instances: 1-cpus', /"1-cpus" is not a whole number from 1 to 256, or MIN-MAX. Write it like 4 or 1-8/],
  ['instances: [1, 8]', /found a list.* MIN-MAX such as 1-8/],
  ['instances: {min: 1, max: 8}', /found a map.* MIN-MAX such as 1-8/],
  ['minInstances: 1', /"minInstances". A range is written as --instances MIN-MAX/],
  ['maxInstances: 8', /top of the file, or write instances: MIN-MAX here/],
  ['backlog: {laravel: mail}', /found a map.* such as laravel:high,low/],
  ['backlog: laravel: mail', /^c.yaml:4: .*put it in quotes/],
  ['backlog: laravel=mail', /"laravel=mail". Write KIND:QUEUE/],
  ['backlog: laravel:a,laravel:b', /a second kind, in "laravel:b". Write one/],
  ['backlogPrefix: app:', /put it in quotes/],
  ['backlogUrl: ${REDIS_URL}', /needs the variable REDIS_URL/],
  ['readyCmd: [CMD, curl, -f]', /found a list.* the whole shell command, in quotes/],
  ['readyCmd: [ -f a ] && true', /put it in quotes/],
  ['readyCmd: curl -H "a: b" x', /put it in quotes/],
  ['schedule: "* /5 * * * *"', /has "\/5" as its minute.* write \*\/5/],
  ['schedule: daily', /Write "@daily"/],
  ['schedule: 0 3 * * * Europe/Paris', /give a zone first, as CRON_TZ=/],
  ['schedule: 0 9 * * mon–fri', /not ASCII. Type plain quotes and hyphens/],
  ['timeZone: Europe/Paris', /Put the zone in the schedule/],
  ['dependsOn:\n  db:\n  condition: completed', /"condition" must be indented under a program's name/],
  ['dependsOn:\n- name: db\n  condition: completed', /write \[NAME\] or \{NAME: completed\}/],
  ['dependsOn: db completed', /no program "completed".* \{NAME: completed\}/],
])('%j is refused with %s', (keys, message) => {
  expect(withKeys(keys).problems).toEqual([expect.stringMatching(message)]);
});

test('a value that a comma cut short between braces is told to take quotes', () => {
  expect(planOf({ file: 'programs:\n  w: {command: x, backlog: rq:high,low}' }).problems).toEqual([
    expect.stringMatching(/unknown key "low".* put that value in quotes/),
  ]);
});

test.each([
  ['backlog: rq:high low', /one queue called "high low".* commas/],
  ['backlog: laravel:high;low', /one queue called "high;low"/],
  ['backlog: sidekiq:*', /one queue called "\*"/],
  ['backlog: sidekiq:critical,2', /"2". If that is a weight/],
  ['backlog: rq:$QUEUE', /has a \$VARIABLE/],
  ['backlog: rq:a\nbacklogPrefix: $APP_NAME-', /has a \$VARIABLE/],
  ['backlog: rq:a\nbacklogUrl: redis://$(HOST)?password=secret', /\): the value has a \$VARIABLE/],
  ['backlog: rq:a\nbacklogInterval: 500', /means seconds. Write 500ms or 500s/],
])('%j is accepted with the warning %s', (keys, warning) => {
  expect(withKeys(keys)).toMatchObject({ problems: [], warnings: [expect.stringMatching(warning)] });
});

test('dependsOn as a flag or a variable is sent to the file', () => {
  const advice = [expect.stringContaining('under a program in a --config file')];
  expect(withFlags('--depends-on', 'db').problems).toEqual(advice);
  expect(planOf({ variables: { RUNAGAIN_DEPENDS_ON: 'db' } }).warnings).toEqual(advice);
});
