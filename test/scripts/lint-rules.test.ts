import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../scripts/root.js';

const SAMPLE = `import { expect, it } from 'vitest';
import { run, test } from '../support/product.js';
test('wrapped, and silent', async () => { await run('', 'true'); });
test('wrapped', async () => { expect((await run('', 'true')).code).toBe(0); });
it.each([1])('from a table, and silent', async () => { await run('', 'true'); });
it.each([1])('from a table', (one) => { for (const each of [one]) expect(each).toBe(1); });
`;

test('the linter fails a test that asserts nothing, wherever its `test` comes from', () => {
  const directory = mkdtempSync(join(tmpdir(), 'runagain-lint-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const sample = join(directory, 'sample.test.js');
  writeFileSync(sample, SAMPLE);
  const args = [join(ROOT, 'node_modules/.bin/oxlint'), '--config', '.oxlintrc.json', '--format', 'unix', sample];
  const { status, stdout } = spawnSync(process.execPath, args, { cwd: ROOT, encoding: 'utf8' });
  const lines = [...stdout.matchAll(/:(\d+):\d+: This test asserts nothing/g)].map(([, line]) => Number(line));
  expect([status, lines], stdout).toEqual([1, [3, 5]]);
});
