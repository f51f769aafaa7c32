import { expect } from 'vitest';
import { cli, Process, RUNAGAIN, run, scratch, test } from '../../support/product.js';

const rowsOf = ({ lines }) => lines.map((line) => line.split(/ {2,}/));
const check = (args, config, env) =>
  cli(`check ${config === undefined ? '' : '--config c.yaml'} ${args}`, {
    dir: scratch({ 'c.yaml': config ?? '' }),
    env,
  });

test('flag beats variable beats file beats default, and each origin is shown', async () => {
  const env = { RUNAGAIN_BACKOFF: '3s', RUNAGAIN_MAX_RETRIES: '2', RUNAGAIN_STOP_ON: 'HUP' };
  const result = await check(
    '--max-retries 1 -- touch ran',
    'maxRetries: 9\nbackoff: 9s\njitter: 9%\nstopOn: [TERM, INT]',
    env,
  );
  expect(rowsOf(result)).toEqual(
    expect.arrayContaining([
      ['--max-retries', 'flag', '1'],
      ['--backoff', 'RUNAGAIN_BACKOFF', '3s'],
      ['--jitter', 'c.yaml:3', '9%'],
      ['--stop-on', 'RUNAGAIN_STOP_ON', 'SIGHUP'],
      ['--backoff-max', 'default', '1m'],
    ]),
  );
  expect([result.code, result.has('ran')]).toEqual([0, false]);
});

test('RUNAGAIN_CONFIG names the file, -e adds to the list, and a switch takes a value', async () => {
  const env = { RUNAGAIN_CONFIG: 'c.json' };
  const dir = scratch({ 'c.json': '{"cleanExitCodes": 12, "signalGroup": true}' });
  const { stdout } = await cli('check -e 143 --signal-group=off --stop-on=', { dir, env });
  expect(stdout).toMatch(/--clean-exit-codes .* 12,143\n--signal-group +flag +false[^]*--stop-on +default/);
});

test('what is not a default comes first, then what was recognised, and the defaults last', async () => {
  const [given, recognised, defaults] = (await check('--timeout 1h -- php artisan migrate')).stdout.split('\n\n');
  expect(given).toMatch(/^OPTION.*\n--once +one-off +true\n--restart +one-off +never\n--timeout +flag +1h$/);
  expect([recognised, defaults]).toEqual([
    expect.stringMatching(/^one-off: .*migration/),
    expect.stringMatching(/^The defaults:\n[^]*--max-retries +default +5/),
  ]);
});

test('-h fits a screen, has its examples before any option, and each of those is valid', async () => {
  const { stdout, lines } = await cli('-h');
  expect([stdout.split('\n').length <= 24, lines.filter((line) => line.length > 80)]).toEqual([true, []]);
  const examples = stdout.split('\n\n')[1].match(/(?<=^  runagain ).*?(?=  )/gm);
  const dir = scratch({ 'runagain.yaml': 'programs: {a: {command: x}}' });
  const checks = examples.map((line) => new Process(['sh', '-c', `$R check ${line}`], { dir }).ended);
  expect((await Promise.all(checks)).map(({ code }) => code)).toEqual(Array(6).fill(0));
});

test('--exit says what would happen and which rule decides', async () => {
  const config =
    'rules:\n- {name: Down, action: Ignore, onOutput: refused}\n- {name: Bad, action: Fail, onExitCodes: 78, exitCode: 2}';
  const { stdout } = await check('--exit 78 --exit SIGKILL --exit 0', config);
  expect(stdout.split('\n\n')[1].split('\n')).toEqual([
    'exit 78: failed; finish as ExitRule_Bad with exit code 2 (rule ExitRule_Bad: Fail)',
    '  but if the output has "refused": failed; retry after 1s, not counted toward --max-retries (rule ExitRule_Down: Ignore)',
    'exit 137 (SIGKILL): failed; retry after 1s, up to 5 in a row, then RetriesExhausted with exit code 137 (no rule; --restart always)',
    expect.stringContaining('but if the output has "refused"'),
    'exit 0: clean; run again at once (no rule; --restart always)',
  ]);
});

