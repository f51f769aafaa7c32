import { expect } from 'vitest';
import { instancesOf, linesWith, startWorkers, WORKER } from '../../../support/control.js';
import { needs } from '../../../support/needs.js';
import { cli, RUNAGAIN, start, test } from '../../../support/product.js';

const QUICK = '--ready-after 50ms';
// Long enough for a broken run to fail within it on a loaded machine. A failure ends the wait at once.
const STRICT = '--ready-after 30s --backoff 1h';

test('restart lets the job finish, waits for the replacement, and is one log line', async () => {
  const worker = await startWorkers(1, QUICK);
  worker.write('busy');
  const restart = await worker.enter([RUNAGAIN, 'restart']);
  await worker.printed('asked 1');
  expect([await instancesOf(worker, 'detail'), restart.code]).toEqual([['recycling'], undefined]);
  await worker.enter(['rm', 'busy']);
  expect(await restart.ended).toMatchObject({ code: 0, stdout: 'restarted main:0\n', stderr: '' });
  await worker.printed('up 2');
  expect(worker.lines).toEqual(['up 1', 'asked 1', 'done 1', 'up 2']);
  expect(worker.runs).toMatchObject([{ outcome: 'recycled', cause: 'restart' }]);
  expect(worker.events('control.accepted')).toMatchObject([{ level: 'info', command: 'restart', uid: 0 }]);
});

test('restart cuts a backoff short, and leaves a hold', async () => {
  for (const [options, detail] of [
    ['--backoff 1h', 'backoff'],
    ['--max-retries 0 --hold failure', 'held'],
  ]) {
    const worker = start(`${QUICK} ${options}`, `[ $RUNAGAIN_RUN != 1 ] || exit 1; ${WORKER}`);
    await worker.logged('run.ended');
    expect(await instancesOf(worker, 'detail')).toEqual([detail]);
    expect((await worker.exec('restart')).code).toBe(0);
    await worker.printed('up 2');
  }
});

test('a paused command is live and not ready, and resume starts it again', async () => {
  const worker = await startWorkers(1, QUICK);
  expect(await worker.exec('pause')).toMatchObject({ code: 0, stdout: 'paused main:0\n' });
  expect(await worker.status()).toMatchObject({
    live: true,
    ready: false,
    failures: 0,
    instances: [{ detail: 'paused' }],
  });
  expect(await worker.exec('restart')).toMatchObject({ code: 1, stderr: expect.stringContaining('runagain resume') });
  expect(await worker.exec('resume')).toMatchObject({ code: 0, stdout: 'resumed main:0\n' });
  await worker.printed('up 2');
  expect(await worker.exec('resume')).toMatchObject({ code: 0, stdout: 'nothing to resume\n' });
});

test('a named state directory remembers a pause, even through SIGKILL', async () => {
  const options = `${QUICK} --instances 2 --state-dir state`;
  const first = await startWorkers(2, options);
  await first.exec('pause', '1');
  await first.stop('SIGKILL');
  const second = await startWorkers(1, options, { dir: first.dir });
  expect(await instancesOf(second, 'detail')).toEqual(['running', 'paused']);
  expect((await second.exec('resume', 'main:1')).code).toBe(0);
  expect(await instancesOf(second, 'detail')).toEqual(['running', 'running']);
});

test('scale adds instances, and drains the highest-numbered', async () => {
  const pool = await startWorkers(2, `${QUICK} --instances 2`);
  const [first] = await instancesOf(pool, 'pid');
  expect(await pool.exec('scale', '4')).toMatchObject({ code: 0, stdout: 'scaled to 4\n' });
  await pool.until(() => linesWith(pool, 'up').length === 4);
  expect(await pool.exec('scale', 'main', '1')).toMatchObject({ code: 0, stdout: 'scaled main to 1\n' });
  expect(await instancesOf(pool, 'pid')).toEqual([first]);
  expect(linesWith(pool, 'done')).toHaveLength(3);
});

test('restart rolls through a pool, or takes only its targets', async () => {
  const pool = await startWorkers(3, `${QUICK} --instances 3`);
  expect(await pool.exec('restart')).toMatchObject({ code: 0, stdout: 'restarted main:0, main:1, main:2\n' });
  await pool.until(() => linesWith(pool, 'up').length === 6);
  expect((await pool.exec('restart', 'main:2', '0')).code).toBe(0);
  expect(pool.runs.map(({ instance }) => instance)).toEqual([0, 1, 2, 0, 2]);
});

