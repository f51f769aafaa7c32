// Ranges, backlogs, schedules and dependencies, as the settings give them.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commandOf, differsByRun, objectionTo } from '../../../src/config/plan/instance-command.ts';
import { startWaves } from '../../../src/config/plan/start-order.ts';
import { explainPlan } from '../../../src/report/explain.ts';
import { settingsInForce } from '../../../src/report/settings-in-force.ts';
import { planOf, programOf, seeded } from '../../support/settings.ts';

const withFlags = (line: string) => ({ words: [...line.split(' '), '--', 'work'] });
const fileOf = (programs: object, top: object = {}) => ({
  file: JSON.stringify({
    ...top,
    programs: Object.fromEntries(Object.entries(programs).map(([name, keys]) => [name, { command: 'x', ...keys }])),
  }),
});
const ranged = (instances: string) => ({ instances, backlog: 'list:q' });

test.each([
  ['--instances 0-32 --backlog laravel:mail', { instances: 0, range: { min: 0, max: 32 } }, true],
  ['--instances 2-2 --backlog-cmd count', { instances: 2, range: { min: 2, max: 2 } }, true],
  ['--instances 3 --backlog rq:a --min-ready 3', { instances: 3, range: null }, true],
  ['--backlog rq:a --min-ready 1', { instances: 1, range: null }, false],
  ['--schedule @daily', { instances: 1, range: null }, false],
])('%s gives %j', (line, size, isPool) => {
  expect(planOf(withFlags(line))).toMatchObject({ problems: [], warnings: [], plan: { isPool, programs: [size] } });
});

test.each([
  ['--backlog BullMQ:a,b:c,a', { backlog: { kind: 'bullmq', queues: ['a', 'b:c'] }, backlogPrefix: null }],
  ['--backlog list:a --backlog-prefix none', { backlogPrefix: '' }],
  ['--backlog list:a --backlog-prefix=', { backlogPrefix: '' }],
  ['--backlog list:a --backlog-prefix app: --backlog-interval 10ms', { backlogPrefix: 'app:', backlogInterval: 10 }],
  ['--backlog-url REDISS://u:p%40ss@[::1]:7000/2', { backlogUrl: 'rediss://u:p%40ss@[::1]:7000/2' }],
  ['--backlog-url unix:///run/redis.sock?db=1', { backlogUrl: 'unix:///run/redis.sock?db=1' }],
  ['--min-ready all', { minReady: null, readyTimeout: 60_000, scaleDownAfter: 30_000, backlogPerInstance: 1 }],
])('%s sets %j', (line, settings) => {
  expect(programOf(withFlags(line)).settings).toMatchObject(settings);
});

test.each([
  ['--instances 8-2', /^--instances: "8-2" runs backwards. Write 2-8/],
  ['--instances 0-0', /never run anything/],
  ['--instances 0', /out of range/],
  ['--instances 1-257', /256 at most/],
  ['--instances 1..4', /Write 1-4/],
  ['--instances 1-4', /^--instances: the range 1-4 has no backlog to follow. Add --backlog/],
  ['--backlog larvel:a', /unknown kind "larvel". Did you mean laravel\?/],
  ['--instances 0-4 --backlog sqs:a', /unknown kind "sqs".* laravel, messenger/],
  ['--backlog celery', /lacks the name of a queue. Write it like celery:default/],
  ['--backlog rq:a,,b', /lacks the name of a queue/],
  ['--backlog rq:a --backlog-cmd count', /^--backlog-cmd: a backlog has one source, and --backlog gives another/],
  ['--backlog rq:a --backlog-interval 9ms', /10ms or more/],
  ['--backlog rq:a --backlog-per-instance 0', /1 or more/],
  ['--instances 3-8 --backlog rq:a --max-instances 2', /^--max-instances: 2 is below the 3 instances/],
  ['--instances 3 --min-ready 4', /^--min-ready: 4 is out of range, since main has 3 instances/],
  ['--instances 0-3 --backlog rq:a --min-ready 4', /at most 3 instances/],
  ['--min-ready 0', /out of range/],
  ['--instances 0-3 --backlog rq:a --schedule @daily', /^--schedule: a schedule cannot go with the range/],
  ['--instances 0-2 --backlog rq:a --heartbeat-file /h', /2 instances of main would share one heartbeat file/],
])('%s is refused with %s', (line, problem) => {
  expect(planOf(withFlags(line)).problems).toEqual([expect.stringMatching(problem)]);
});

