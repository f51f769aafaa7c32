import { expect } from 'vitest';
import { Container, IDLE, PATH, RUNAGAIN, scratch, shell, test } from '../support/product.js';

async function startWith(env, args, files) {
  const supervisor = new Container([RUNAGAIN, ...args], { env, dir: scratch({ idle: IDLE, ...files }) });
  await supervisor.printed('ready');
  await supervisor.until(() => supervisor.message.startsWith('Running'));
  return supervisor;
}

test("a guess from an exec runs nothing, whatever the container's variables say", async () => {
  const env = {
    RUNAGAIN_TERMINATION_LOG: 'message',
    RUNAGAIN_INSTANCES: '2',
    RUNAGAIN_HOLD: 'always',
    RUNAGAIN_STATE_DIR: 'state',
    RUNAGAIN_BEFORE_RUN: 'echo >>hooks',
  };
  const pool = await startWith(env, ['sh', 'idle']);
  await pool.until(() => pool.lines.length === 2);
  const guess = async (word) => (await pool.enter([RUNAGAIN, word], { RUNAGAIN_WAIT_FOR: '/never' })).ended;
  const guesses = { stauts: 'status', ps: 'status', tail: 'logs', reread: 'reload --dry-run', true: '' };
  for (const [word, meant] of Object.entries(guesses)) {
    const stderr = expect.stringMatching(`^runagain: .*Did you mean runagain ${meant}.*runagain -- COMMAND\n$`);
    expect(await guess(word)).toMatchObject({ code: 125, stdout: '', stderr });
  }
  expect(await pool.exec('-v', 'status')).toMatchObject({ code: 125, stderr: expect.stringContaining('comes first') });
  expect([pool.message, pool.read('hooks')]).toEqual([expect.stringMatching(/^Running/), '\n\n']);
});

test("a bare runagain from an exec does not start the container's programs again", async () => {
  const files = { 'runagain.yaml': 'terminationLog: message\nprograms: {one: {command: sh idle}}' };
  const pool = await startWith({ RUNAGAIN_CONFIG: 'runagain.yaml' }, [], files);
  expect(await pool.exec()).toMatchObject({ code: 125, stdout: '', stderr: expect.stringContaining('--help') });
  expect((await pool.exec('--max-runs', '1', '--', 'true')).code).toBe(0);
  expect(pool.message).toMatch(/^Running/);
});

test('a second supervisor writes a termination message only if it is given another file', async () => {
  const worker = await startWith({ RUNAGAIN_TERMINATION_LOG: 'message' }, ['sh', 'idle']);
  for (const path of ['message', worker.path('message'), 'other']) {
    await (await worker.enter([RUNAGAIN, '--max-runs', '1', '--', 'true'], { RUNAGAIN_TERMINATION_LOG: path })).ended;
  }
  expect([worker.message, worker.read('other')]).toEqual([
    expect.stringMatching(/^Running/),
    expect.stringMatching(/^Completed/),
  ]);
});

test('a word that has -- before it or a / in it is supervised, and so is any word with no supervisor near', async () => {
  const worker = await startWith({ RUNAGAIN_TERMINATION_LOG: 'message' }, ['sh', 'idle']);
  const ended = await Promise.all([
    worker.exec('--once', '--', 'echo', 'ran'),
    worker.exec('--once', '/bin/echo', 'ran'),
    shell('$R --once echo ran; exit'),
  ]);
  expect(ended.map(({ stdout }) => stdout)).toEqual(Array(3).fill('ran\n'));
});

test("a subcommand's name means the subcommand whatever is on PATH, unless -- comes first", async () => {
  const dir = scratch({ restart: '#!/bin/sh\necho mine\n' });
  const options = { env: { PATH: `${dir}:${PATH}`, RUNAGAIN_MAX_RUNS: '1' } };
  const [bare, separated] = await Promise.all([
    shell('exec $R restart', options),
    shell('exec $R -- restart', options),
  ]);
  expect(bare).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('no supervisor runs') });
  expect(separated.stdout).toBe('mine\n');
});
