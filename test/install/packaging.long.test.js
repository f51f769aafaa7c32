import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { HEAD } from '../support/daemon.js';
import { IDLE, PATH, Process, run, scratch, shell, start, test } from '../support/product.js';

const npm = (cwd, ...args) =>
  execFileSync('npm', [...args, '--prefer-offline', '--no-audit', '--silent'], { cwd, encoding: 'utf8' });
let packed;

beforeAll(() => {
  // Packed from a copy, since packing builds, and other tests are using dist.
  const [source, prefix] = [scratch(), scratch()];
  cpSync(ROOT, source, { recursive: true, filter: (path) => !/\/(node_modules|\.git|dist)$/.test(path) });
  symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
  const tarball = join(source, npm(source, 'pack').trim().split('\n').at(-1));
  rmSync(join(source, 'node_modules'));
  npm(prefix, 'install', '--global', '--prefix', prefix, '--ignore-scripts', tarball);
  packed = { source, launcher: join(prefix, 'bin/runagain'), home: join(prefix, 'lib/node_modules/runagain') };
}, 300_000);

test('the packed package installs with no script, and its command is a full init', async () => {
  const { scripts } = JSON.parse(readFileSync(join(packed.home, 'package.json')));
  expect(Object.keys(scripts).filter((name) => name.includes('install'))).toEqual([]);
  const worker = start('--backoff 0', `[ $RUNAGAIN_RUN = 1 ] && kill -37 $$; trap 'exit 0' TERM; ${IDLE}`, packed);
  await worker.printed('ready');
  expect([(await worker.stop()).code, worker.runs[0].exitCode, worker.warnings]).toEqual([0, 165, []]);
});

test("the npm command passes on the exact environment, and Node acts on none of the command's options", async () => {
  const variables = ['a.b=1', 'NODE_OPTIONS=--require=/missing.js', `PATH=${PATH}`];
  const result = await shell(
    `exec env -i ${variables.join(' ')} ${packed.launcher} --restart never sh -c 'xargs -0n1 </proc/$$/environ' --env-file=missing`,
  );
  expect([result.lines, result.warnings]).toEqual([[...variables, 'RUNAGAIN_RUN=1', 'RUNAGAIN_FAILURES=0'], []]);
});

test('where the npm command cannot do that, it says so', async () => {
  const result = await run('--restart never', ['true'], { ...packed, env: { BIG: 'x'.repeat(120_000) } });
  expect([result.code, result.warnings.map(({ event }) => event)]).toEqual([0, ['environment.altered']]);
});

test('install writes a launcher that any user can run, with the Node that ran it, and can write over itself', async () => {
  const dir = scratch();
  const installed = await shell(`umask 077; ${packed.launcher} install "a b/c" && "a b/c/runagain" install "a b/c"`, {
    dir,
  });
  expect([installed.code, readdirSync(join(dir, 'a b/c'))]).toEqual([0, ['runagain', 'runagain-lib']]);
  expect(readlinkSync(join(dir, 'a b/c/runagain-lib/node'))).toBe(process.execPath);
  const modes = ['a b', 'a b/c/runagain', 'a b/c/runagain-lib', 'a b/c/runagain-lib/main.js'].map(
    (path) => statSync(join(dir, path)).mode & 0o777,
  );
  expect(modes).toEqual([0o755, 0o755, 0o755, 0o644]);
  const result = await run('--restart never', ['/bin/echo', 'hi'], {
    launcher: join(dir, 'a b/c/runagain'),
    env: { PATH: '/usr/bin' },
  });
  expect([result.lines, result.warnings]).toEqual([['hi'], []]);
});

test('the package has every bundle, and its command can make the links for supervisord', async () => {
  const bundlesIn = (home) => readdirSync(join(home, 'dist/runagain-lib')).toSorted();
  expect(bundlesIn(packed.home)).toEqual(bundlesIn(packed.source));
  const script = `${packed.launcher} install --as-supervisord bin >&2; PATH=$PWD/bin:$PATH
    supervisord && supervisorctl pid | cmp - supervisord.pid && ps -o comm= -p $(cat supervisord.pid) && readlink bin/supervisord`;
  const result = await shell(script, { dir: scratch({ 'supervisord.conf': HEAD }) });
  expect(result.lines, result.stderr).toEqual(['supervisord', join(packed.home, `dist/runagain-${process.arch}`)]);
});

test('a package with no native parts at all still runs, and installs a script', async () => {
  const home = scratch();
  mkdirSync(join(home, 'dist'));
  cpSync(join(packed.home, 'bin'), join(home, 'bin'), { recursive: true });
  cpSync(join(packed.home, 'dist/runagain-lib'), join(home, 'dist/runagain-lib'), {
    recursive: true,
    filter: (path) => !path.endsWith('.node'),
  });
  await new Process([join(home, 'bin/runagain'), 'install', join(home, 'out')]).ended;
  for (const launcher of ['bin/runagain', 'out/runagain']) {
    const result = await run('--restart never', 'echo $NODE_OPTIONS', {
      launcher: join(home, launcher),
      env: { NODE_OPTIONS: '--bad' },
    });
    expect([result.lines, result.warnings.map(({ event }) => event)]).toEqual([['--bad'], ['addon.missing']]);
  }
});
