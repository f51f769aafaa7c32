import { expect } from 'vitest';
import { run, test } from '../support/product.js';

test('escapes and newlines in a path stay text in the text log', async () => {
  const path = '/proc/a\nrunagain: forged\u001b[2J\u009b\u202e';
  const result = await run(['--log-format', 'text', '--max-runs', '1', '--state-dir', path], ['true']);
  expect(result.stderr).toContain(String.raw`/proc/a\nrunagain: forged\u001b[2J\u009b\u202e`);
  expect(result.stderr).toMatch(/^(runagain: (?!forged)[ -~]*\n)+$/);
});
