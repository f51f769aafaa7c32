// A container whose seccomp profile or process limit keeps threads from starting.
import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { needs, needsRoot } from '../support/needs.js';
import { Container, RUNAGAIN, scratch, test } from '../support/product.js';

function denying(context, calls, args) {
  needs(context, 'a glibc that uses clone3', 'getconf GNU_LIBC_VERSION | grep -E " 2\\.(3[4-9]|[4-9][0-9])"');
  const deny = join(scratch(), 'deny');
  execFileSync('cc', [join(ROOT, 'test/fixtures/deny.c'), '-o', deny]);
  return new Container([deny, calls, RUNAGAIN, ...args]).ended;
}

test("it works where clone3 is answered with EPERM, and leaves the command's privileges alone", async (context) => {
  const own = ['grep', '-E', '^(NoNewPrivs|Seccomp_filters)', '/proc/self/status'];
  const [noNewPrivileges, filters] = execFileSync(own[0], own.slice(1), { encoding: 'utf8' }).match(/\d+/g).map(Number);
  const result = await denying(context, 'clone3', ['--max-runs', '2', '--before-run', 'true', '--', ...own]);
  const each = [`NoNewPrivs:\t${noNewPrivileges}`, `Seccomp_filters:\t${filters + 1}`];
  expect([result.code, result.lines, result.warnings], result.stderr).toEqual([0, [...each, ...each], []]);
});

test('where there is no way to start a thread, it names the profile', async (context) => {
  const result = await denying(context, 'clone3,prctl', ['echo', 'ran']);
  expect([result.code, result.stdout]).toEqual([125, '']);
  expect(result.stderr).toMatch(/^runagain: cannot start a thread: .* seccomp profile must allow clone3.*\n$/);
});

/** The limit counts all of a user's processes, so each container gets a user of its own. */
function withProcessLimit(context, limit) {
  needsRoot(context);
  const user = randomInt(100_000, 2 ** 30);
  const become = ['setpriv', `--reuid=${user}`, `--regid=${user}`, '--clear-groups', 'prlimit', `--nproc=${limit}`];
  return new Container([...become, RUNAGAIN, '--max-runs', '2', '--', 'echo', 'ran']).ended;
}

for (const limit of [1, 2, 3, 4, 5]) {
  test(`a process limit of ${limit} is refused, with the number needed`, async (context) => {
    const result = await withProcessLimit(context, limit);
    expect([result.code, result.stdout]).toEqual([125, '']);
    expect(result.stderr).toMatch(new RegExp(`^runagain: .*\\(ulimit -u\\) is ${limit}\\. .*needs at least 7:.*\n$`));
  });
}

test('that number is enough', async (context) => {
  const result = await withProcessLimit(context, 7);
  expect([result.code, result.lines, result.warnings], result.stderr).toEqual([0, ['ran', 'ran'], []]);
});
