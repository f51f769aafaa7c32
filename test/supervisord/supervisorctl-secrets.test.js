import { expect } from 'vitest';
import { test } from '../support/product.js';
import { holdPort, Pair } from '../support/supervisord-pair.js';

test('supervisorctl shows no password from a URL, or from a value that it cannot expand', async (context) => {
  const pair = new Pair(context);
  const { port, close } = await holdPort();
  await close();
  pair.configure();
  for (const action of ['status', 'shutdown']) {
    const { stdout } = await pair.ctl(`-s http://ann:hidden@127.0.0.1:${port} ${action}`);
    expect(stdout).toContain(`http://127.0.0.1:${port} refused connection`);
  }
  pair.configure('[supervisorctl]\nusername=ann\npassword=a%(hidden)s');
  const { code, stderr } = await pair.ctl('status');
  expect([code, stderr]).toEqual([2, expect.stringContaining('(password): the value cannot be expanded')]);
  expect(stderr).not.toContain('hidden');
});