test('every problem is listed at once, with its file and line, flag or variable', async () => {
  const flags = '--max-retires 3 --jitter 200% --before-run -- --exit nine --timeout';
  const result = await check(flags, 'backoff: 1,5s\nrestrat: never\nbackoff: 2s', { RUNAGAIN_MAX_MEMORY: '512m' });
  expect([result.code, result.stdout]).toEqual([125, '']);
  for (const expected of [
    /--max-retires: unknown option. Did you mean --max-retries\?/,
    /--jitter: "200%" is out of range/,
    /--before-run: has no value/,
    /--timeout: has no value/,
    /--exit: "nine" is not an exit code/,
    /c.yaml:1 \(backoff\): "1,5s" is ambiguous/,
    /c.yaml:2 .*unknown key "restrat". Did you mean restart\?/,
    /c.yaml:3 .*duplicate key "backoff", first set at c.yaml:1/,
    /RUNAGAIN_MAX_MEMORY: "512m" is ambiguous/,
  ]) {
    expect(result.stderr).toMatch(expected);
  }
});

for (const [path, problem] of [
  ['missing.yaml', /cannot read missing.yaml: no such file/],
  ['/', /cannot read \/: /],
  ['/dev/zero', /larger than 1 MiB/],
]) {
  test(`--config ${path} exits 125 before anything runs`, async () => {
    const result = await run(`--config ${path}`, 'echo ran');
    expect([result.code, result.stdout, result.message]).toEqual([125, '', expect.stringMatching(problem)]);
  });
}

test("an unknown variable gets one warning; Kubernetes' and our own get none", async () => {
  const env = {
    RUNAGAIN_MAX_RETRY: '1',
    RUNAGAIN_PORT: 'tcp://10.96.0.1:80',
    RUNAGAIN_SERVICE_HOST: '10.96.0.1',
    RUNAGAIN_METRICS_SERVICE_PORT_HTTP: '80',
    RUNAGAIN_METRICS_PORT_80_TCP_ADDR: '10.96.0.1',
    RUNAGAIN_RUN: '4',
    RUNAGAIN_OUTCOME: 'clean',
    RUNAGAIN_BACKOFF: '',
  };
  const result = await run('--max-runs 2', ['true'], { env });
  expect(result.warnings.map(({ msg }) => msg)).toEqual([
    'RUNAGAIN_MAX_RETRY: unknown variable, ignored. Did you mean RUNAGAIN_MAX_RETRIES?',
  ]);
  expect(result.code).toBe(0);
});

for (const [args, problem] of [
  ['c.yaml', /Write runagain check --config c.yaml/],
  ['--max-lifetime 1 h --restart bogus', /"h": this is not an option/],
  ['--max-lifetime 1 h', /"h": this is not an option/],
  ['sh --restart bogus', /nothing from here on was checked/],
  ['--config c.yaml -- sh', /has no command/],
]) {
  test(`check ${args} does not approve what it did not read`, async () => {
    const result = await cli(`check ${args}`, { dir: scratch({ 'c.yaml': 'programs: {a: {priority: 1}}' }) });
    expect([result.code, result.stdout, result.stderr]).toEqual([125, '', expect.stringMatching(problem)]);
  });
}

test('a real COMMAND needs no --, and a size with no unit gets a warning', async () => {
  const result = await cli('check --max-memory 512 sh -e worker.sh');
  expect([result.code, result.stderr]).toEqual([0, expect.stringMatching(/warning: .*512 bytes/)]);
});

test('each program is shown as what it became, with what an exit code means for it', async () => {
  const dir = scratch({
    'main.conf': '[include]\nfiles=*.ini',
    'mail.ini': '[program:mail]\ncommand=work %(ENV_TOKEN)s\nautorestart=true\nstopwaitsecs=60',
  });
  const { stdout } = await cli('check --config main.conf --exit 0', { dir, env: { TOKEN: 'secret' } });
  expect(rowsOf({ lines: stdout.split('\n\n')[0].replaceAll(`${dir}/`, '').trim().split(/\n */) })).toEqual([
    ['program mail: 1 instance, priority 999'],
    ['command', 'mail.ini:2', 'work %(ENV_TOKEN)s'],
    ['environment', 'mail.ini:1', 'SUPERVISOR_ENABLED, SUPERVISOR_PROCESS_NAME, SUPERVISOR_GROUP_NAME'],
    ['group', 'mail.ini:1', 'mail'],
    ['--restart', 'mail.ini:3', 'always'],
    ['--min-uptime', 'default', '1s'],
    ['--stop-timeout', 'mail.ini:4', '1m'],
    ['exit 0: clean; run again at once (no rule; --restart always)'],
  ]);
});

