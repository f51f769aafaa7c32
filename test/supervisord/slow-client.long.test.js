import { once } from 'node:events';
import { connect } from 'node:net';
import { expect } from 'vitest';
import { test } from '../support/product.js';
import { callOf, Pair, program } from '../support/supervisord-pair.js';

test('a client that never ends its request is dropped, and one that waits for a slow stop is not', async (context) => {
  const pair = new Pair(context, {
    files: { slow: '#!/bin/sh\ntrap "" TERM; echo >deaf; until [ -e go ]; do sleep 0.05; done' },
  });
  await pair.start(program('slow', '%(here)s/slow', 'startsecs=0', 'stopwaitsecs=900'));
  await pair.until(() => pair.read('deaf'));
  const stop = pair.request(callOf('supervisor.stopProcess', '<param><value>slow</value></param>'));
  await pair.reach('slow STOPPING');
  const stalled = connect(pair.path('sock')).resume();
  stalled.write('POST /RPC2 HTTP/1.1\r\n');
  await once(stalled, 'close');
  pair.write('go', '');
  expect((await stop).text).toContain('<boolean>1</boolean>');
});
