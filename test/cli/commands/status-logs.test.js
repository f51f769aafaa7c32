import { expect } from 'vitest';
import { awaitFile, cli, IDLE, Process, RUNAGAIN, run, start, test } from '../../support/product.js';

const THREE_RUNS = `case $RUNAGAIN_RUN in 1) echo broke >&2; exit 3;; 2) echo fine; exit;; esac; ${IDLE}`;

async function atThirdRun(options) {
  const worker = start(`--backoff 0 ${options}`, THREE_RUNS);
  await worker.printed('ready');
  return worker;
}

for (const options of ['', '--state-dir elsewhere']) {
  test(`status and logs find the supervisor with no arguments, given "${options}"`, async () => {
    const worker = await atThirdRun(options);
    const recentRuns = [
      { run: 1, outcome: 'failed', exitCode: 3 },
      { run: 2, outcome: 'clean' },
    ];
    const counts = { run: 3, cleanExits: 1, failures: 1, consecutiveFailures: 0 };
    expect(await worker.status()).toMatchObject({
      version: 1,
      state: 'running',
      ...counts,
      lastRun: recentRuns[1],
      recentRuns,
    });
    const outputs = [[], ['--previous'], ['--failed'], ['--run', '2']].map(
      async (args) => (await worker.exec('logs', ...args)).stdout,
    );
    expect(await Promise.all(outputs)).toEqual(['ready\n', 'fine\n', 'broke\n', 'fine\n']);
    expect((await worker.exec('logs', '--list')).stdout).toMatch(
      /^RUN .*\n1 .*failed +3\n2 .*clean +0\n3 .*running\n$/,
    );
    expect((await worker.exec('status')).stdout).toMatch(
      /^State: +running: run 3[^]*\n1 .*failed +3\n2 .*clean +0\n\nSETTING/,
    );
  });
}

test('they find it when their TMPDIR differs, and never the one in another container', async () => {
  const [worker, neighbour] = [await atThirdRun(''), start('', IDLE)];
  await neighbour.printed('ready');
  const runSeenIn = async (container) =>
    JSON.parse((await (await container.enter([RUNAGAIN, 'status', '--json'], { TMPDIR: '/nowhere' })).ended).stdout)
      .run;
  expect([await runSeenIn(worker), await runSeenIn(neighbour)]).toEqual([3, 1]);
});

test('with --state-dir none, status works and logs says why it cannot', async () => {
  const worker = await atThirdRun('--state-dir none');
  expect((await worker.status()).run).toBe(3);
  expect(await worker.exec('logs')).toMatchObject({ code: 1, stderr: expect.stringContaining('no state directory') });
});

test('--check tells live from ready, and a frozen or dead supervisor is neither', async () => {
  const worker = start('--state-dir state --backoff 1h --restart-on HUP', `[ $RUNAGAIN_RUN = 2 ] || exit 1; ${IDLE}`);
  const answers = () =>
    Promise.all(['live', 'ready'].map((what) => cli(`status --state-dir state --check ${what}`, { dir: worker.dir })));
  const checks = async () => (await answers()).map(({ code }) => code);
  await worker.logged('run.ended');
  expect(await checks()).toEqual([0, 1]);
  await worker.signal('SIGHUP');
  await worker.printed('ready');
  await worker.until(async () => (await checks())[1] === 0);
  const { runStartedAt } = await worker.status();
  expect(Date.now() - Date.parse(runStartedAt)).toBeGreaterThanOrEqual(10_000);
  await worker.signal('SIGSTOP');
  expect(await answers()).toMatchObject([
    { code: 1, stdout: 'not live: the supervisor is not answering\n' },
    { code: 1, stdout: 'not ready: the supervisor is not answering\n' },
  ]);
  await worker.stop('SIGKILL');
  expect(await checks()).toEqual([1, 1]);
});

test('logs gives the bytes as written, in the order written', async () => {
  const script =
    '[ $((RUNAGAIN_RUN % 2)) = 1 ] && { printf "\\377a"; printf b >&2; exit; }; printf "\\377a" >&2; printf b';
  const { dir } = await run('--state-dir state --max-runs 8', script);
  for (let number = 1; number <= 8; number++) {
    expect((await cli(`logs --state-dir state --run ${number}`, { dir })).bytes.toString('latin1')).toBe('\xffab');
  }
});

test('logs --follow goes on across runs, and ends with the supervisor', async () => {
  const worker = start(
    '--state-dir state --max-runs 5',
    `echo begin $RUNAGAIN_RUN; ${awaitFile('go')}; echo end $RUNAGAIN_RUN`,
  );
  await worker.printed('begin 1');
  const follower = new Process([RUNAGAIN, 'logs', '--follow', '--state-dir', 'state'], { dir: worker.dir });
  await follower.printed('begin 1');
  worker.write('go');
  expect([(await follower.ended).code, follower.stdout]).toEqual([0, (await worker.ended).stdout]);
});

for (const [args, code, complaint] of [
  ['status --state-dir nowhere', 1, /no supervisor has left its state/],
  ['logs --state-dir state --failed', 1, /no run has failed/],
  ['logs --state-dir state --previous', 1, /no previous run/],
  ['logs --state-dir state --run 7', 1, /no output is kept of run 7/],
  ['logs --run x', 125, /numbered from 1/],
  ['logs --failed --previous', 125, /cannot be used with/],
  ['status --check healthy', 125, /live, ready/],
  ['status --jsno', 125, /Did you mean --json/],
]) {
  test(`${args} exits ${code} with a reason`, async () => {
    const { dir } = await run('--state-dir state --max-runs 1', ['true']);
    expect(await cli(args, { dir })).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(complaint) });
  });
}

test('they do not answer for a neighbour that shares /tmp', async () => {
  const neighbour = start('', IDLE);
  await neighbour.printed('ready');
  const worker = start('--state-dir own --backoff 1h', 'echo mine; exit 1', { dir: neighbour.dir });
  await worker.logged('run.ended');
  expect([(await worker.status()).ready, (await worker.exec('logs')).stdout]).toEqual([false, 'mine\n']);
});

test('a run that only died of the stop does not displace the real failure', async () => {
  const { dir } = await (await atThirdRun('--state-dir state --keep-runs 1')).stop();
  expect((await cli('logs --failed --state-dir state', { dir })).stdout).toBe('broke\n');
});

test('while before-run goes on, logs prints the last run that started', async () => {
  const worker = start(['--before-run', `[ $RUNAGAIN_RUN = 1 ] || { ${IDLE}; }`], 'echo first');
  await worker.until(() => worker.stderr.includes('ready'));
  expect((await worker.exec('logs')).stdout).toBe('first\n');
});

test('logs --help fits 80 columns, and has an example', async () => {
  const { lines, code } = await cli('logs --help');
  expect([code, lines.filter((line) => line.length > 80), lines.includes('Examples:')]).toEqual([0, [], true]);
});

test('a single command is the target main', async () => {
  const { dir } = await run('--state-dir state --max-runs 1', 'echo hello');
  expect((await cli('logs main:0 --state-dir state', { dir })).stdout).toBe('hello\n');
  expect(await cli('logs 1 --state-dir state', { dir })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/no instance "1".*--run 1/),
  });
});
