// Clients that ask again and again must not use up what other clients need.
import { expect } from 'vitest';
import { test } from '../support/product.js';
import { callOf, Pair, program } from '../support/supervisord-pair.js';

test('starts of a program that waits do not pile up, so it can still be stopped and started', async (context) => {
  const pair = new Pair(context);
  await pair.start(program('late', 'sleep 1000', 'startsecs=0', 'autostart=false', 'wait_for=%(here)s/go'));
  const start = callOf('supervisor.startProcess', '<param><value>late</value></param><param><value/></param>');
  expect((await pair.request(start)).text).toContain('<boolean>1</boolean>');
  for (let count = 0; count < 520; count++) expect((await pair.request(start)).text).toContain('ALREADY_STARTED');
  expect((await pair.ctl('stop late')).stdout).toBe('late: stopped\n');
  pair.write('go', '');
  expect((await pair.ctl('start late')).stdout).toBe('late: started\n');
});
