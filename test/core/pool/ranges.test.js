// Pools that follow a backlog, which here is the number in a file.
import { renameSync } from 'node:fs';
import { expect } from 'vitest';
import { backlogOf, sizesOf, startServer } from '../../support/backlog.js';
import { linesWith } from '../../support/control.js';
import { needsRoot } from '../../support/needs.js';
import { cli, Container, IDLE, RUNAGAIN, scratch, start, test } from '../../support/product.js';
import { freePort } from '../../support/prometheus.js';

/** Shell: when it is asked to end, it first finishes its job, which lasts while the file busy-INSTANCE exists. */
const WORKER = `me=$RUNAGAIN_INSTANCE
  trap 'echo "asked $me"; while [ -e busy-$me ]; do sleep 0.01; done; echo "done $me"; exit 0' TERM
  [ ! -e broken ] || exit 3
  [ ! -e mended ] || { rm mended; exit 0; }
  echo "up $me"; while :; do sleep 1000 & wait $!; done`;
const QUICK = '--backlog-interval 20ms --scale-down-after 100ms --ready-after 50ms'.split(' ');

function setBacklog(pool, value, file = 'backlog') {
  pool.write('next', `${value}\n`);
  renameSync(pool.path('next'), pool.path(file));
}

function follow(options, backlog, files = {}) {
  const dir = scratch({ backlog: `${backlog}\n`, ...files });
  return start([...QUICK, '--backlog-cmd', 'cat backlog', ...options.split(' ')], WORKER, { dir });
}

const said = (pool, word) => linesWith(pool, word).map((line) => Number(line.split(' ')[1]));
const sorted = (numbers) => numbers.toSorted((one, other) => one - other);
const count = (pool, word, times) => pool.until(() => said(pool, word).length >= times);
const reads = (pool, backlog) => pool.until(async () => (await backlogOf(pool)) === backlog);
const isEmpty = (pool) => pool.until(async () => (await pool.status()).instances.length === 0);

test('a pool keeps one instance until it has seen a job, grows in one step, and is ready at zero', async () => {
  const port = await freePort();
  const pool = follow(`--instances 0-4 --listen 127.0.0.1:${port}`, 0);
  const get = (path) => fetch(`http://127.0.0.1:${port}/${path}`);
  await count(pool, 'up', 1);
  await reads(pool, 0);
  setBacklog(pool, 9);
  await count(pool, 'up', 4);
  const metrics = await (await get('metrics')).text();
  for (const sample of [
    'backlog{program="main"} 9',
    'wanted_instances{program="main"} 4',
    'max_instances{program="main"} 4',
  ])
    expect(metrics).toContain(`\nrunagain_${sample}\n`);
  expect((await pool.exec('status')).stdout).toContain('the most that --instances allows');

  setBacklog(pool, 0);
  await isEmpty(pool);
  const probes = [get('readyz'), get('livez'), pool.exec('status', '--check', 'ready')];
  expect((await Promise.all(probes)).map(({ status, code }) => code ?? status)).toEqual([200, 200, 0]);
  setBacklog(pool, 2);
  await count(pool, 'up', 6);
  setBacklog(pool, 0);
  await isEmpty(pool);
  await pool.stop();
  expect([sizesOf(pool).slice(-4), pool.warnings, pool.code, pool.reason]).toEqual([[4, 0, 2, 0], [], 0, 'Stopped']);
});

test('growth does not wait for a drain, which keeps its number, counts toward MAX and is never cut short', async () => {
  const pool = follow('--instances 0-4 --stop-timeout 50ms', 2, { 'busy-1': '' });
  await count(pool, 'up', 2);
  setBacklog(pool, 0);
  await pool.printed('asked 1');
  await pool.logged('run.ended');
  setBacklog(pool, 9);
  await count(pool, 'up', 5);
  await reads(pool, 9);
  expect([sorted(said(pool, 'up')), pool.runs.length]).toEqual([[0, 0, 1, 2, 3], 1]);
  renameSync(pool.path('busy-1'), pool.path('idle'));
  await count(pool, 'up', 6);
  expect(pool.lines.slice(-2)).toEqual(['done 1', 'up 1']);
});

test('a pause wins over the backlog and waits for the jobs in hand, and scale is refused', async () => {
  const pool = follow('--instances 0-4', 2, { 'busy-1': '' });
  await count(pool, 'up', 2);
  const scale = await pool.exec('scale', '3');
  expect([scale.code === 0, scale.stderr]).toEqual([false, expect.stringContaining('backlog')]);
  const pause = await pool.enter([RUNAGAIN, 'pause']);
  await pool.printed('done 0');
  setBacklog(pool, 3);
  await reads(pool, 3);
  expect(pause.code).toBeUndefined();
  renameSync(pool.path('busy-1'), pool.path('idle'));
  expect([(await pause.ended).code, said(pool, 'up').length]).toEqual([0, 2]);
  expect((await pool.exec('resume')).code).toBe(0);
  await count(pool, 'up', 5);
});

