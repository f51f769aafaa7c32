// A container that is frozen, as by `docker pause`, must not take the time for a stall of its readers or volumes.
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { startLogging } from '../support/log-files.js';
import { start, test } from '../support/product.js';

const BYTES = 40_000_000;
const FLOOD = `yes 123456789 | head -c ${BYTES}`;

/** The reader is in the container too, and slow enough to keep the queue full. */
const slowCopy = (fifo) =>
  `perl -e 'open F, "<${fifo}"; while (sysread F, $_, 65536) { syswrite STDOUT, $_; select undef, undef, undef, 0.002 }' >copy &`;

async function freezeThrice(container) {
  const size = () => statSync(container.path('copy'), { throwIfNoEntry: false })?.size ?? 0;
  for (const part of [0.1, 0.2, 0.3]) {
    await container.until(() => size() > part * BYTES);
    await container.signal('SIGSTOP');
    await sleep(1300);
    await container.signal('SIGCONT');
  }
  await container.until(() => size() >= BYTES || container.warnings.length > 0);
  return size();
}

test('no line is dropped from a log file', async () => {
  const setup = `mkfifo fifo; exec 5<>fifo; ${slowCopy('fifo')}`;
  const container = startLogging({ a: [`${FLOOD}; exec sleep 1000`, { stdout_logfile: 'fifo' }] }, { setup });
  expect([await freezeThrice(container), container.warnings]).toEqual([BYTES, []]);
});

test("none of a hook's output is dropped", async () => {
  const options = ['--log-level', 'silent', '--before-run', FLOOD];
  const container = start(options, 'exec sleep 1000', { setup: `mkfifo fifo; ${slowCopy('fifo')} exec 2>fifo` });
  expect(await freezeThrice(container)).toBe(BYTES);
});
