// What status says of a state or a cause must be true of the instances that it shows, and true now.
import { rmSync } from 'node:fs';
import { expect } from 'vitest';
import { startWorkers, WORKER } from '../../support/control.js';
import { Container, RUNAGAIN, scratch, test } from '../../support/product.js';

const readiness = async (pod, ...targets) => (await pod.exec('status', '--check', 'ready', ...targets)).stdout;

test("a target's state and backlog are its own, and not those of the programs beside it", async () => {
  const file = `programs:
  web: {command: sh worker, backlogCmd: echo 7}
  dead: {command: "false", maxRetries: 0, essential: false, instances: 2}
  kept: {command: "false", maxRetries: 0, hold: failure}
  done: {command: "true", restart: never}`;
  const pod = new Container([RUNAGAIN, '--config', 'file'], { dir: scratch({ file, worker: WORKER }) });
  await pod.logged('run.ended', 4);
  await pod.until(async () => (await pod.status()).backlog === 7);
  const headline = async (target) => (await pod.exec('status', target)).lines[0].replace(/^State: +/, '');
  expect(await Promise.all(['web', 'dead', 'dead:1', 'kept', 'done'].map(headline))).toEqual([
    expect.stringMatching(/^running: run 1, for /),
    'waiting: 2 instances (2 failed)',
    'failed, after run 3',
    'held, after run 4',
    'finished, after run 5',
  ]);
  const { state, backlog } = JSON.parse((await pod.exec('status', '--json', 'dead')).stdout);
  expect([state, backlog]).toEqual(['waiting', undefined]);
});

test('a run that was resumed while it drains is not said to be new', async () => {
  const pod = await startWorkers(1, '--instances 1');
  pod.write('busy');
  await pod.exec('stop', '--no-wait', 'main');
  await pod.exec('start', '--no-wait', 'main');
  expect(await readiness(pod)).toBe('not ready: main:0 is still draining after a pause\n');
});

test('the code that is blamed is that of a failure, and an error is shown only while it counts', async () => {
  const file = `readyAfter: 1h
programs:
  mail: {command: sh worker, backoff: 1h, backoffMax: 1h}
  mended: {command: sh worker, backoff: 1h, backoffMax: 1h, resetAfter: 500ms}
  revived: {command: sh worker, maxRetries: 0, hold: failure}`;
  const dir = scratch({ file, worker: WORKER.replace('no such', 'Error: no such'), broken: '' });
  const pod = new Container([RUNAGAIN, '--config', 'file'], { dir });
  await pod.logged('run.ended', 3);
  const blamed = async () => /^(\S.*?) +Error: no such class$/m.exec((await pod.exec('status')).stdout)?.[1];
  expect(await blamed()).toBe('mail:0, mended:0, revived:0');
  rmSync(pod.path('broken'));
  await pod.exec('start', '--no-wait', 'all');
  await pod.until(async () => pod.lines.length === 3 && (await blamed()) === 'mail:0');

  await pod.exec('stop', 'mail');
  await pod.exec('start', '--no-wait', 'mail');
  await pod.until(() => pod.lines.filter((line) => line.startsWith('up')).length === 4);
  expect(await readiness(pod, 'mail')).toMatch(
    /^not ready: mail:0 has yet to prove itself after 1 failure in a row, with \d+s left\n$/,
  );
});
