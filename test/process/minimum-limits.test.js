import { expect } from 'vitest';
import { needsRoot } from '../support/needs.js';
import { run, scratch, test } from '../support/product.js';

const SOFT_LIMITS = `#!/bin/sh\nawk '/^Max (processes|open files)/ { print $(NF - 2) }' /proc/self/limits`;
const UNPRIVILEGED = 'set -- setpriv --bounding-set -sys_resource "$@"';

const runWith = (keys, limits, setup = ':') =>
  run('--config s.conf', [], {
    dir: scratch({ 's.conf': `[supervisord]\n${keys}\n[program:a]\ncommand=./a\nautorestart=false`, a: SOFT_LIMITS }),
    setup: `${setup}; set -- prlimit ${limits} "$@"`,
  });

for (const [keys, expected] of [
  ['minfds=2000\nminprocs=3000', ['3000', '2000']],
  ['minfds=100\nminprocs=100', ['2500', '500']],
  ['', ['2500', '1024']],
]) {
  test(`with ${JSON.stringify(keys)}, a program's limits are ${expected.join(' and ')}`, async () => {
    const result = await runWith(keys, '--nofile=500:4000 --nproc=2500:4000');
    expect([result.lines, result.warnings]).toEqual([expected, []]);
  });
}

test('a minfds that cannot be had is refused', async (context) => {
  needsRoot(context);
  const result = await runWith('minfds=9000', '--nofile=500:4000 --nproc=2500', UNPRIVILEGED);
  expect([result.code, result.lines]).toEqual([125, []]);
  expect(result.message).toMatch(/minfds is 9000.*above 4000.*--ulimit nofile=9000/);
});
