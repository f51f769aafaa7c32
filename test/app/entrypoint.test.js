// ENTRYPOINT ["docker-entrypoint.sh", "runagain", "--"], as docs/guides/images.md gives it.
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { Container, PATH, RUNAGAIN, scratch, test } from '../support/product.js';

function boot(entrypoint) {
  const dir = scratch({ 'docker-entrypoint.sh': '#!/bin/sh\necho setting up\nexport SET=yes\nexec "$@"\n' });
  const env = { PATH: `${dir}:${PATH}:${dirname(RUNAGAIN)}`, RUNAGAIN_MAX_RUNS: '2' };
  return new Container([...entrypoint, 'sh', '-c', 'echo $PPID $SET'], { dir, env }).ended;
}

test("the image's entrypoint before runagain runs once, and leaves runagain as PID 1", async () => {
  const { lines } = await boot(['docker-entrypoint.sh', 'runagain', '--']);
  expect(lines).toEqual(['setting up', '1 yes', '1 yes']);
});

test('after the --, it runs before every run', async () => {
  const { lines } = await boot(['runagain', '--', 'docker-entrypoint.sh']);
  expect(lines).toEqual(['setting up', '1 yes', 'setting up', '1 yes']);
});