test('a pool at zero can be restarted and paused, and then a job starts nothing', async () => {
  const pool = follow('--instances 0-4', 1);
  await count(pool, 'up', 1);
  await reads(pool, 1);
  setBacklog(pool, 0);
  await isEmpty(pool);
  for (const command of ['restart', 'pause']) expect((await pool.exec(command, 'main')).code).toBe(0);
  setBacklog(pool, 2);
  await reads(pool, 2);
  expect(said(pool, 'up')).toEqual([0]);
  await pool.exec('resume');
  await count(pool, 'up', 3);
});

test('a rolling restart ends well although the pool shrinks under it', async () => {
  const pool = follow('--instances 0-4', 4, { 'busy-0': '' });
  await count(pool, 'up', 4);
  const restart = await pool.enter([RUNAGAIN, 'restart']);
  await pool.printed('asked 0');
  setBacklog(pool, 0);
  await count(pool, 'done', 3);
  renameSync(pool.path('busy-0'), pool.path('idle'));
  await isEmpty(pool);
  expect((await restart.ended).code, restart.stderr).toBe(0);
});

test('nothing grows once a stop has begun', async () => {
  const pool = follow('--instances 1-4', 1, { 'busy-0': '' });
  await count(pool, 'up', 1);
  await pool.signal('SIGTERM');
  await pool.printed('asked 0');
  setBacklog(pool, 4);
  await pool.status();
  renameSync(pool.path('busy-0'), pool.path('idle'));
  await pool.ended;
  expect([pool.lines, pool.code]).toEqual([['up 0', 'asked 0', 'done 0'], 0]);
});

test('a program that is failing does not grow until it has recovered', async () => {
  const pool = follow('--instances 1-4 --backoff 20ms --backoff-max 20ms --max-retries 9999', 0, {
    broken: '',
  });
  await pool.logged('run.ended');
  setBacklog(pool, 4);
  await reads(pool, 4);
  expect((await pool.status()).instances).toHaveLength(1);
  renameSync(pool.path('broken'), pool.path('mended'));
  await count(pool, 'up', 4);
});

test('a source that goes bad is warned of once and holds the size, and wakes a pool from zero', async () => {
  const pool = follow('--instances 0-4', 3);
  await count(pool, 'up', 3);
  setBacklog(pool, 'NaN');
  await reads(pool, null);
  expect((await pool.status()).instances).toHaveLength(3);
  setBacklog(pool, 0);
  await isEmpty(pool);
  setBacklog(pool, '1e99');
  await count(pool, 'up', 4);
  expect(pool.warnings).toMatchObject([{ event: 'backlog.unreadable', program: 'main' }]);
});

for (const script of ['sleep 1000', 'yes 5', 'yes >&2', 'cat /dev/zero']) {
  test(`a stop is not held up by the command "${script}"`, async () => {
    const pool = start(['--instances', '0-4', ...QUICK, '--backlog-cmd', script], IDLE);
    await pool.printed('ready');
    if (!script.startsWith('sleep')) await pool.logged('backlog.unreadable');
    await pool.stop();
    expect([pool.lines, pool.reason]).toEqual([['ready'], 'Stopped']);
  });
}

test("beside a single command a source only reports, as the program's user, and is no leftover", async (context) => {
  needsRoot(context);
  const options = ['--user', '1234', '--min-uptime', '0', '--backlog-cmd', 'id -u; sleep 1000'];
  const supervisor = start(options, 'sleep 0.02');
  await supervisor.logged('run.ended', 3);
  await reads(supervisor, 1234);
  expect(supervisor.warnings).toEqual([]);
});

test('programs share a total, and a reload changes a range and a source', async () => {
  const program = (instances, file) => ({ command: ['sh', '-c', WORKER], instances, backlogCmd: `cat ${file}` });
  const config = (programs) => JSON.stringify({ maxInstances: 4, programs });
  const before = config({ mail: program('0-4', 'mail'), sms: program('0-4', 'sms') });
  const dir = scratch({ 'pool.json': before, mail: '600\n', sms: '100\n', other: '2\n' });
  const pool = new Container([RUNAGAIN, '--config', 'pool.json', ...QUICK], { dir });
  const settles = (names) =>
    expect
      .poll(async () => (await pool.status()).instances.map((each) => each.program).toSorted(), { timeout: 60_000 })
      .toEqual(names);
  await count(pool, 'up', 4);
  await settles(['mail', 'mail', 'mail', 'sms']);
  pool.write('pool.json', config({ mail: program('0-1', 'mail'), sms: program('0-4', 'other') }));
  const reload = await pool.exec('reload');
  expect(reload.code, reload.stderr).toBe(0);
  await settles(['mail', 'sms', 'sms']);
});

test('check and status show the keys, and nothing shows the password', async (context) => {
  const port = await freePort();
  await startServer(context, ['--port', port, '--requirepass', 'other']);
  const options = `--instances 0-4 --backlog celery:mail --backlog-url redis://app:hunter2@127.0.0.1:${port}/1`;
  const pool = start(options, IDLE);
  await pool.printed('ready');
  await pool.logged('backlog.unreadable');
  const shown = await Promise.all([cli(`check ${options} -- true`), pool.exec('status')]);
  for (const { stdout } of shown) expect(stdout).toContain(String.raw`mail\x06\x163`);
  const json = await pool.exec('status', '--json');
  await pool.stop();
  expect([...shown, json, pool].map(({ stdout, stderr }) => stdout + stderr).join() + pool.message).not.toContain(
    'hunter2',
  );
});
