// What a supervisord file means under each of the two names, where supervisord's parser has no opinion.
import { expect, test } from 'vitest';
import {
  commandOf,
  conceal,
  logFilesOf,
  processNameOf,
  realProcessNameOf,
} from '../../../src/config/plan/instance-command.ts';
import { explainPlan } from '../../../src/report/explain.ts';
import { planOf, programOf } from '../../support/settings.ts';

const WORKER = '[program:a]\ncommand=work\n';
const MAIN = '[supervisord]\n';
const machine = { startDirectory: () => '/tmp' };
const standIn = {};

test('the port and the usual files exist only under the name supervisord', () => {
  const file = `${MAIN}${WORKER}[eventlistener:e]\ncommand=x\nevents=TICK\n[inet_http_server]\nport=9001`;
  expect(planOf({ file, machine })).toMatchObject({
    warnings: [expect.stringMatching(/not kept.*only under the name supervisord/)],
    plan: {
      staysWhenIdle: false,
      programs: [{ name: 'e' }, { name: 'a', settings: { minUptime: 1000, retriesEarlyFailures: true } }],
      supervisord: { nodaemon: true, pidFile: null, logFile: null, inetServer: null, serverUrl: null },
    },
  });
  expect(planOf({ file, machine, standIn })).toMatchObject({
    warnings: [
      expect.stringMatching(/port 9001 has no password, so anyone who can reach/),
      expect.stringContaining('the web page'),
    ],
    plan: {
      staysWhenIdle: true,
      programs: [{ name: 'e' }, { name: 'a', settings: { minUptime: 1000, retriesEarlyFailures: true } }],
      supervisord: { pidFile: '/tmp/supervisord.pid', serverUrl: 'http://localhost:9001' },
    },
  });
});

test('under the name, a file may have no program, but must have [supervisord]', () => {
  expect(planOf({ file: MAIN, standIn })).toMatchObject({ problems: [], plan: { programs: [] } });
  for (const file of [WORKER, '']) {
    expect(planOf({ file, standIn: { nodaemon: 'true' } }).problems).toEqual([
      expect.stringMatching(/no \[supervisord\]/),
    ]);
  }
});

test("supervisord's flags beat the file, are not expanded, and are checked as its keys are", () => {
  const file = `${MAIN}pidfile=/tmp/file.pid\nuser=nobody\n${WORKER}`;
  const { plan } = planOf({ file, machine, standIn: { pidfile: '100%(x)s', user: 'daemon', nodaemon: 'true' } });
  expect(plan.supervisord).toMatchObject({ pidFile: '/tmp/100%(x)s', user: 'daemon', nodaemon: true });
  expect(plan.programs[0]?.settings.user).toBe('daemon');
  expect(planOf({ file, standIn: { minfds: 'many' } }).problems).toEqual([expect.stringMatching(/^--minfds: "many"/)]);
});

test.each([
  [`${MAIN}loglevel=loud`, /not a level/],
  [`${MAIN}[unix_http_server]\nchmod=0700`, /has no file/],
  [`${MAIN}[unix_http_server]\nfile=/s\nchmod=rwx`, /not an octal number/],
  [`${MAIN}[unix_http_server]\nfile=/s\npassword=SECRET`, /only one of username and password/],
  [`${MAIN}[unix_http_server]\nfile=/s\nusername=me\npassword=SECRET%1`, /the password has a "%"/],
  [`${MAIN}[unix_http_server]\nfile=/s\nusername=me\npassword=a%(SECRET)s`, /the password has a "%\("/],
])('%j is refused, under the name and under --config', (start, finding) => {
  const file = `${start}\n${WORKER}`;
  const [named, configured] = [planOf({ file, standIn }).problems, planOf({ file }).problems];
  expect([named, configured]).toEqual([[expect.stringMatching(finding)], named]);
  expect(JSON.stringify(named)).not.toContain('SECRET');
});

test('a missing directory for a log is refused', () => {
  const file = `${MAIN}logfile=/nowhere/s.log\n${WORKER}stdout_logfile=/nowhere/a.log`;
  expect(planOf({ file }).problems).toEqual(planOf({ file, standIn }).problems);
  expect(planOf({ file }).problems).toEqual(Array(2).fill(expect.stringMatching(/directory that does not exist/)));
});

