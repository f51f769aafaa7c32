// Compiles the launcher, the addon and the keeper for each CPU that this machine has a compiler for.
import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from './root.js';
import { symbolProblem } from './symbols.js';

const SOURCES = join(ROOT, 'src/native');
const CROSS_COMPILERS = { x64: 'x86_64-linux-gnu-gcc', arm64: 'aarch64-linux-gnu-gcc' };
const COMMON = ['-std=gnu11', '-O2', '-Wall', '-Wextra', '-Werror', `-ffile-prefix-map=${ROOT}=`];
// With no libc linked in, and none of one libc's private symbols, the addon takes whichever libc Node runs on.
const ANY_LIBC = ['-s', '-nostdlib', '-fno-stack-protector', '-U_FORTIFY_SOURCE'];
const SANITIZERS = [
  '-g',
  '-fsanitize=address,undefined',
  '-fno-sanitize-recover=all',
  join(ROOT, 'test/soak/sanitizer.c'),
];
const SHARED = [`-I${join(SOURCES, 'common')}`];

const sourcesIn = (folder) =>
  (existsSync(join(SOURCES, folder)) ? readdirSync(join(SOURCES, folder), { recursive: true }) : [])
    .filter((name) => name.endsWith('.c'))
    .map((name) => join(SOURCES, folder, name));

const ask = (compiler, question) => spawnSync(compiler, [question], { encoding: 'utf8' }).stdout?.trim();

/** Undefined if the compiler's C library is another. */
function glibcOf(compiler) {
  const input = '#include <features.h>\n__GLIBC__ __GLIBC_MINOR__';
  const { stdout } = spawnSync(compiler, ['-E', '-P', '-xc', '-'], { input, encoding: 'utf8' });
  return /^(\d+) (\d+)$/m.exec(stdout)?.slice(1).join('.');
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

async function compile(compiler, args) {
  await promisify(execFile)(compiler, [...COMMON, ...args]).catch((error) => fail(error.stderr));
}

async function buildFor(cpu, compiler, dist, library, sanitize) {
  const addon = `addon-${cpu}.node`;
  const preload = sanitize ? `${addon} ${ask(compiler, '-print-file-name=libasan.so')}` : addon;
  const canLinkStatically = ask(compiler, '-print-file-name=libc.a').includes('/');
  if (!canLinkStatically) console.error('No static libc: the launcher will run only where this libc is.');
  const program = [...(canLinkStatically ? ['-static'] : []), '-s', '-ffunction-sections', '-Wl,--gc-sections'];
  const shared = [...SHARED, ...sourcesIn('common')];
  const keeper = [...(sanitize ? SANITIZERS : program), ...shared, ...sourcesIn('keeper')];
  await Promise.all([
    sourcesIn('keeper').length > 0 && compile(compiler, [...keeper, '-o', join(library, `keeper-${cpu}`)]),
    compile(compiler, [
      ...program,
      `-DADDON="${addon}"`,
      `-DPRELOAD="${preload}"`,
      ...sourcesIn('launcher'),
      '-o',
      join(dist, `runagain-${cpu}`),
    ]),
    compile(compiler, [
      '-shared',
      '-fPIC',
      '-fvisibility=hidden',
      '-DNODE_ADDON',
      `-I${join(SOURCES, 'addon')}`,
      `-I${join(ROOT, 'node_modules/node-api-headers/include')}`,
      ...(sanitize ? SANITIZERS : ANY_LIBC),
      // libgcc's helpers for atomics need a symbol that only glibc has.
      ...(cpu === 'arm64' ? ['-mno-outline-atomics'] : []),
      ...shared,
      ...sourcesIn('addon'),
      '-o',
      join(library, addon),
    ]),
  ]);
  const problem = !sanitize && symbolProblem(join(library, addon));
  if (problem) fail(problem);
  return canLinkStatically ? glibcOf(compiler) : undefined;
}

/** Returns the versions of glibc that were linked in. */
export async function buildNative(dist, library, sanitize) {
  const builds = Object.entries(CROSS_COMPILERS).map(async ([cpu, crossCompiler]) => {
    const isHost = process.platform === 'linux' && cpu === process.arch;
    const compiler = isHost ? (process.env.CC ?? 'cc') : crossCompiler;
    if (sanitize && !isHost) return undefined;
    if (ask(compiler, '--version')) return buildFor(cpu, compiler, dist, library, sanitize);
    return console.error(`No ${compiler}: this build has no native parts for ${cpu}.`);
  });
  return [...new Set(await Promise.all(builds))].filter(Boolean);
}