test.each([
  ['--ready-timeout 5s', /without --ready-cmd/],
  ['--backlog-url redis://r', /without --backlog\./],
  ['--backlog rq:a --scale-down-after 1m', /without --instances MIN-MAX/],
  ['--instances 2 --max-instances 4', /without --instances MIN-MAX/],
  ['--overlap --heartbeat-file /h', /two runs of main share this file.*\$\(RUNAGAIN_RUN\)/],
  ['--overlap --instances 2 --heartbeat-file /h$(RUNAGAIN_INSTANCE)', /two runs of main share this file/],
])('%s warns %s', (line, warning) => {
  expect(planOf(withFlags(line))).toMatchObject({ problems: [], warnings: [expect.stringMatching(warning)] });
});

test.each([
  'redis://SECRET:SECRET@host:1/2?password=SECRET',
  'redis://:SECRET@SECRET@host',
  'redis://SECRET:1/SECRET@host',
  'redis://SECRET:1?SECRET@host',
  'redis://SECRET:1#SECRET@host',
  'redis://:SECRET@host:99999',
  'redis://:SECRET@host/SECRET',
  'amqp://SECRET:SECRET@host',
  'SECRET:SECRET@host',
  'unix://:SECRET@/run/s',
  `redis://:${'SECRET'.repeat(2000)}@host`,
])('nothing shows the credentials of URL number %#', (url) => {
  const ini = `[program:a]\ncommand=x\nbacklog=rq:a\nbacklog_url=${url.replace('host', '%(ENV_HOST)s')}`;
  for (const given of [withFlags(`--backlog rq:a --backlog-url ${url}`), { file: ini, variables: { HOST: 'host' } }]) {
    const { plan, problems, warnings } = planOf(given);
    const shown = JSON.stringify([problems, warnings, explainPlan(plan, []), settingsInForce(plan)]);
    expect(shown).not.toMatch(/secret/i);
    expect(shown).toMatch(problems.length > 0 ? /backlog.url\)?: the value / : /redis:\/\/host/);
  }
});

test('a URL that is given to --backlog by mistake is not shown', () => {
  expect(planOf(withFlags('--backlog redis://:SECRET@host')).problems).toEqual([
    expect.stringMatching(/^--backlog: the value is a URL. Give that to --backlog-url/),
  ]);
});

test.each(['backlogUrl:redis://:SECRET@host', '{backlogUrl:redis://:SECRET@host}', 'timeout: redis://:SECRET@host'])(
  'the slip %j shows no password',
  (file) => {
    const { problems } = planOf({ file });
    expect(problems).toEqual([expect.stringContaining('redis://…@host')]);
    expect(problems[0]).not.toContain('SECRET');
  },
);

test('$(RUNAGAIN_RUN) is replaced wherever $(RUNAGAIN_INSTANCE) is, and gives each run its heartbeat file', () => {
  const mark = '$(RUNAGAIN_RUN)';
  const keys = { command: ['x', mark], directory: `/${mark}`, environment: { A: mark }, heartbeatFile: 'h' };
  const { plan, problems, warnings } = planOf(fileOf({ a: { ...keys, overlap: true, instances: 2 } }));
  const program = plan.programs[0]!;
  expect([problems, warnings, differsByRun(program), objectionTo(plan, program, 9)]).toEqual([[], [], true, null]);
  expect(commandOf(program, 1, 42)).toEqual({
    arguments: ['x', '42'],
    variables: ['A=42'],
    directory: '/42',
    heartbeatFile: '/42/h',
  });
  expect(commandOf(program, 1, null).arguments).toEqual(['x', mark]);
  const single = programOf({ words: ['x', mark] });
  expect([commandOf(single, 0, 42).arguments, differsByRun(single)]).toEqual([['x', mark], false]);
});

