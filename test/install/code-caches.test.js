// A cache that is missing or refused breaks nothing, and only slows every start. So nothing else would notice.
import { readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { Process, RUNAGAIN, shell, test } from '../support/product.js';

const LIBRARY = join(dirname(RUNAGAIN), 'runagain-lib');
const BUNDLES = readdirSync(LIBRARY).filter((name) => name.endsWith('.js'));
const sizeOf = (path) => statSync(path).size;

test('install leaves a code cache that Node accepts for each bundle, and nothing of its rehearsal', async () => {
  const script = `for (const file of process.argv.slice(1)) {
    const cachedData = fs.readFileSync(file + '.cache');
    console.log(new vm.Script(fs.readFileSync(file, 'utf8'), { cachedData }).cachedDataRejected);
  }`;
  const { lines } = await new Process([process.execPath, '-e', script, ...BUNDLES], { dir: LIBRARY }).ended;
  expect(lines).toEqual(BUNDLES.map(() => 'false'));
  expect(readdirSync(LIBRARY)).not.toContain('rehearsal');
  expect(readdirSync(dirname(RUNAGAIN))).toEqual(['runagain', 'runagain-lib']);
});

test("main's holds only what a start needs, or all of it where the new copy cannot be run", async () => {
  const result = await shell(
    'mkdir noexec && mount -t tmpfs -o noexec tmpfs noexec && $R install noexec && cp noexec/*/main.js.cache whole',
  );
  expect([result.code, result.stderr]).toEqual([0, '']);
  expect(sizeOf(join(LIBRARY, 'main.js.cache'))).toBeLessThan(sizeOf(result.path('whole')) * 0.75);
});
