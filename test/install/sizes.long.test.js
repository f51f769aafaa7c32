// What the README says that each copy adds to an image. release.long.test.js checks the size of the download.
import { execFileSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { needs } from '../support/needs.js';
import { Container, PATH, test } from '../support/product.js';

const OFFICIAL_NODE = join(tmpdir(), 'runagain-official-node24/bin');

for (const { name, flags, mostBytes } of [
  { name: "a copy that uses the image's Node", flags: [], mostBytes: 9.5e6 },
  { name: 'a standalone copy', flags: ['--standalone'], mostBytes: 125e6 },
]) {
  test(`${name} is at most ${mostBytes / 1e6} MB`, async (context) => {
    needs(context, 'an official Node 24 (see .ci/run)', `test -x '${OFFICIAL_NODE}/node'`);
    const argv = [join(ROOT, `dist/runagain-${process.arch}`), 'install', 'copy', ...flags];
    const install = await new Container(argv, { env: { PATH: `${OFFICIAL_NODE}:${PATH}` } }).ended;
    expect(install.code, install.stderr).toBe(0);
    const [bytes] = execFileSync('du', ['-sb', install.path('copy')], { encoding: 'utf8' }).split('\t');
    expect(Number(bytes)).toBeLessThanOrEqual(mostBytes);
  });
}