for (const [options, untouched] of [
  ['', [1, 2, 3]],
  ['--overlap', [0, 1, 2, 3]],
]) {
  test(`a rolling restart onto broken code stops at the first instance, and shows why: "${options}"`, async () => {
    const pool = await startWorkers(4, `${STRICT} --instances 4 ${options}`);
    const before = await instancesOf(pool, 'pid');
    pool.write('broken');
    expect(await pool.exec('restart')).toMatchObject({
      code: 1,
      stdout: '',
      stderr:
        'runagain: restart failed: main:0 failed before it was ready: run 5 exited with code 3\nLast output:\nno such class\n',
    });
    const after = await instancesOf(pool, 'pid');
    expect([0, 1, 2, 3].filter((index) => after[index] === before[index])).toEqual(untouched);
  });
}

test('neither --no-wait nor an interrupt undoes the request', async () => {
  const pool = await startWorkers(2, '--instances 2');
  pool.write('busy');
  expect(await pool.exec('pause', '--no-wait', '0')).toMatchObject({ code: 0, stdout: 'pausing main:0\n' });
  const waiting = await pool.enter(['sh', '-c', 'echo $$ >pid; exec $R pause 1']);
  await pool.until(() => linesWith(pool, 'asked').length === 2);
  await pool.enter(['sh', '-c', 'kill -INT $(cat pid)']);
  expect((await waiting.ended).code).toBe('SIGINT');
  await pool.enter(['rm', 'busy']);
  await pool.logged('run.ended', 2);
  expect(await instancesOf(pool, 'detail')).toEqual(['paused', 'paused']);
});

test('a command that is overtaken by a stop exits 1', async () => {
  const worker = await startWorkers(1, '');
  worker.write('busy');
  const restart = await worker.enter([RUNAGAIN, 'restart']);
  await worker.printed('asked 1');
  await worker.signal('SIGTERM');
  expect(await restart.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('the supervisor is stopping') });
});

test('signal ends a run that holds up a stop, and the exit code says that its job was cut short', async () => {
  const pool = await startWorkers(2, `${QUICK} --instances 2`);
  pool.write('busy');
  await pool.signal('SIGTERM');
  await pool.until(() => linesWith(pool, 'asked').length === 2);
  expect(await pool.exec('resume')).toMatchObject({ code: 1, stderr: expect.stringContaining('is stopping') });
  expect(await pool.exec('signal', 'KILL', '1')).toMatchObject({ code: 0 });
  await pool.logged('run.ended');
  await pool.enter(['rm', 'busy']);
  expect((await pool.ended).code).toBe(137);
});

test('progress shows on a terminal', async (context) => {
  needs(context, 'script');
  const pool = await startWorkers(2, `${QUICK} --instances 2`);
  const { stdout } = await (await pool.enter(['script', '-qec', `${RUNAGAIN} restart`, '/dev/null'])).ended;
  expect(stdout).toMatch(/0 of 2 done; waiting for main:0, main:1[^]*1 of 2 done[^]*restarted main:0, main:1/);
});

test('a wrong command says what is wrong, and changes nothing', async () => {
  const worker = await startWorkers(1, '');
  for (const [args, code, complaint] of [
    ['restart mail', 1, /"mail" names no instance\. There are main:0/],
    ['scale 2', 1, /--instances/],
    ['scale two', 125, /"two" is not a number/],
    ['scale', 125, /scale \[PROGRAM\] N/],
    ['pause --nowait', 125, /Did you mean --no-wait/],
    ['help restrat', 125, /Did you mean restart/],
  ]) {
    expect(await worker.exec(...args.split(' ')), args).toMatchObject({
      code,
      stderr: expect.stringMatching(complaint),
    });
  }
  expect([worker.lines, worker.log]).toEqual([['up 1'], []]);
});

test('with no supervisor, a command says so', async () => {
  const { dir } = await start('--max-runs 1', ['true']).ended;
  expect(await cli('pause', { dir })).toMatchObject({ code: 1, stderr: expect.stringContaining('no supervisor runs') });
});

test('each subcommand has a help that fits 80 columns, with an example', async () => {
  for (const name of ['status', 'logs', 'restart', 'pause', 'resume', 'scale', 'check', 'install', 'help']) {
    const { stdout, lines, code } = await cli(['help', name]);
    expect([code, lines.filter((line) => line.length > 80)], name).toEqual([0, []]);
    expect(stdout).toMatch(new RegExp(`^Usage: runagain ${name} [^]*\nExamples?:\n  runagain ${name}`));
  }
  expect((await cli('help')).stdout).toBe((await cli('--help')).stdout);
  expect((await cli('scale --help')).stdout).toBe((await cli('help scale')).stdout);
});

for (const options of ['', '--instances 1']) {
  test(`a job that restarts its own worker does not wait for itself: "${options}"`, async () => {
    const worker = start(options, `trap : TERM; [ $RUNAGAIN_RUN = 1 ] || { echo again; exec sleep 1000; }; $R restart`);
    await worker.printed('again');
    expect([worker.lines, worker.runs[0].outcome]).toEqual([['restarting main:0', 'again'], 'recycled']);
  });
}