test.each([
  ['stdout_logfile=NONE\nstderr_logfile=/dev/stdout', { stdout: { kind: 'none' }, stderr: { kind: 'stdout' } }],
  ['stdout_logfile=/proc/1/fd/2\nstderr_logfile=/dev/null', { stdout: { kind: 'stderr' }, stderr: { kind: 'none' } }],
  [
    'stdout_logfile=syslog\nstderr_logfile=NONE\nstderr_syslog=1',
    { stdout: { kind: 'stdout' }, stderr: { kind: 'stderr' } },
  ],
  [
    'stdout_logfile=~/a.log',
    { stdout: { path: '/var/a.log', isAuto: false, isShown: false }, stderr: { kind: 'stderr' } },
  ],
  ['stdout_logfile=/tmp/a.log\nstdout_syslog=true', { stdout: { kind: 'file', isShown: true } }],
  [
    '[eventlistener:z]\ncommand=x\nevents=PROCESS_LOG\npriority=1000\nresult_handler=supervisor_stdout:event_handler',
    { stdout: { kind: 'none' } },
  ],
  ['[unix_http_server]\nfile=/s', { stdout: { isAuto: true, isShown: true, maxBytes: 256 * 1024, backups: 1 } }],
])('under --config, %j sends the output to %j', (lines, targets) => {
  expect(logFilesOf(programOf({ file: WORKER + lines, variables: { HOME: '/var' } }), 0)).toMatchObject(targets);
});

test("a relative log file starts from [supervisord]'s directory only if supervisord goes there", () => {
  const file = `${MAIN}directory=/var\n${WORKER}stdout_logfile=a.log`;
  const pathUnder = (flags: Record<string, string>) =>
    logFilesOf(programOf({ file, machine, standIn: flags }), 0).stdout;
  expect([pathUnder({}), pathUnder({ nodaemon: 'true' })]).toMatchObject([
    { path: '/var/a.log' },
    { path: '/tmp/a.log' },
  ]);
});

test('no two processes share a name in one group, or an AUTO log', () => {
  const file = `${MAIN}${WORKER}instances=2\n[program:b]\ncommand=x\nprocess_name=a`;
  const [a, b] = planOf({ file, standIn }).plan.programs;
  const processes = [
    [a!, 0],
    [a!, 1],
    [b!, 0],
  ] as const;
  expect(processes.map(([program, instance]) => realProcessNameOf(program, instance))).toEqual(['a', 'a_1', 'a']);
  expect(processes.map(([program, instance]) => logFilesOf(program, instance).stdout)).toMatchObject(
    ['a-stdout---supervisor-runagain', 'a_1-stdout---supervisor-runagain', 'a-stdout---supervisor-runagain-b'].map(
      (name) => ({ path: `/tmp/${name}.log` }),
    ),
  );
});

test("runagain's keys apply to their own section, in any spelling, and beat supervisord's", () => {
  const file = `[DEFAULT]\nready_cmd=date +%s
${WORKER}max_memory=80%\nwait-for=redis://%(ENV_HOST)s\nnumprocs=4\nprocess_name=a%(process_num)d\ninstances=1-8
backlog=laravel:%(program_name)s\nheartbeat_file=/h$(RUNAGAIN_INSTANCE)\nclean_exit_codes=12\nrule=Bad:78:Fail
depends_on=b:completed, c\n[program:b]\ncommand=x\n[program:c]\ncommand=x\nschedule=*/5 * * * *`;
  const { plan, problems, warnings } = planOf({ file, variables: { HOST: 'redis' } });
  expect([problems, warnings]).toEqual([[], []]);
  expect(plan.programs).toMatchObject([
    {
      range: { min: 1, max: 8 },
      dependsOn: [
        { program: 'b', condition: 'completed' },
        { program: 'c', condition: 'ready' },
      ],
      settings: {
        readyCmd: 'date +%s',
        maxMemory: { percent: 80 },
        waitFor: [{ name: 'redis://redis:6379' }],
        backlog: { queues: ['a'] },
        cleanExitCodes: [{ from: 0 }, { from: 12 }],
        rules: [{ name: 'Bad' }],
      },
    },
    { settings: { readyCmd: 'date +%s', maxMemory: null, waitFor: [] } },
    { settings: { schedule: { expression: '*/5 * * * *' } } },
  ]);
});