test('--help and check --help fit 80 columns, and every subcommand is listed', async () => {
  const [main, own] = await Promise.all([cli('--help'), cli('check --help')]);
  expect([...main.lines, ...own.lines].filter((line) => line.length > 80)).toEqual([]);
  for (const name of 'status logs restart pause resume stop start scale signal reload check install help'.split(' ')) {
    expect(main.stdout).toContain(`\n  ${name} `);
  }
  expect(own.stdout).toMatch(/^Usage: runagain check[^]*Examples:/);
});

test("check prints the order of starts, a schedule's next times and a backlog's keys", async () => {
  const config = `programs:
  nginx: {command: x, dependsOn: [php, migrate]}
  php: {command: x, dependsOn: {migrate: completed}}
  migrate: {command: x, restart: on-failure}
  report: {command: x, schedule: "30 4 1 1 *"}
  mail: {command: x, instances: 0-8, backlog: "rq:mail"}`;
  const { stdout, code } = await check('', config, { TZ: 'Asia/Tokyo' });
  expect(stdout).toMatch(/^next times: (\d{4}-01-01 04:30:00 \+09:00(, |\n)){3}/m);
  expect(stdout).toMatch(/^program mail: 0 to 8 instances[^]*^backlog keys: rq:queue:mail, /m);
  expect([
    code,
    stdout.slice(stdout.indexOf('start order'), stdout.indexOf('\nThe defaults')).replace(/ +/g, ' '),
  ]).toEqual([
    0,
    `start order
 1 migrate at once
 1 report at once
 1 mail at once
 2 php when migrate has completed
 3 nginx when php is ready and migrate is ready
`,
  ]);
  expect((await cli('check --schedule @hourly')).stdout).toMatch(/^next times: /m);
});

test('check puts its warnings after the table', async () => {
  const { lines } = await new Process(['sh', '-c', '"$0" check --wait-timeout 1s 2>&1', RUNAGAIN]).ended;
  expect([lines[0], lines.at(-1)]).toEqual([expect.stringMatching(/^OPTION/), expect.stringMatching(/warning/)]);
});

for (const config of ['', '# nothing\n', '{}', 'programs:\n']) {
  test(`check fails the empty file ${JSON.stringify(config)}, unless a command is given`, async () => {
    const [alone, withCommand] = await Promise.all([check('', config), check('-- true', config)]);
    expect([alone.code, withCommand.code]).toEqual([125, 0]);
    expect(alone.stderr).toMatch(/c.yaml: the file has no programs/);
  });
}

test('escapes and line ends in names, paths and keys stay text in what check prints', async () => {
  const results = await Promise.all([
    check('', 'programs: {a: {command: "x \'\\e[2J\'", directory: "/a\\nb\\e]0;c\\a", healthCmd: "a\\n\\x9bb"}}'),
    check('', '[program:a\u001b[31m]\ncommand=x\nodd\u001b[0m=1'),
    check('', '"\\e[2J\\nforged": 1'),
  ]);
  const texts = results.map(({ stdout, stderr }) => stdout + stderr);
  expect(texts.join('')).not.toMatch(/[^\P{Cc}\n]|^forged/mu);
  expect(texts[0]).toContain('/a\\nb\\u001b]0;c\\u0007');
  expect(texts[1]).toContain('program a\\u001b[31m: ');
});

for (const [args, hint] of [
  ['-c /etc/supervisord.conf', /-c: .*Write --config \/etc\/supervisord.conf/],
  ['-n -c s.conf', /-n: .*foreground[^]*Write --config s.conf/],
  ['--configuration s.conf --nodaemon', /Write --config FILE[^]*foreground/],
]) {
  test(`runagain ${args} says what to write in place of supervisord's flags`, async () => {
    const { code, stderr } = await cli(args);
    expect([code, stderr]).toEqual([125, expect.stringMatching(hint)]);
  });
}

test("dumb-init's -c before a command still runs it", async () => {
  expect(await cli('--restart never -c echo a.conf')).toMatchObject({ code: 0, stdout: 'a.conf\n' });
});
