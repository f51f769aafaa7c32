// What supervisord's own parser cannot judge: our messages, our flags, and what we read better.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commandOf, conceal, objectionTo, processNameOf } from '../../../src/config/plan/instance-command.ts';
import type { Machine } from '../../../src/config/plan/machine.ts';
import { explainPlan } from '../../../src/report/explain.ts';
import { planOf, seeded } from '../../support/settings.ts';

const WORKER = '[program:a]\ncommand=work\n';
const variables = { HIDDEN: 'SECRET', QUOTE: 'SECRET"' };
const programOf = (file: string, line = '') =>
  planOf({ file, variables, words: line.split(' ').filter(Boolean) }).plan.programs[0]!;

test("supervisord's defaults apply where the file, the flags and the variables are silent", () => {
  expect(programOf(WORKER).settings).toMatchObject({
    zeroIsClean: false,
    essential: false,
    stopSignal: 15,
  });
  const flags = '--essential --stop-timeout 1m --max-retries 9 --instances 2 -e 12 --stop-on HUP --restart-on USR2';
  expect(programOf(`${WORKER}startretries=1`, flags).settings).toMatchObject({
    essential: true,
    stopTimeout: 60_000,
    maxRetries: 1,
    instances: 2,
    cleanExitCodes: [0, 12].map((code) => ({ from: code, to: code })),
    restartOn: [12],
    rewrite: [],
  });
});

test.each([
  ['a byte-order mark', `\ufeff${WORKER}`],
  ['UTF-16', Buffer.from(`\ufeff${WORKER}`, 'utf16le')],
  ['old Mac line ends', WORKER.replaceAll('\n', '\r')],
  ['every line indented', WORKER.replace(/^/gm, '    ')],
  ['a program with no processes', `[program:off]\ncommand=x\nnumprocs=0\n${WORKER}`],
  ['an include that matches nothing', `${WORKER}[include]\nfiles=/nowhere/*.conf`],
])('a file with %s is read', (_form, file) => {
  const { plan, problems, warnings } = planOf({ file });
  expect([plan.programs.map((program) => commandOf(program, 0, 1).arguments), problems, warnings]).toEqual([
    [['work']],
    [],
    [],
  ]);
});

test("the user of [supervisord] is each program's default, and an instance beyond numprocs has the next number", () => {
  const program = programOf(`[supervisord]\nuser=app\n${WORKER}process_name=w%(process_num)02d\nnumprocs_start=5`);
  expect([program.settings.user, objectionTo({ programs: [program] }, program, 9), processNameOf(program, 8)]).toEqual([
    'app',
    null,
    'w13',
  ]);
});