test.each<[object, object, RegExp | null]>([
  [{ a: ranged('2-8'), b: ranged('1-8') }, { maxInstances: 3 }, null],
  [{ a: ranged('2-8'), b: ranged('1-8'), c: { instances: 9 } }, { maxInstances: 2 }, /2 is below the 3 instances/],
  [{ a: ranged('2-8'), b: ranged('0-8') }, { maxInstances: 2 }, /so b could never start. Use 3 or more/],
  [{ a: ranged('0-200'), b: ranged('0-200') }, {}, /can reach 400 instances in all.*--max-instances/],
  [{ a: ranged('0-200'), b: ranged('0-200') }, { maxInstances: 256 }, null],
  [{ a: { backlog: 'rq:a' }, b: { backlog: 'rq:b' } }, { instances: '0-4' }, null],
  [{ a: { backlog: 'rq:a' }, b: {} }, { instances: '0-4' }, /the range 0-4 has no backlog/],
  [{ a: { backlog: 'none', backlogCmd: 'count' } }, { backlog: 'rq:a' }, null],
  [{ a: { instances: 4 }, b: {} }, { minReady: 2 }, null],
  [{ a: { instances: 4 }, b: { minReady: 2 } }, {}, /\(b.minReady\): 2 is out of range/],
  [{ all: {} }, {}, /"all" is the TARGET that means every program/],
])('the programs %j under %j give %s', (programs, top, problem) => {
  expect(planOf(fileOf(programs, top)).problems).toEqual(problem ? [expect.stringMatching(problem)] : []);
});

test("a command in place of a file's programs takes neither their range, their backlog nor their schedule", () => {
  const top = { ...ranged('0-4'), schedule: '@daily', minReady: 2, maxInstances: 4, maxRetries: 1 };
  expect(planOf({ ...fileOf({ a: {} }, top), words: ['bash'] })).toMatchObject({
    problems: [],
    warnings: [],
    plan: {
      isPool: false,
      configPath: null,
      programs: [{ settings: { backlog: null, schedule: null, maxRetries: 1 } }],
    },
  });
});

test("a schedule's zone is its CRON_TZ, or else the TZ of its runs", () => {
  const programs = {
    a: { schedule: '@daily' },
    b: { schedule: '@daily', environment: { TZ: 'Asia/Tokyo' } },
    c: { schedule: 'CRON_TZ=UTC @daily', environment: { TZ: 'Asia/Tokyo' } },
  };
  const { plan } = planOf({ ...fileOf(programs), variables: { TZ: 'Europe/Paris' } });
  expect(plan.programs.map(({ settings }) => settings.schedule?.zone)).toEqual(['Europe/Paris', 'Asia/Tokyo', 'UTC']);
  expect(planOf({ ...fileOf(programs), variables: { TZ: 'Mars/Base' } }).problems).toEqual([
    expect.stringMatching(/\(a.schedule\): TZ names an unknown time zone, "Mars\/Base"/),
  ]);
});

test.each(['*/5 * * * *', '* * * * *', '@hourly'])('the schedule %s without quotes gets that as its hint', (text) => {
  const { problems } = planOf({ file: `programs:\n  a:\n    command: x\n    schedule: ${text}\n` });
  expect(problems).toEqual([expect.stringMatching(/^c.yaml:4: .*schedule that starts with .*quotes/)]);
});

const ONCE = 'programs:\n  db: {command: x}\n  migrate: {command: x, restart: on-failure}\n  web:\n    command: x\n';

test.each([
  'dependsOn: {db: ready, migrate: completed}',
  'dependsOn: {db: , migrate: Completed}',
  'dependsOn: [db, {migrate: completed}]',
  'dependsOn:\n      - db\n      - migrate: completed',
  'dependsOn: db, migrate:completed',
  'dependsOn: "db migrate: completed"',
  'depends_on: {db: {condition: service_healthy}, migrate: {condition: service_completed_successfully, required: true}}',
  'depends-on: {db: {condition: service_started, restart: false}, migrate: {condition: completed}}',
])('%j waits for db to be ready and migrate to complete', (line) => {
  const { plan, problems, warnings } = planOf({ file: `${ONCE}    ${line}` });
  expect([problems, warnings]).toEqual([[], []]);
  expect(plan.programs[2]?.dependsOn).toEqual([
    { program: 'db', condition: 'ready' },
    { program: 'migrate', condition: 'completed' },
  ]);
});

