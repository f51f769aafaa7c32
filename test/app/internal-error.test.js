// A copy of the product with a faulty library stands in for a bug of our own.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { IDLE, RUNAGAIN, scratch, start, test } from '../support/product.js';

async function startWithFaultyLibrary(body, options) {
  const copy = scratch();
  cpSync(dirname(RUNAGAIN), copy, { recursive: true, filter: (path) => !path.endsWith('.cache') });
  const library = join(copy, 'runagain-lib/prom-client.js');
  const original = `${readFileSync(library, 'utf8')}(module, require)`;
  writeFileSync(library, `(function (module, require) { ${body}; ${original} })`);
  return start(`--listen 9090 ${options}`, `trap 'echo drained; exit 0' TERM; ${IDLE}`, {
    launcher: join(copy, 'runagain'),
    unshare: ['--net'],
  });
}

test('an error thrown while a run goes on lets that run drain, and leaves a message', async () => {
  const body = `require('node:fs').watch('.', (_, name) => { if (name === 'now') throw new Error('stray'); });`;
  const worker = await startWithFaultyLibrary(body, '--health-cmd true --health-interval 1h');
  await worker.printed('ready');
  worker.write('now');
  expect([(await worker.ended).code, worker.lines, worker.reason]).toEqual([
    125,
    ['ready', 'drained'],
    'InternalError',
  ]);
  expect(worker.message).toMatch(/^InternalError: .*stray/);
});

test('an effect that throws does not leave the supervisor waiting for its answer', async () => {
  const body = `const { write } = Buffer.prototype;
    Buffer.prototype.write = function (text, ...rest) {
      if (text.includes('RUNAGAIN_OUTCOME')) throw new Error('broken');
      return write.call(this, text, ...rest);
    }`;
  const worker = await startWithFaultyLibrary(body, '--restart-on HUP --after-run true');
  await worker.printed('ready');
  expect([(await worker.stop('SIGHUP')).code, worker.reason]).toEqual([125, 'InternalError']);
});

test('an error before the first run leaves a message too', async () => {
  const worker = await (await startWithFaultyLibrary(`throw new Error('early');`, '--after-run true')).ended;
  expect([worker.code, worker.stdout, worker.message]).toEqual([
    125,
    '',
    expect.stringMatching(/^InternalError: .*early/),
  ]);
});
