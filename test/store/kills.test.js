import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { RUNAGAIN, shell, test } from '../support/product.js';

test("between one run's exit and the next one's start, the supervisor touches no file of the state directory", async (context) => {
  needs(context, 'strace');
  const supervise = `${RUNAGAIN} --state-dir state --max-runs 30 --min-uptime 0 echo hello`;
  const result = await shell(`strace -y -o trace ${supervise}`);
  const gaps = result
    .read('trace')
    .split(/^wait4\(/m)
    .slice(1, -1)
    .map((calls) => calls.split(/^(?:vfork|clone)\(/m));
  expect(gaps).toHaveLength(29);
  expect(gaps.filter(([gap]) => gap.includes('/state'))).toEqual([]);
  expect(gaps.every(([, afterStart]) => afterStart.includes('/state'))).toBe(true);
});
