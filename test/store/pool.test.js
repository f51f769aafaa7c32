import { cpSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { logFiles, logs, NAMED } from '../support/named-state.js';
import { awaitFile, IDLE, Process, RUNAGAIN, run, scratch, start, test } from '../support/product.js';
import { sequence } from '../support/reader.js';

const stored = (worker) => JSON.parse(worker.read('state/runagain.json') || '{}');
const events = ({ warnings }) => warnings.map(({ event }) => event);
/** Shell: sets $n to the number of this run among those of its instance. */
const COUNT = 'i=$RUNAGAIN_INSTANCE; echo >>count$i; n=$(wc -l <count$i)';

function copyOf(fixture) {
  const dir = scratch();
  cpSync(new URL(`../fixtures/${fixture}`, import.meta.url), join(dir, 'state'), { recursive: true });
  return dir;
}

test('logs takes a target, and without one finds the latest failure of any instance', async () => {
  const script = `${COUNT}; echo $i.$n; case $i.$n in 0.1) exit 1;; 1.1) ${awaitFile('go')}; exit 1;; ?.2) exit;; esac; ${IDLE}`;
  const pool = start(`${NAMED} --instances 3`, script);
  await pool.printed('0.3');
  pool.write('go');
  await pool.until(() => pool.lines.filter((line) => line === 'ready').length === 3);
  const { dir } = pool;
  const asked = ['0', 'main:1 --previous', '--failed', 'main --failed', '0 --failed', '2', ''];
  const answers = await Promise.all(asked.map(async (args) => (await logs(dir, args)).lines[0]));
  expect(answers).toEqual(['0.3', '1.2', '1.1', '1.1', '0.1', '2.1', '1.3']);
  expect((await logs(dir, '1 --list')).stdout).toMatch(
    /^RUN +INSTANCE .*\n\d +main:1 .*failed +1\n\d +main:1 .*clean +0\n\d +main:1 .*running\n$/,
  );
  for (const [args, complaint] of [
    ['mail', /no instance "mail".*programs are: main/],
    ['2 --failed', /no run has failed/],
    ['2 --previous', /no previous run of main:2/],
  ]) {
    expect(await logs(dir, args)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(complaint) });
  }
});

test('logs --follow follows every instance across runs, with prefixes and whole lines', async () => {
  const script = `${COUNT}; printf "begin $n\\nhalf of "; ${awaitFile('go')}; printf "a line\\nend $n"`;
  const pool = start(`${NAMED} --instances 3 --max-runs 3`, script);
  await pool.until(() => pool.lines.length === 3);
  const follow = (...args) => new Process([RUNAGAIN, 'logs', '-f', '--state-dir', 'state', ...args], { dir: pool.dir });
  const [all, one] = [follow(), follow('1')];
  await Promise.all([all.until(() => all.lines.length === 3), one.printed('begin 1')]);
  pool.write('go');
  await Promise.all([all.ended, one.ended]);
  const linesOf = (i) =>
    [1, 2, 3].flatMap((n) => [`begin ${n}`, 'half of a line', `end ${n}`]).map((line) => `main:${i} | ${line}`);
  const byInstance = all.lines.toSorted((a, b) => a[5] - b[5]);
  expect([byInstance, one.lines]).toEqual([[0, 1, 2].flatMap(linesOf), linesOf(1)]);
});

test('within the bounds, each instance keeps the last lines of its latest runs and failures', async () => {
  const script = `${COUNT}; seq 20000; echo end $i.$n; [ $n -lt 2 ] || [ $n -gt 4 ]`;
  const { dir } = await run(`${NAMED} --instances 4 --max-runs 7 --keep-runs 1 --log-max-size 256Ki`, script);
  const files = logFiles(join(dir, 'state'));
  expect(files.reduce((sum, name) => sum + statSync(join(dir, 'state', name)).size, 0)).toBeLessThanOrEqual(256 * 1024);
  const kept = await Promise.all(files.map((name) => logs(dir, `--run ${name.split('.')[1]}`)));
  expect(kept.map(({ lines }) => lines.slice(-2).join(' ')).toSorted((a, b) => a.localeCompare(b))).toEqual(
    [0, 1, 2, 3].flatMap((i) => [2, 4, 6, 7].map((n) => `20000 end ${i}.${n}`)),
  );
});

test('every run that was going when the supervisor was killed is kept as vanished, with its instance', async () => {
  const pool = start(`${NAMED} --instances 3`, `echo I am $RUNAGAIN_INSTANCE; ${IDLE}`);
  await pool.until(() => pool.lines.length === 6 && pool.has('state/runagain.json'));
  const { dir } = await pool.stop('SIGKILL');
  const next = await run(`${NAMED} --instances 3 --max-runs 3 --keep-runs 1`, ['true'], { dir });
  const vanished = stored(next).kept.filter(({ cause }) => cause === 'vanished');
  expect([events(next), vanished.map(({ instance }) => instance)]).toEqual([['supervisor.vanished'], [0, 1, 2]]);
  expect((await logs(dir, '1 --failed')).stdout).toBe('I am 1\nready\n');
});

