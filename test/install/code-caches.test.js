// A cache that is missing or refused breaks nothing, and only slows every start. So nothing else would notice.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { IDLE, Process, RUNAGAIN, shell, start, test } from '../support/product.js';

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

test('a bundle is mapped, and its cache takes no memory once it has been read', async () => {
  const container = start('', IDLE);
  await container.printed('ready');
  const mappings = readFileSync(`/proc/${await container.pid()}/smaps`, 'utf8');
  expect(mappings).toContain('/main.js\n');
  expect(/\/main\.js\.cache\n.*?^Rss: +(\d+)/ms.exec(mappings)[1]).toBe('0');
});

test('a running copy outlives an install over itself, and can still compile what its cache lacked', async () => {
  const container = start('', IDLE, { setup: '$R install copy >/dev/null', launcher: 'copy/runagain' });
  await container.printed('ready');
  const installed = await container.exec('install', 'copy');
  expect([installed.code, installed.stderr]).toEqual([0, '']);
  expect(readFileSync(`/proc/${await container.pid()}/maps`, 'utf8')).toContain('/main.js (deleted)');
  expect((await container.exec('pause')).code).toBe(0);
  expect(await container.status()).toMatchObject({ instances: [{ detail: 'paused' }] });
  expect((await container.stop()).code).toBe(0);
});
