// What the released builds do with a state directory that holds all that this one can write.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { cli, IDLE, Process, run, scratch, start, test } from '../support/product.js';
import { FIRST_RELEASE, released, SECOND_RELEASE, THIRD_RELEASE } from '../support/released.js';

const contentsOf = (directory) =>
  Object.fromEntries(readdirSync(directory).map((name) => [name, readFileSync(join(directory, name), 'latin1')]));
const storedIn = (container) => JSON.parse(container.read('state/runagain.json') || 'null');
const askOld = (launcher, dir, ...args) => new Process([launcher, ...args, '--state-dir', 'state'], { dir }).ended;

const PROGRAMS = {
  worker: { command: ['sh', '-c', IDLE], instances: 2 },
  broken: { command: ['sh', '-c', 'echo the cause; exit 3'], restart: 'never', essential: false },
  nightly: { command: ['true'], schedule: '0 0 29 2 *' },
  elastic: { command: ['sh', '-c', IDLE], instances: '1-4', backlogCmd: 'echo 2' },
  unready: { command: ['sh', '-c', IDLE], readyCmd: 'false' },
  later: { command: ['true'], dependsOn: ['unready'] },
};

/** Killed while it has a failed, a scheduled, an unready, a held-back and a paused instance, and a backlog. */
async function killedPool() {
  const dir = scratch({ 'c.json': JSON.stringify({ programs: PROGRAMS }) });
  const pool = start('--state-dir state --config c.json', [], { dir });
  await pool.until(() => pool.lines.filter((line) => line === 'ready').length === 5 && pool.runs.length === 1);
  expect((await pool.exec('pause', 'worker:1')).code).toBe(0);
  const marks = ['"failed":true', '"detail":"scheduled"', '"detail":"paused"', '"notReady"', '"backlog"'];
  await pool.until(() => marks.every((mark) => pool.read('state/runagain.json').includes(mark)));
  return pool.stop('SIGKILL');
}

test("the first release leaves a pool's directory as it is", async (context) => {
  const launcher = await released(context, FIRST_RELEASE);
  const { dir } = await killedPool();
  const before = contentsOf(join(dir, 'state'));
  const old = await run('--state-dir state --max-runs 2 --keep-runs 1', ['true'], { dir, launcher });
  expect([old.code, contentsOf(join(dir, 'state'))]).toEqual([0, before]);
}, 180_000);

async function expectToCarryOn(context, commit) {
  const launcher = await released(context, commit);
  const pool = await killedPool();
  const { dir } = pool;
  const lastRun = storedIn(pool).status.run;
  expect((await askOld(launcher, dir, 'status', '--json')).stdout).toContain('nightly');
  expect((await askOld(launcher, dir, 'logs', 'broken')).stdout).toBe('the cause\n');

  pool.write('old.json', JSON.stringify({ programs: { worker: PROGRAMS.worker } }));
  const old = start('--state-dir state --config old.json', [], { dir, launcher });
  await old.printed('ready');
  const { instances } = await (await old.enter([launcher, 'status', '--json'])).ended.then(({ stdout }) =>
    JSON.parse(stdout),
  );
  expect(instances.map(({ detail, run: number }) => [detail, number])).toEqual([
    ['running', lastRun + 1],
    ['paused', null],
  ]);
  await old.stop();
  expect([old.warnings.map(({ event }) => event), old.has('state/runagain.corrupt')]).toEqual([
    ['supervisor.vanished'],
    false,
  ]);
  expect((await cli('logs --state-dir state broken', { dir })).stdout).toBe('the cause\n');
}

for (const commit of [SECOND_RELEASE, THIRD_RELEASE])
  test(`${commit} reads a pool's directory and carries on from it, and so does this one afterwards`, (context) =>
    expectToCarryOn(context, commit));

test('the third release leaves a directory as it is in which a whole program is paused', async (context) => {
  const launcher = await released(context, THIRD_RELEASE);
  const pool = start('--state-dir state --instances 2', IDLE);
  await pool.printed('ready');
  expect((await pool.exec('pause')).code).toBe(0);
  const { dir } = await pool.stop();
  const before = contentsOf(join(dir, 'state'));
  const old = await run('--state-dir state --max-runs 1', ['true'], { dir, launcher });
  expect([old.code, contentsOf(join(dir, 'state'))]).toEqual([0, before]);
});

for (const commit of [FIRST_RELEASE, SECOND_RELEASE]) {
  test(`${commit} carries on from a single command that waits for its schedule`, async (context) => {
    const launcher = await released(context, commit);
    const worker = start(['--state-dir', 'state', '--schedule', '* * * * * *'], 'echo run $RUNAGAIN_RUN; exit 1');
    await worker.until(
      () => storedIn(worker)?.kept.length > 0 && storedIn(worker).status.instances[0].detail === 'scheduled',
    );
    const { dir } = await worker.stop();
    const next = storedIn(worker).status.run + 1;
    const old = await run('--state-dir state --max-runs 1', 'echo $RUNAGAIN_RUN', { dir, launcher });
    expect([old.lines, old.warnings]).toEqual([[String(next)], []]);
    expect((await askOld(launcher, dir, 'logs', '--run', '1')).stdout).toBe('run 1\n');
  }, 180_000);
}