test.each<[string, RegExp]>([
  [`${WORKER}directory=%(ENV_NOPE)s`, /^c.yaml:3 \(directory\): .*"NOPE", which is not set/],
  [`${WORKER}command=date +%s SECRET`, /^c.yaml:3 \(command\): .*Write %% for a percent sign/],
  [`${WORKER}command=x %(HIDDEN)s`, /Did you mean %\(ENV_HIDDEN\)s\?/],
  [`${WORKER}command=x %(ENV_QUOTE)s`, /the command has an unclosed quote/],
  [`${WORKER}environment=A="SECRET`, /the environment has an unclosed quote/],
  [`${WORKER}environment=A=1,B=SECRET@x,C=2`, /variable number 3. Write NAME="value"/],
  [`${WORKER}stopwaitsecs=%(ENV_HIDDEN)s`, /"%\(ENV_HIDDEN\)s" is not a whole number/],
  [`${WORKER}autostart=true\n environment=A=SECRET`, /The indented line below/],
  [`${WORKER}numprocs=2`, /^c.yaml:3 .*process_name=%\(program_name\)s_%\(process_num\)02d/],
  [`${WORKER}numprocs=257`, /256 at most/],
  [`[DEFAULT]\nnumprocs=200\nprocess_name=%(process_num)d\n${WORKER}[program:b]\ncommand=x`, /400 instances in all/],
  [`${WORKER}[program: a]\ncommand=x`, /^c.yaml:3: "a" is the name of the section at c.yaml:1/],
  [`${WORKER}[group:g]\nprograms=a,b`, /number 2, with no \[program/],
  [`${WORKER}[group:g]\nprograms=a\n[group:h]\nprograms=a`, /already in a group/],
  [`${WORKER}[fcgi-program:b]\ncommand=x`, /^c.yaml:3: .*FastCGI/],
  [`${WORKER}SECRET`, /^c.yaml:3: this line is not KEY=VALUE/],
  [`${WORKER}[program:b`, /^c.yaml:3: this section header is not closed/],
  [`a=SECRET\n${WORKER}`, /^c.yaml:1: this line comes before any section/],
  ['[program:a]\nuser=x', /has no command/],
  ['[supervisord]', /no program to run/],
  ['[include]\nfiles=/%(ENV_HIDDEN)s/*.conf', /Nothing matches \/%\(ENV_HIDDEN\)s\/\*.conf, at c.yaml:2/],
])('%j is refused with %s', (file, problem) => {
  const { problems } = planOf({ file, variables });
  expect(problems).toEqual([expect.stringMatching(problem)]);
  expect(problems[0]).not.toContain('SECRET');
});

test.each([
  [1001, 10, /more than 1000 files/],
  [1, 2 ** 20 + 1, /larger than 1 MiB/],
  [5, 2 ** 20, /over 4 MiB/],
])('%d included files of %d bytes are refused', (count, size, problem) => {
  const main = Buffer.from(`${WORKER}[include]\nfiles=*`);
  const machine: Partial<Machine> = {
    glob: (_pattern, _directory, most) => Array.from({ length: Math.min(count, most) }, (_, index) => `/${index}`),
    readFile: (path) => (path === 'main' ? main : Buffer.alloc(size, ';')),
  };
  expect(planOf({ words: ['--config', 'main'], machine }).problems).toEqual([expect.stringMatching(problem)]);
});

test('what is not kept gets one warning, an unknown key gets its own, and the plumbing gets none', () => {
  const file = `${WORKER}stdout_logfile=/var/log/a\nstderr_logfile=/dev/fd/2\nstopwaitsec=1
[eventlistener:e]\ncommand=x\nevents=TICK\n[inet_http_server]\nport=80\n[unix_http_server]\nfile=/s\n[supervisorctl]\n[programs:b]`;
  expect(planOf({ file }).warnings).toEqual([
    expect.stringMatching(/^c.yaml:5 \(stopwaitsec\): unknown key.*Did you mean stopwaitsecs\?/),
    expect.stringMatching(/unknown section "programs:b".*\[program:NAME\]/),
    expect.stringMatching(/not kept.*: \[inet_http_server\]\. .* only under the name supervisord/),
  ]);
});

test.each([
  ['[eventlistener:e]\ncommand=x\nevents=TICK_6', /c.yaml:5 \(events\): .*unknown type of event/],
  ['[eventlistener:e]\nevents=TICK', /c.yaml:3: .*has no command/],
  ['[eventlistener:a]\ncommand=x\nevents=TICK', /c.yaml:3: "a" is the name of the section/],
])('the listener %j is refused', (section, mistake) => {
  expect(planOf({ file: WORKER + section }).problems).toEqual([expect.stringMatching(mistake)]);
});

test.each([
  ['[inet_http_server]\nport=localhost', /c.yaml:4 \(port\): .*is not HOST:PORT/],
  ['[inet_http_server]\nport=80\nusername=u', /c.yaml:3: .*only one of username and password/],
])('a mistake in %j is told under --config too, which runs the file all the same', (section, mistake) => {
  const file = `${WORKER}${section}\n[supervisord]`;
  const { problems, warnings } = planOf({ file });
  expect([problems, warnings.length, warnings[1]]).toEqual([[], 2, expect.stringMatching(mistake)]);
  expect(warnings[1]).toBe(`refused under the name supervisord: ${planOf({ file, standIn: {} }).problems[0]}`);
});

test.each([
  ['x > log', /">" is an argument/],
  ['x\u00a0y', /no-break space/],
])('the command %j runs as under supervisord, with a warning', (command, warning) => {
  expect(planOf({ file: `${WORKER}command=${command}` })).toMatchObject({
    problems: [],
    warnings: [expect.stringMatching(warning)],
  });
});

test('no value of a variable is in anything that can be shown', () => {
  const file = `[supervisord]\nenvironment=SHARED=SECRET\n[program:a]\nenvironment=OWN="SECRET x"
command=%(ENV_OWN)s %(ENV_SHARED)s\ndirectory=/srv/%(ENV_HIDDEN)s\nuser=%(ENV_HIDDEN)s_u\nprocess_name=%(ENV_SHARED)s`;
  const { plan } = planOf({ file, variables });
  const program = plan.programs[0]!;
  expect(commandOf(program, 0, 1)).toMatchObject({ arguments: ['SECRET', 'x', 'SECRET'], directory: '/srv/SECRET' });
  expect([
    program.label,
    processNameOf(program, 0),
    conceal(program, 'SECRET_u cannot run SECRET in /srv/SECRET/'),
  ]).toEqual(['%(ENV_OWN)s', '%(ENV_SHARED)s', '%(ENV_HIDDEN)s_u cannot run %(ENV_OWN)s in /srv/%(ENV_HIDDEN)s/']);
  expect(explainPlan(plan, [])).toMatch(/environment .* SHARED, OWN\n/);
  expect(explainPlan(plan, [])).not.toContain('SECRET');
});

test('nor is the directory of a file that was included by way of a variable', () => {
  const files: Record<string, string> = {
    main: '[include]\nfiles=/%(ENV_HIDDEN)s/*',
    '/SECRET/a': '[program:a]\ncommand=%(here)s/job\ndirectory=%(here)s\nuser=x\nodd=1',
  };
  const machine: Partial<Machine> = { glob: () => ['/SECRET/a'], readFile: (path) => Buffer.from(files[path] ?? '') };
  const { plan, warnings } = planOf({ words: ['--config', 'main'], variables, machine });
  expect(conceal(plan.programs[0]!, '/SECRET/job in /SECRET')).toBe('%(here)s/job in %(here)s');
  expect(warnings).toEqual([expect.stringMatching(/^…\/a:5 /)]);
});

test('no file crashes the reader', () => {
  const lines =
    '[DEFAULT] [supervisord] [group:g] [program:] [include] [eventlistener:e] [unix_http_server] command= environment= user= programs= numprocs= depends_on= instances= stdout_logfile= process_name= file= events=';
  const piece = fc.constantFrom(
    ...lines.split(' ').map((line) => `\n${line}`),
    ...'% %( )s )d a 1 " \' \\ , = ; # é __proto__'.split(' '),
    ' ',
    '\n ',
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 20, size: 'max' }), (parts) => {
      const { plan, problems } = planOf({ file: WORKER + parts.join(''), standIn: parts.length % 2 ? {} : undefined });
      expect(plan.programs.length + problems.length + Number(plan.staysWhenIdle)).toBeGreaterThan(0);
    }),
    seeded(1000),
  );
});