test.each([
  ['max_memory=512m', 'problems', /^c.yaml:3 \(max_memory\): "512m" is ambiguous/],
  ['timeout=%(ENV_HIDDEN)s', 'problems', /^c.yaml:3 \(timeout\): "%\(ENV_HIDDEN\)s" is not a duration/],
  ['stop_on=%(ENV_HIDDEN)s', 'warnings', /about the supervisor, not one program: set RUNAGAIN_STOP_ON$/],
  ['heartbeat_file=/h%(process_num)d', 'problems', /write \$\(RUNAGAIN_INSTANCE\)/],
  ['depends_on=a', 'problems', /^c.yaml:3 \(depends_on\): .*circle: a -> a/],
  ['depends_on=b:completed\n[program:b]\ncommand=x\nautorestart=true', 'problems', /autorestart=unexpected/],
  ['[program:all]\ncommand=x', 'problems', /"all" is the TARGET/],
  ['[program:x y]\ncommand=x', 'problems', /no space/],
  ['restart=true', 'warnings', /Did you mean autorestart\?/],
  ['max_memry=1Gi', 'warnings', /Did you mean max_memory\?/],
  ['pidfile=/run/a.pid', 'warnings', /ignores it. Remove it$/],
  ['[supervisord]\nmax_memory=1Gi', 'warnings', /Put it in a \[program:NAME\] section/],
  [
    'stdout_syslog=true\nstderr_capture_maxbytes=1MB',
    'warnings',
    /not kept.*stdout_syslog and stderr_capture_maxbytes of/,
  ],
  [
    '[rpcinterface:x]\nsupervisor.rpcinterface_factory=a:b\n[ctlplugin:y]',
    'warnings',
    /not kept.*\[rpcinterface:x\], \[ctlplugin:y\]/,
  ],
] as const)('%j is among the %s', (lines, kind, finding) => {
  const { problems, warnings } = planOf({ file: WORKER + lines, variables: { HIDDEN: 'SECRET' } });
  expect({ problems, warnings }).toEqual({ problems: [], warnings: [], [kind]: [expect.stringMatching(finding)] });
});

test.each([
  ['', { essential: false, failureMakesUnready: true, replacementMustLastMs: 1000, minUptime: 1000 }],
  ['essential=false\nstartsecs=0', { failureMakesUnready: false, replacementMustLastMs: 0, minUptime: 100 }],
  ['essential=true\nstartsecs=7\nmin_uptime=0', { essential: true, replacementMustLastMs: 7000, minUptime: 0 }],
])('under the name, %j gives %j', (lines, settings) => {
  expect(programOf({ file: MAIN + WORKER + lines, standIn }).settings).toMatchObject(settings);
});

test.each([
  ['www-data', 'root', 'www-data', true],
  ['www-data', '0', 'www-data', true],
  ['www-data', 'other', 'www-data', true],
  ['www-data', '33', '33', false],
  ['root', 'www-data', 'www-data', false],
  ['00', 'www-data', 'www-data', false],
])('under [supervisord] user=%s, a program with user=%s gets %s; refused: %s', (outer, own, user, isRefused) => {
  const file = `${MAIN}user=${outer}\n${WORKER}user=${own}`;
  const readFile = (path: string) => Buffer.from(path === '/etc/passwd' ? 'www-data:x:33:33\nother:x:34:34' : file);
  const { plan, warnings } = planOf({ file, machine: { readFile } });
  const refusal = expect.stringMatching(/user=www-data, who cannot start a program as/);
  expect(plan.programs).toMatchObject([{ settings: { user }, startRefusal: isRefused ? refusal : null }]);
  expect(warnings).toEqual(isRefused ? [refusal] : []);
});

test("neither a password nor a variable's value is shown, for any instance", () => {
  const file = `${MAIN}[inet_http_server]\nport=1\nusername=me\npassword=SECRET\n[program:a]
command=/%(ENV_HIDDEN)s/run%(process_num)d\nstdout_logfile=/tmp/%(ENV_HIDDEN)s%(process_num)d\nready_cmd=t %(ENV_HIDDEN)s`;
  const { plan, problems, warnings } = planOf({ file, standIn, variables: { HIDDEN: 'SECRET' } });
  expect([problems, warnings]).toEqual([[], [expect.stringMatching(/^(?!.*SECRET).*the web page/)]]);
  expect(explainPlan(plan, [])).not.toContain('SECRET');
  expect(conceal(plan.programs[0]!, '/SECRET/run200 and /tmp/SECRET17')).toBe(
    '/%(ENV_HIDDEN)s/run200 and /tmp/%(ENV_HIDDEN)s17',
  );
});

test('a long command is not split again for each of 256 processes, nor to find a name', () => {
  const file = `[program:a]\ncommand=x ${'"a" '.repeat(25_000)}\nnumprocs=256\nprocess_name=a%(process_num)d`;
  const program = programOf({ file });
  const section = { ...program.section!, command: { ...program.section!.command, text: '"unclosed' } };
  expect(commandOf({ ...program, section }, 255, 1).arguments.length).toBe(25_001);
  expect(processNameOf({ ...program, section }, 255)).toBe('a255');
});
