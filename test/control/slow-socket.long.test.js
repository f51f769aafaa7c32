import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { IDLE, Process, start, test } from '../support/product.js';
import { sequence } from '../support/reader.js';

test('after a stop, a reader on a socket that takes 15 kB a second still gets everything', async () => {
  const slowly = 'until [ -e hurry ]; do dd bs=1500 count=1 status=none; sleep 0.1; done; cat';
  const reader = new Process(['sh', '-c', slowly], { stdio: 'pipe' });
  // Writing from the trap makes sure that the socket is full, with more waiting, when runagain wants to leave.
  const script = `trap 'seq 45000; exit 0' TERM; ${IDLE}`;
  const worker = start('', script, { stdio: ['ignore', reader.child.stdin, 'pipe'] });
  reader.child.stdin.destroy();
  await reader.printed('ready');
  await worker.signal('SIGTERM');
  await worker.until(() => worker.message.startsWith('Stopped'));
  await sleep(7000); // longer than runagain waits for a reader that takes nothing
  reader.write('hurry');
  expect((await reader.ended).stdout === `ready\n${sequence(45_000)}`).toBe(true);
});
