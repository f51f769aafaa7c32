import { execFileSync } from 'node:child_process';
import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { ALLOWED } from '../../scripts/symbols.js';
import { needs } from '../support/needs.js';
import { Process, scratch } from '../support/product.js';

const MUSL = `/lib/ld-musl-${process.arch === 'x64' ? 'x86_64' : 'aarch64'}.so.1`;

/** Each is `name`, `name@VERSION` or `name@@VERSION`. */
const exportsOf = (library) =>
  execFileSync('nm', ['--dynamic', '--defined-only', '--just-symbols', library], { encoding: 'utf8' }).split('\n');

test('musl exports every symbol that the addon may use', (context) => {
  needs(context, 'musl', `test -x ${MUSL}`);
  const exported = new Set(exportsOf(MUSL));
  expect([...ALLOWED].filter((name) => !exported.has(name))).toEqual([]);
});

test('so did glibc 2.28', (context) => {
  needs(context, 'glibc 2.34 or later, which is one library', 'nm -D "$(cc -print-file-name=libc.so.6)" | grep 2.34');
  const libc = execFileSync('cc', ['-print-file-name=libc.so.6'], { encoding: 'utf8' }).trim();
  const old = exportsOf(libc).filter((symbol) => Number(/@GLIBC_2\.(\d+)/.exec(symbol)?.[1]) <= 28);
  const exported = new Set(old.map((symbol) => symbol.split('@')[0]));
  expect([...ALLOWED].filter((name) => !exported.has(name))).toEqual([]);
});

test('the build fails on any other, and says what to do', async () => {
  const dir = scratch();
  for (const path of ['scripts', 'src', 'package.json', 'LICENSE'])
    cpSync(join(ROOT, path), join(dir, path), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(dir, 'node_modules'));
  const source = 'long __isoc23_strtol(void); long parse(void) { return __isoc23_strtol(); }';
  writeFileSync(join(dir, 'src/native/addon/newer.c'), source);
  const build = await new Process([process.execPath, 'scripts/build.js'], { dir }).ended;
  expect(build.code).toBe(1);
  expect(build.stderr).toMatch(/addon-\w+\.node needs __isoc23_strtol, .*add it to ALLOWED/s);
});