test('with --overlap, both runs of an instance are kept as vanished', async () => {
  const pool = start(`${NAMED} --overlap --restart-on HUP`, `trap '' TERM; ${IDLE}`);
  await pool.printed('ready');
  await pool.signal('SIGHUP');
  await pool.until(() => stored(pool).pool?.running.length === 2);
  const { dir } = await pool.stop('SIGKILL');
  const next = await run(`${NAMED} --instances 1 --max-runs 1`, ['true'], { dir });
  expect(stored(next).kept.map(({ cause }) => cause)).toEqual(['vanished', 'vanished', undefined]);
});

test('a named directory remembers a pause, until it is resumed', async () => {
  const dir = scratch();
  const life = async (action) => {
    const pool = start(`${NAMED} --instances 2`, `trap 'exit 0' TERM; ${IDLE}`, { dir });
    await pool.printed('ready');
    const paused = (await pool.status()).instances.map(({ detail }) => detail === 'paused');
    await pool.exec(action, '1');
    await pool.stop('SIGKILL');
    return paused;
  };
  expect([await life('pause'), await life('resume'), await life('resume')]).toEqual([
    [false, false],
    [false, true],
    [false, false],
  ]);
});

test('a pool opens a directory of format version 1 whole', async () => {
  const dir = copyOf('state-v1');
  const pool = await run(`${NAMED} --instances 2 --max-runs 1`, 'echo $RUNAGAIN_RUN', { dir });
  expect([pool.lines.toSorted((a, b) => a - b), pool.warnings]).toEqual([['5', '6'], []]);
  expect(
    stored(pool)
      .status.recentRuns.slice(0, 4)
      .map(({ exitCode }) => exitCode),
  ).toEqual([0, 3, 0, 0]);
  expect([(await logs(dir, '--failed')).stdout, (await logs(dir, '--list')).lines.length]).toEqual(['the clue\n', 7]);
});

test('with --overlap, logs --follow ends the last line of a run that is over before it goes on to the next', async () => {
  const { dir } = await run(`${NAMED} --overlap --max-runs 2`, 'printf "run $RUNAGAIN_RUN\\nbye"');
  expect((await logs(dir, '--run 1 --follow')).lines).toEqual(
    ['run 1', 'bye', 'run 2', 'bye'].map((line) => `main:0 | ${line}`),
  );
});

// Never regenerate these fixtures: they stand for what users have stored.
test('a directory of format version 1.1 opens whole', async () => {
  const dir = copyOf('state-v1.1/killed');
  expect((await logs(dir, '--failed')).stdout).toBe('the clue\n');
  const { stdout, stderr } = await logs(dir, '0');
  expect(`${sequence(2000)}instance 0\n`.slice(Number(/\d+/.exec(stderr)[0]))).toBe(stdout);

  const pool = start(`${NAMED} --instances 3`, `echo $RUNAGAIN_RUN:$RUNAGAIN_INSTANCE; ${IDLE}`, { dir });
  await pool.until(() => pool.lines.length === 4);
  const { instances, recentRuns } = await pool.status();
  expect(instances.map((each) => each.run ?? each.detail)).toEqual([5, 6, 'paused']);
  expect(recentRuns.map((each) => `${each.run} of ${each.instance}: ${each.cause ?? each.exitCode}`)).toEqual([
    '2 of 1: 3',
    '3 of 2: pause',
    '1 of 0: vanished',
    '4 of 1: vanished',
  ]);
  expect([events(pool), (await logs(dir, '--run 2')).stdout]).toEqual([['supervisor.vanished'], 'the clue\n']);
});

test('a success held in format version 1.1 is remembered', async () => {
  const options = `${NAMED} --instances 2 --restart on-failure --hold success --hold-key monday`;
  const pool = start(options, ['sh', 'job.sh'], { dir: copyOf('state-v1.1/held') });
  await pool.logged('held');
  expect([(await pool.stop()).code, pool.runs, pool.warnings]).toEqual([0, [], []]);
});

test('a pause of a whole program in format version 1.1 holds at any size, until it is resumed', async () => {
  const dir = copyOf('state-v1.1/paused');
  const programs = { web: { command: ['sh', '-c', IDLE] }, mail: { command: ['sh', '-c', IDLE], instances: 3 } };
  writeFileSync(join(dir, 'c.json'), JSON.stringify({ readyAfter: 0, programs }));
  const life = async (runs) => {
    const pool = start(`${NAMED} --config c.json`, [], { dir });
    await pool.until(() => pool.lines.length === runs);
    return [pool, (await pool.status()).instances.filter(({ detail }) => detail === 'paused').length];
  };
  const [first, paused] = await life(1);
  expect([paused, first.warnings, (await logs(dir, '--run 2')).stdout]).toEqual([3, [], 'mail 0\n']);
  expect(stored(await first.stop()).version).toBe(1.2);
  const [second, stillPaused] = await life(1);
  expect([stillPaused, (await second.exec('resume', 'mail')).code]).toEqual([3, 0]);
  expect([stored(await second.stop()).version, (await life(4))[1]]).toEqual([1.1, 0]);
});

test('a directory of format version 1.2 opens whole', async () => {
  const pool = start(`${NAMED} --instances 3`, IDLE, { dir: copyOf('state-v1.2') });
  await pool.until(async () => (await pool.exec('status')).stdout.match(/^main:\d +paused/gm)?.length === 3);
  expect([pool.lines, pool.warnings, (await logs(pool.dir, '--run 2')).stdout]).toEqual([[], [], 'instance 1\n']);
});
