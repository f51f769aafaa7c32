// The other CPU and the other libc, as far as an x86-64 glibc machine can try them.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readdirSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { which } from '../kubernetes/support/roots.js';
import { needs } from '../support/needs.js';
import { Container, IDLE, Process, run, scratch, test } from '../support/product.js';

const DIST = join(ROOT, 'dist');
const ARM64_ROOT = process.env.ARM64_ROOT ?? join(tmpdir(), 'runagain-arm64-root');

// Stands where the launcher looks for Node. It is static, so the launcher's LD_ variables reach only the guest.
const QEMU_NODE = `
#include <stdio.h>
#include <unistd.h>
extern char **environ;
int main(int argc, char **argv) {
  char *words[64] = {QEMU, "-L", ROOT}, **next = words + 3, *none[] = {NULL};
  for (char **variable = environ; *variable; variable++) *next++ = "-E", *next++ = *variable;
  *next++ = ROOT "/usr/bin/node";
  for (int i = 1; i < argc; i++) *next++ = argv[i];
  execve(QEMU, words, none);
  perror(QEMU);
  return 125;
}`;

function needsArm64(context) {
  needs(context, 'qemu-aarch64');
  needs(context, 'an arm64 build (gcc-aarch64-linux-gnu)', `test -x '${DIST}/runagain-arm64'`);
  needs(context, 'an arm64 Node (.ci/arm64-root.sh)', `test -x '${ARM64_ROOT}/usr/bin/node'`);
}

/** Starts the arm64 launcher, Node and addon under qemu-user, as PID 1. The command that they run is this machine's. */
function emulate(context, args, options) {
  needsArm64(context);
  const home = scratch();
  const library = join(home, 'runagain-lib');
  cpSync(DIST, home, { recursive: true });
  const defines = [`-DQEMU="${which('qemu-aarch64')}"`, `-DROOT="${ARM64_ROOT}"`];
  execFileSync('cc', ['-static', ...defines, '-xc', '-', '-o', join(library, 'node')], { input: QEMU_NODE });
  return new Container(['qemu-aarch64', join(home, 'runagain-arm64'), ...args], options);
}

test('arm64: it restarts, keeps the output in order, and ends at the cap with the message', async (context) => {
  const options = ['--max-retries', '1', '--backoff', '10ms', '--termination-log', 'message'];
  const script = 'echo $PPID $RUNAGAIN_RUN; case $RUNAGAIN_RUN in 1|2) exit 0;; 3) kill -KILL $$;; esac; exit 7';
  const result = await emulate(context, [...options, '--', 'sh', '-c', script]).ended;
  expect([result.lines, result.warnings], result.stderr).toEqual([['1 1', '1 2', '1 3', '1 4'], []]);
  expect(result.runs.map(({ exitCode }) => exitCode)).toEqual([0, 0, 137, 7]);
  expect(result.code).toBe(7);
  expect(result.message).toMatch(/^RetriesExhausted: .*Last output:\n.*1 4/s);
});

test('arm64: it reaps an orphan, forwards a signal and stops', async (context) => {
  const orphan = 'pid=$(sleep 0.1 >/dev/null & echo $!); while [ -e /proc/$pid ]; do sleep 0.05; done';
  const script = `${orphan}; trap 'echo hup' HUP; trap 'exit 3' TERM; ${IDLE}`;
  const consumer = emulate(context, ['--', 'sh', '-c', script]);
  await consumer.printed('ready');
  await consumer.signal('SIGHUP');
  await consumer.printed('hup');
  const result = await consumer.stop();
  expect([result.code, result.reason, result.warnings]).toEqual([3, 'Stopped', []]);
});

test("--standalone refuses Debian's Node, which cannot start without files in /usr/share", async (context) => {
  const result = await emulate(context, ['install', 'copy', '--standalone']).ended;
  expect([result.code, readdirSync(result.path('copy'))]).toEqual([125, []]);
  expect(result.stderr).toMatch(/cannot start without \/usr\/share\/nodejs\/.*Use an official build of Node/);
});

/** musl's loader names each symbol that it cannot find. Only those that Node itself provides may be among them. */
function expectResolvedBy([loader, ...args], cpu) {
  // The addon names no libc: it takes its host program's, for which --preload stands here.
  const addon = join(DIST, `runagain-lib/addon-${cpu}.node`);
  const { stderr } = spawnSync(loader, [...args, '--preload', 'libc.so', '--list', addon]);
  const complaints = String(stderr).trim().split('\n');
  expect(complaints.filter((line) => !/: (napi|uv)_\w+: symbol not found$/.test(line))).toEqual([]);
  expect(complaints.join()).toContain('napi_create_function');
}

test('x86-64: musl has every libc symbol that the addon uses', (context) => {
  const loader = '/lib/ld-musl-x86_64.so.1';
  needs(context, 'musl', `test -x ${loader}`);
  expectResolvedBy([loader], 'x64');
});

test('arm64: musl has every libc symbol that the addon uses', (context) => {
  needsArm64(context);
  expectResolvedBy(['qemu-aarch64', join(ARM64_ROOT, 'usr/lib/aarch64-linux-musl/libc.so')], 'arm64');
});

test('a host with no cross-compiler builds for itself, and says what is missing', async () => {
  const tools = scratch();
  for (const name of ['cc', 'as', 'ld']) symlinkSync(which(name), join(tools, name));
  const argv = [process.execPath, join(ROOT, 'scripts/build.js'), '--out', 'dist'];
  const build = await new Process(argv, { env: { PATH: tools } }).ended;
  expect(build.code, build.stderr).toBe(0);
  expect(build.stderr).toMatch(/^No \w+-linux-gnu-gcc: this build has no native parts for \w+\.\n$/);
  expect(readdirSync(build.path('dist')).toSorted()).toEqual(['runagain-lib', `runagain-${process.arch}`].toSorted());

  const result = await run('--max-runs 2', 'echo $PPID', { launcher: build.path(`dist/runagain-${process.arch}`) });
  expect([result.lines, result.code, result.warnings]).toEqual([['1', '1'], 0, []]);
});
