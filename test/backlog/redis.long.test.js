import { expect, test } from 'vitest';
import { startServer, watch } from '../support/backlog.js';

test('a server that does not answer cannot be read until it does', async (context) => {
  const { server, url } = await startServer(context);
  const { readings, warnings, reads } = watch(url);
  await reads(0);
  server.child.kill('SIGSTOP');
  await reads(null);
  server.child.kill('SIGCONT');
  await reads(0);
  expect([readings, warnings]).toEqual([[0, null, 0], [expect.stringContaining('no answer in 3s')]]);
});
