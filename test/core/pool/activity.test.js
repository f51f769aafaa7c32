// Busy and idle runs, as --busy-file tells them. The known workers are in test/workers/.
import { rmSync } from 'node:fs';
import { expect } from 'vitest';
import { linesWith } from '../../support/control.js';
import { needsRoot } from '../../support/needs.js';
import { cli, scratch, start, test } from '../../support/product.js';
import { freePort } from '../../support/prometheus.js';

const WORKER = `trap 'echo "asked $RUNAGAIN_INSTANCE"; exit 0' TERM
  echo "up $RUNAGAIN_INSTANCE"; while :; do sleep 1000 & wait $!; done`;
const BUSY_FILE = ['--busy-file', 'busy-$(RUNAGAIN_INSTANCE)'];
const RANGE = '--instances 0-8 --backlog-interval 20ms --scale-down-after 100ms'.split(' ');

async function startRange(size, options, worker = WORKER) {
  const dir = scratch({ backlog: `${size}\n` });
  const pool = start([...RANGE, '--backlog-cmd', 'tail -n 1 backlog', ...options], worker, { dir });
  await pool.until(() => linesWith(pool, 'up').length === size);
  return pool;
}

const setBacklog = (pool, jobs) => pool.write('backlog', `${jobs}\n`);
const hasInstances = (pool, count) => pool.until(async () => (await pool.status()).instances.length === count);

test('going from 7 to 3 keeps the three busy workers, which status and the metric show', async () => {
  const port = await freePort();
  // Busy runs add to the backlog, so with room for an eighth the pool could grow before the backlog is emptied.
  const pool = await startRange(7, [...BUSY_FILE, '--instances', '0-7', '--listen', `127.0.0.1:${port}`]);
  for (const instance of [4, 5, 6]) pool.write(`busy-${instance}`);
  setBacklog(pool, 0);
  await hasInstances(pool, 3);
  const status = await pool.status();
  expect(status).toMatchObject({ backlog: 3, instances: [4, 5, 6].map((instance) => ({ instance, busy: true })) });
  expect(Date.parse(status.instances[0].busySince)).toBeGreaterThanOrEqual(
    Date.parse(status.instances[0].runStartedAt) - 5,
  );
  expect(linesWith(pool, 'asked').filter((line) => /[456]/.test(line))).toEqual([]);
  expect(await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).toContain(
    '\nrunagain_busy_instances{program="main"} 3\n',
  );
  const { stdout, lines } = await pool.exec('status');
  expect(stdout).toMatch(/^main:4 +running +busy \d/m);
  expect(lines.filter(({ length }) => length > 100)).toEqual([]);

  for (const instance of [4, 5, 6]) rmSync(pool.path(`busy-${instance}`));
  await hasInstances(pool, 0);
  expect(pool.runs.map(({ msg }) => msg)).toEqual(Array(7).fill(expect.stringContaining('was drained by')));
});

test('workers whose state is unknown stay under a steady load, and status names --busy-file', async () => {
  const pool = await startRange(3, ['--ready-after', '0'], 'echo "up $RUNAGAIN_INSTANCE"; exec sleep 1000');
  setBacklog(pool, 1);
  await pool.until(async () => (await pool.status()).programs[0].surplus === 2);
  expect((await pool.exec('status')).stdout).toContain('--busy-file');
  expect(pool.runs).toEqual([]);
  setBacklog(pool, 0);
  await pool.logged('run.ended', 3);
  expect(pool.runs[0].msg).toContain('was asked to end by a smaller backlog, and died of SIGTERM');
});

test('a single command is sampled for status, a finished job makes it ready, and a file that a run left is removed', async () => {
  const supervisor = start('--busy-file busy', WORKER, { dir: scratch({ busy: '' }) });
  await supervisor.printed('up');
  const busy = async () => (await supervisor.status()).instances[0].busy;
  expect([await busy(), supervisor.has('busy')]).toEqual([false, false]);
  supervisor.write('busy');
  expect(await busy()).toBe(true);
  rmSync(supervisor.path('busy'));
  expect(await supervisor.status()).toMatchObject({ ready: true, instances: [{ busy: false }] });
});

test('runs may not share a busy file', async () => {
  const [shared, overlapping] = await Promise.all([
    cli('check --instances 2 --busy-file busy -- true'),
    cli(['check', '--instances', '2', '--overlap', ...BUSY_FILE, '--', 'true']),
  ]);
  expect([shared.code, shared.stderr]).toEqual([125, expect.stringContaining('would share one busy file')]);
  expect([overlapping.code, overlapping.stderr]).toEqual([
    125,
    expect.stringContaining('Put $(RUNAGAIN_RUN) in its name'),
  ]);
});

test("with --user, a stale busy file is removed only if it is that user's own", async (context) => {
  needsRoot(context);
  const setup = 'mkdir -m 777 own; mkdir private; : >private/busy';
  const script = `ls own/busy 2>/dev/null; [ $RUNAGAIN_RUN = 1 ] && : >own/busy
    [ $RUNAGAIN_RUN != 2 ] || { mv own gone; ln -s private own; }`;
  const options = '--user 1234 --busy-file own/busy --max-runs 3';
  const worker = await start(options, script, { setup: `${setup}; chown 1234 own` }).ended;
  expect([worker.code, worker.lines, worker.has('private/busy')]).toEqual([0, ['own/busy'], true]);
});
