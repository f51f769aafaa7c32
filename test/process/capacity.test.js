// What a pool takes of the machine.
import { expect } from 'vitest';
import { needs, needsRoot } from '../support/needs.js';
import { IDLE, readOrEmpty, run, start, test } from '../support/product.js';
import { countOf } from '../support/workers.js';

test('too few descriptors are refused with the number needed, and that number is enough', async () => {
  const options = '--instances 40 --restart never --after-run true';
  const refused = await run(options, 'echo ran', { setup: 'ulimit -n 100' });
  const [, needed] = /40 instances need (\d+) open files, and the limit is 100/.exec(refused.message);
  const script = `: >up$RUNAGAIN_INSTANCE; until [ -e up39 ]; do sleep 0.1; done; echo ran`;
  const enough = await run(options, script, { setup: `ulimit -n ${needed}` });
  expect([refused.code, refused.stdout, enough.code, enough.lines.length, enough.warnings]).toEqual([
    125,
    '',
    0,
    40,
    [],
  ]);
});

test('too few processes are refused with the number needed', async (context) => {
  needsRoot(context);
  const result = await run('--instances 40', 'echo ran', {
    setup: 'set -- prlimit --nproc=50 setpriv --reuid 54321 --regid 54321 --clear-groups "$@"',
  });
  expect([result.code, result.stdout, result.message]).toEqual([
    125,
    '',
    expect.stringMatching(/40 instances need \d+ processes/),
  ]);
});

test('the number of processes that is asked for is enough to look a name up', async (context) => {
  needsRoot(context);
  const runWith = (limit) =>
    run('--restart never --backlog list:jobs --backlog-url redis://localhost:1', ['sleep', '1'], {
      setup: `set -- prlimit --nproc=${limit} setpriv --reuid 54322 --regid 54322 --clear-groups "$@"`,
    });
  const [, needed] = /1 instance needs (\d+) processes/.exec((await runWith(8)).message);
  const enough = await runWith(needed);
  expect([enough.code, enough.warnings[0].msg]).toEqual([0, expect.stringContaining('ECONNREFUSED')]);
});

test('a named state directory needs one more thread, and is counted', async (context) => {
  needsRoot(context);
  const runWith = (flags, limit) =>
    run(`--instances 2 --restart never${flags}`, ['sleep', '0.3'], {
      setup: `set -- prlimit --nproc=${limit} setpriv --reuid 54323 --regid 54323 --clear-groups "$@"`,
    });
  const neededWith = async (flags) => Number(/need (\d+) processes/.exec((await runWith(flags, 9)).message)[1]);
  const [plain, named] = [await neededWith(''), await neededWith(' --state-dir state')];
  const enough = await runWith(' --state-dir state', named);
  expect([named - plain, enough.code, enough.warnings]).toEqual([1, 0, []]);
});

test('however few descriptors there are, a pool that does not fit is refused', async () => {
  const limits = [22, 23, 24, 25, 26, 27, 28, 29, 30];
  const results = await Promise.all(
    limits.map((limit) => run('--instances 4', 'echo ran', { setup: `ulimit -n ${limit}` })),
  );
  // At the lowest, Node itself cannot start. Which those are depends on its version.
  const ours = results.slice(results.findIndex(({ code }) => code === 125));
  expect(ours.map(({ code, stderr }) => [code, stderr])).toEqual(
    ours.map(() => [125, expect.stringContaining('ulimit -n')]),
  );
  expect([results.map(({ stdout }) => stdout).join(''), ours.length > 3]).toEqual(['', true]);
});

test('the reads of a stop with health checks under way grow with the pool, and not with its square', async (context) => {
  needs(context, 'I/O accounting', 'grep syscr /proc/self/io');
  const readsForEach = async (count) => {
    // A short interval would have each run sampled often, and those reads grow with the time until the signal.
    const options = ['--health-cmd', 'echo checking; exec sleep 1000', '--health-interval', '3s'];
    const pool = start(['--instances', String(count), ...options], `trap 'echo asked' TERM; ${IDLE}`);
    await pool.until(() => countOf(pool.stdout, 'ready') === count && countOf(pool.stderr, 'checking') === count);
    const pid = await pool.pid();
    const reads = () => Number(/syscr: (\d+)/.exec(readOrEmpty(`/proc/${pid}/task/${pid}/io`))[1]);
    const before = reads();
    await pool.signal('SIGTERM');
    await pool.until(() => countOf(pool.stdout, 'asked') === count);
    return (reads() - before) / count;
  };
  const [small, large] = await Promise.all([8, 48].map(readsForEach));
  expect(large).toBeLessThan(2 * small);
});
