import { cpSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { PACKAGE } from '../../scripts/version.js';
import { cli, IDLE, Process, RUNAGAIN, run, scratch, start, test } from '../support/product.js';
import { sequence } from '../support/reader.js';

test('install into a place that cannot be written says so in one line', async () => {
  expect(await cli('install /proc/nowhere')).toMatchObject({
    code: 125,
    stderr: expect.stringMatching(/^runagain: cannot install into .*\n$/),
  });
});

test('install --help fits 80 columns, and has an example', async () => {
  const { code, lines } = await cli('install --help');
  expect([code, lines.filter((line) => line.length > 80)]).toEqual([0, []]);
  expect(lines).toContain('  runagain install /opt/runagain --standalone');
});

function withoutAddon() {
  const copy = scratch();
  cpSync(dirname(RUNAGAIN), copy, { recursive: true, filter: (path) => !path.endsWith('.node') });
  return { launcher: join(copy, 'runagain') };
}

test('without the addon, execa runs the command, with one warning', async () => {
  const result = await run(
    '--max-retries 1 --backoff 0 --state-dir state',
    'seq 100000; sleep 1000 & exit $((RUNAGAIN_RUN - 1))',
    withoutAddon(),
  );
  expect([result.code, result.stdout === sequence(100_000).repeat(3)]).toEqual([2, true]);
  expect(result.warnings.map(({ msg }) => msg)).toEqual([
    expect.stringMatching(/addon is not available.*orphans are not reaped/),
  ]);
  expect(result.message).toMatch(/^RetriesExhausted[^]*100000\n$/);
  expect((await cli('logs --state-dir state', { dir: result.dir })).stdout === sequence(100_000)).toBe(true);
});

test('without the addon, signals are forwarded, a stop drains, and a missing command is named', async () => {
  const worker = start('', `trap 'echo hup' HUP; trap 'exit 0' TERM; ${IDLE}`, withoutAddon());
  await worker.printed('ready');
  await worker.signal('SIGHUP');
  await worker.printed('hup');
  expect([(await worker.stop()).code, worker.reason]).toEqual([0, 'Stopped']);
  expect(await run('', ['missing'], withoutAddon())).toMatchObject({ code: 127, reason: 'StartError' });
});

test('the npm command of a package that was never built says so', async () => {
  const home = scratch();
  cpSync(join(ROOT, 'bin'), join(home, 'bin'), { recursive: true });
  expect(await new Process([join(home, 'bin/runagain'), 'true']).ended).toMatchObject({
    code: 125,
    stderr: expect.stringMatching(/^runagain: .*\/dist has not been built\. Run npm run build.*\n$/),
  });
});

// scripts/prepare.js needs every dependency to be bundled, and Yarn 1 crashes on the short way to say so, `true`.
test('package.json lists each dependency in bundleDependencies', () => {
  expect(PACKAGE.bundleDependencies.toSorted()).toEqual(Object.keys(PACKAGE.dependencies).toSorted());
});