test.each<[object, RegExp]>([
  [{ a: { dependsOn: ['a'] } }, /circle: a -> a\./],
  [
    { z: { dependsOn: ['a'] }, a: { dependsOn: ['y', 'b'] }, b: { dependsOn: ['c'] }, c: { dependsOn: ['a'] }, y: {} },
    /\(a.dependsOn\): .* circle: a -> b -> c -> a\./,
  ],
  [{ a: { dependsOn: ['migrat'] }, migrate: {} }, /no program "migrat". Did you mean migrate\?/],
  [{ a: { dependsOn: ['b'] } }, /no program "b". Name a program of this file/],
  [{ a: { dependsOn: ['b', 'b'] }, b: {} }, /"b" is listed twice/],
  [{ a: { dependsOn: { b: 'done' } }, b: {} }, /"done" is not a choice. Use one of ready, completed/],
  [{ a: { dependsOn: { b: { required: false } } }, b: {} }, /always required/],
  [{ a: { dependsOn: { b: 'completed' } }, b: {} }, /b always restarts.* restart: on-failure/],
  [{ a: { dependsOn: { b: 'completed' } }, b: { schedule: '@daily' } }, /b runs on a schedule/],
  [{ a: { dependsOn: { b: 'completed' } }, b: { ...ranged('0-2'), restart: 'never' } }, /b follows a backlog/],
  [{ a: { dependsOn: ['b'], priority: 1 }, b: {} }, /a has priority 1, so it would start before b, which has 999/],
])('the dependencies of %j are refused with %s', (programs, problem) => {
  expect(planOf(fileOf(programs)).problems).toEqual([expect.stringMatching(problem)]);
});

test.each([{ maxRuns: 1 }, { rules: 'Done:0:Succeed' }, { restart: 'never', priority: 1 }])(
  'a program with %j can be waited for until it completes',
  (keys) => {
    expect(planOf(fileOf({ a: { dependsOn: { b: 'completed' } }, b: keys })).problems).toEqual([]);
  },
);

test('any graph is either ordered after its dependencies, or refused with a circle that it really has', () => {
  const graphs = fc.array(fc.uniqueArray(fc.nat(5), { maxLength: 2 }), { minLength: 6, maxLength: 6 });
  const seen = new Set<boolean>();
  fc.assert(
    fc.property(graphs, fc.boolean(), (drawn, isForward) => {
      const edges = drawn.map((list, from) => list.filter((to) => !isForward || to > from).map((to) => `p${to}`));
      const { plan, problems } = planOf(
        fileOf(Object.fromEntries(edges.map((dependsOn, at) => [`p${at}`, { dependsOn }]))),
      );
      const circle = /circle: (.*)\. Remove/.exec(problems[0] ?? '')?.[1]?.split(' -> ');
      seen.add(circle === undefined);
      if (circle) {
        expect(circle[0]).toBe(circle.at(-1));
        for (const [at, name] of circle.slice(1).entries()) expect(edges[Number(circle[at]?.slice(1))]).toContain(name);
        return;
      }
      const waves = startWaves(plan.programs);
      const waveOf = (name: string) => waves.findIndex((wave) => wave.some((each) => each.name === name));
      expect(problems).toEqual([]);
      for (const [at, list] of edges.entries()) expect(waveOf(`p${at}`)).toBe(Math.max(-1, ...list.map(waveOf)) + 1);
    }),
    seeded(100),
  );
  expect(seen.size).toBe(2);
});

test.each([
  ['--schedule @daily', 1, /failed; run again at the next scheduled time \(no rule; --schedule\)/],
  ['--instances 0-3 --backlog rq:a --restart on-failure', 0, /clean; run again at once \(no rule; a range/],
  ['--instances 3 --min-ready 2', 1, /RetriesExhausted with exit code 1 once fewer than 2 others are ready/],
])('with %s, check explains exit %d as %s', (line, code, explanation) => {
  expect(explainPlan(planOf(withFlags(line)).plan, [code])).toMatch(explanation);
});

test('the variable CRON_TZ beats TZ, as in a crontab', () => {
  const { plan } = planOf({ words: ['--schedule', '@daily', 'x'], variables: { TZ: 'UTC', CRON_TZ: 'Asia/Tokyo' } });
  expect(plan.programs[0]?.settings.schedule?.zone).toBe('Asia/Tokyo');
});
