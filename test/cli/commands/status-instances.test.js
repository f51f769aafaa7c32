import { expect } from 'vitest';
import { PERL_SOCKETS, WORKER } from '../../support/control.js';
import { Container, IDLE, RUNAGAIN, scratch, start, test } from '../../support/product.js';

const CONFIG = `maxRetries: 9
readyAfter: 0s
programs:
  mail: {command: [sh, worker, secret-argument], environment: {KEY: secret-value}, instances: 2, afterRun: "true hook"}
  crash: {command: "false", backoff: 1h, backoffMax: 1h}
  late: {command: "true", waitFor: [/no/file]}
`;

test('status says what each instance is doing, and the settings that are not defaults', async () => {
  const dir = scratch({ 'runagain.yaml': CONFIG, worker: WORKER });
  const pool = new Container([RUNAGAIN, '--config', 'runagain.yaml', '--state-dir', 'state'], { dir });
  await pool.until(() => pool.lines.length === 2 && pool.runs.length === 1);
  await pool.exec('pause', 'mail:1');
  const { stdout, lines } = await pool.exec('status');
  expect(lines.filter(({ length }) => length > 100)).toEqual([]);
  expect(lines.map((line) => line.replaceAll(/ +/g, ' '))).toEqual([
    'State: running: 4 instances (1 running, 1 paused, 1 backoff, 1 waiting-for)',
    'Ready: no: crash:0 is in backoff after 1 failure in a row, the last with code 1, and 1 other is not',
    ' ready',
    'Runs: 0 clean, 1 recycled, 1 failed (1 in a row)',
    'INSTANCE DOING RUN PID MEMORY UPTIME FAILING NEXT START LAST SIGN',
    expect.stringMatching(/^mail:0 running 1 \d+ <?\d+Mi [\d.]+m?s\w* 0 - output \S+ ago$/),
    'mail:1 paused 2 - - - 0 on runagain resume -',
    expect.stringMatching(/^crash:0 backoff 3 - - - 1 in 5\dm\w* -$/),
    'late:0 waiting-for - - - - 0 once /no/file is there -',
    'RUN INSTANCE STARTED LASTED OUTCOME CODE DETAIL',
    expect.stringMatching(/^3 crash:0 .* failed 1$/),
    expect.stringMatching(/^2 mail:1 .* recycled 0 runagain pause$/),
    'PROGRAM SETTING VALUE',
    '(all) --max-retries 9',
    '(all) --ready-after 0s',
    '(all) --state-dir state',
    'mail --after-run true hook',
    'crash --backoff 1h',
    'crash --backoff-max 1h',
    'late --wait-for /no/file',
  ]);
  expect(stdout).not.toContain('secret');
  expect(JSON.stringify(await pool.status()) + pool.read('state/runagain.json')).not.toContain('true hook');
});

test('the status of 256 instances arrives whole, even for a slow reader when it is larger than a socket holds', async () => {
  const targets = ['a', 'b', 'c', 'd', 'e', 'f'].map((letter) => `--wait-for /${letter.repeat(200)}`).join(' ');
  const pool = start(`--instances 256 --log-level warn ${targets}`, IDLE);
  await pool.until(async () => (await pool.exec('status', '--json')).stdout.split('waiting-for').length === 257);
  const script = '$s = connected(""); syswrite $s, "brief\\n"; select undef, undef, undef, 0.2; print <$s>';
  const { stdout } = await (await pool.enter(['perl', '-e', PERL_SOCKETS + script])).ended;
  expect(stdout.length).toBeGreaterThan(300_000);
  expect(JSON.parse(stdout).status.instances).toHaveLength(256);
});
