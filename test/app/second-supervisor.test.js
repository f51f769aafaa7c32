import { expect } from 'vitest';
import { Container, IDLE, RUNAGAIN, scratch, test } from '../support/product.js';

async function startWith(env, args, files) {
  const supervisor = new Container([RUNAGAIN, ...args], { env, dir: scratch({ idle: IDLE, ...files }) });
  await supervisor.printed('ready');
  await supervisor.until(() => supervisor.message.startsWith('Running'));
  return supervisor;
}

test("a guess from an exec is answered at once, whatever the container's variables say", async () => {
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
  expect(await guess('stauts')).toMatchObject({
    code: 127,
    stderr: expect.stringContaining('Did you mean runagain status?'),
  });
  expect(await guess('shutdown-all')).toMatchObject({ code: 127, stderr: expect.stringContaining('not found') });
  expect([pool.message, pool.read('hooks')]).toEqual([expect.stringMatching(/^Running/), '\n\n']);
});

test("a bare runagain from an exec does not start the container's programs again", async () => {
  const files = { 'runagain.yaml': 'terminationLog: message\nprograms: {one: {command: sh idle}}' };
  const pool = await startWith({ RUNAGAIN_CONFIG: 'runagain.yaml' }, [], files);
  expect(await pool.exec()).toMatchObject({ code: 125, stdout: '', stderr: expect.stringContaining('--help') });
  expect((await pool.exec('--max-runs', '1', 'true')).code).toBe(0);
  expect(pool.message).toMatch(/^Running/);
});

test('a second supervisor writes a termination message only if it is given another file', async () => {
  const worker = await startWith({ RUNAGAIN_TERMINATION_LOG: 'message' }, ['sh', 'idle']);
  for (const path of ['message', worker.path('message'), 'other']) {
    await (await worker.enter([RUNAGAIN, '--max-runs', '1', 'true'], { RUNAGAIN_TERMINATION_LOG: path })).ended;
  }
  expect([worker.message, worker.read('other')]).toEqual([
    expect.stringMatching(/^Running/),
    expect.stringMatching(/^Completed/),
  ]);
});
