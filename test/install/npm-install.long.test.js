// Each way in which npm builds runagain from its source, on each Node. Everything goes to a scratch prefix.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { needs } from '../support/needs.js';
import { Process, run, scratch, test } from '../support/product.js';

const NODES = [
  { name: 'this Node', bin: dirname(process.execPath) },
  { name: 'Node 24', bin: join(tmpdir(), 'runagain-node24/bin') },
];

function copyOfSource() {
  const copy = scratch();
  cpSync(ROOT, copy, {
    recursive: true,
    filter: (path) => !/\/(node_modules|\.git|dist)$/.test(path) && path !== join(ROOT, 'release'),
  });
  return copy;
}

let gitUrl;

beforeAll(() => {
  const cwd = copyOfSource();
  const commit = 'git -c user.name=test -c user.email=test@example.com commit -qm test';
  execFileSync('sh', ['-ec', `git init -q; git add .; ${commit}`], { cwd });
  gitUrl = `git+file://${cwd}`;
}, 300_000);

describe.each(NODES)('with $name', ({ name, bin }) => {
  const PATH = `${bin}:${process.env.PATH}`;

  /** Returns the path of the command that npm installed. */
  async function install(context, what, { global, prefix = scratch({ 'package.json': '{}' }) }) {
    needs(context, `${name} (see .ci/run)`, `test -x '${bin}/npm'`);
    // As from a user's shell, which has none of the variables that `npm run` sets for its scripts.
    const variables = Object.entries(process.env).filter(([key]) => !key.startsWith('npm_'));
    const argv = [
      'npm',
      'install',
      ...(global ? ['-g', '--prefix', prefix] : []),
      '--prefer-offline',
      '--no-audit',
      what,
    ];
    const npm = await new Process(argv, { dir: prefix, env: { ...Object.fromEntries(variables), PATH } }).ended;
    expect(npm.code, npm.stderr.slice(-4000)).toBe(0);
    return join(prefix, global ? 'bin/runagain' : 'node_modules/.bin/runagain');
  }

  /** A pool needs every native part. */
  async function expectToWork(launcher) {
    const result = await run('--restart never', 'echo hi', { launcher, env: { PATH } });
    expect([result.lines, result.warnings]).toEqual([['hi'], []]);
    const pool = await run('--restart never --instances 2', 'echo hi', { launcher, env: { PATH } });
    expect([pool.lines, pool.warnings]).toEqual([['hi', 'hi'], []]);
  }

  test('npm install -g of a git URL builds it, and can be repeated', async (context) => {
    const prefix = scratch();
    await expectToWork(await install(context, gitUrl, { global: true, prefix }));
    await expectToWork(await install(context, gitUrl, { global: true, prefix }));
    expect(readdirSync(join(prefix, 'lib/node_modules/runagain/node_modules'))).toContain('commander');
  });

  test('npm install of a git URL builds it', async (context) => {
    await expectToWork(await install(context, gitUrl, { global: false }));
  });

  test('npm install -g of a fresh clone builds it', async (context) => {
    await expectToWork(await install(context, copyOfSource(), { global: true }));
  });
});
