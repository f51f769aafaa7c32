import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { cli, Container, IDLE, Process, RUNAGAIN, run, scratch, start, test } from '../support/product.js';
import { released } from '../support/released.js';

const contentsOf = (directory) =>
  Object.fromEntries(readdirSync(directory).map((name) => [name, readFileSync(join(directory, name), 'latin1')]));
const versionIn = (worker) => JSON.parse(worker.read('state/runagain.json')).version;
const OWN_SHM = 'mount -t tmpfs none /dev/shm';

async function heldOnce(options, rest) {
  const worker = start(`--state-dir state --restart on-failure --hold success ${options}`, 'echo work', rest);
  await worker.logged('held');
  return worker.stop();
}

test('a single command writes version 1, which the first release carries on from', async (context) => {
  const launcher = await released(context);
  const first = await heldOnce('');
  const { dir } = first;
  const again = await heldOnce('', { dir, launcher });
  expect([versionIn(first), first.lines, again.lines, again.warnings]).toEqual([1, ['work'], [], []]);
  const next = await run('--state-dir state --max-runs 1', 'echo $RUNAGAIN_RUN', { dir, launcher });
  expect([next.lines, (await cli('logs --state-dir state --run 1', { dir })).stdout]).toEqual([['2'], 'work\n']);
});

for (const [kind, options, name] of [
  ['a named directory', '--state-dir state', 'state'],
  ['the default directory', '', 'runagain-0'],
]) {
  test(`the first release leaves ${kind} of a pool as it is`, async (context) => {
    const launcher = await released(context);
    const pool = start(`${options} --instances 2`, IDLE);
    await pool.until(() => pool.lines.length === 2 && pool.has(`${name}/runagain.json`));
    const { dir } = await pool.stop('SIGKILL');
    const before = contentsOf(join(dir, name));
    const old = await run(`${options} --max-runs 3 --keep-runs 1`, 'echo ran', { dir, launcher, setup: OWN_SHM });
    expect([old.code, old.lines.length, contentsOf(join(dir, name))]).toEqual([0, 3, before]);
    expect(Object.keys(before).filter((file) => file.endsWith('.log'))).toHaveLength(2);
  });
}

test('the first release does not write over a success held with a key', async (context) => {
  const launcher = await released(context);
  const { dir } = await heldOnce('--hold-key monday');
  await run('--state-dir state --max-runs 1', ['true'], { dir, launcher });
  expect((await heldOnce('--hold-key monday', { dir })).lines).toEqual([]);
});

test('a pause outlives a rollback', async (context) => {
  const launcher = await released(context);
  const worker = start('--state-dir state', `trap 'exit 0' TERM; ${IDLE}`);
  await worker.printed('ready');
  await worker.exec('pause');
  const { dir } = await worker.stop();
  await run('--state-dir state --max-runs 1', ['true'], { dir, launcher });
  const next = start('--state-dir state', IDLE, { dir });
  await next.until(async () => (await next.exec('status', '--json')).stdout.includes('"detail":"paused"'));
  expect(next.stdout).toBe('');
});

test('without open-file-description locks, as under gVisor, it and the first release still exclude each other', async (context) => {
  needs(context, 'strace');
  const launcher = await released(context);
  // Each lock call is tried in its open-file-description form first, and that is the one that is refused.
  const strace = (dir) => [
    'strace',
    '-f',
    '-o',
    'trace',
    '-P',
    join(dir, 'state/runagain.lock'),
    '-e',
    'inject=fcntl:error=EINVAL:when=1+2',
  ];
  const withoutThem = (dir, ...args) => [...strace(dir), RUNAGAIN, ...args, '--state-dir', 'state'];
  const supervise = (dir, script) => new Container([...withoutThem(dir), '--', 'sh', '-c', script], { dir });
  const isLive = async (argv, dir) => (await new Process(argv, { dir }).ended).code === 0;

  const ours = supervise(scratch(), IDLE);
  const { dir } = ours;
  await ours.until(() => ours.stdout && ours.has('state/runagain.json'));
  expect([ours.read('trace'), ours.warnings]).toEqual([expect.stringMatching(/F_OFD_SETLK.*INJECTED/), []]);
  expect([
    (await run('--state-dir state', ['true'], { dir, launcher })).code,
    (await supervise(dir, 'true').ended).code,
    await isLive(withoutThem(dir, 'status', '--check', 'live'), dir),
  ]).toEqual([125, 125, true]);
  await ours.stop('SIGKILL');
  expect(await isLive(withoutThem(dir, 'status', '--check', 'live'), dir)).toBe(false);

  await start('--state-dir state', IDLE, { dir, launcher }).printed('ready');
  expect((await supervise(dir, 'true').ended).code).toBe(125);
});
