import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { RUNAGAIN, shell, test } from '../support/product.js';

test("between one run's exit and the next one's start, the supervisor touches no file of the state directory", async (context) => {
  needs(context, 'strace');
  // The default directory, since the calls on a named one are made by another thread.
  const supervise = `TMPDIR=$PWD/state ${RUNAGAIN} --max-runs 30 --min-uptime 0 echo hello`;
  const result = await shell(`mkdir state; strace -y -o trace env ${supervise}`);
  const gaps = result
    .read('trace')
    .split(/^wait4\(/m)
    .slice(1, -1)
    .map((calls) => calls.split(/^(?:vfork|clone)\(/m));
  expect(gaps).toHaveLength(29);
  expect(gaps.filter(([gap]) => gap.includes('/state'))).toEqual([]);
  expect(gaps.every(([, afterStart]) => afterStart.includes('/state'))).toBe(true);
});
