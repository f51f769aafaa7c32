import {
  chownSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { keptRuns, logFiles, logs, NAMED } from '../support/named-state.js';
import { needsRoot } from '../support/needs.js';
import { awaitFile, cli, IDLE, run, scratch, shell, start, test } from '../support/product.js';
import { sequence } from '../support/reader.js';

const DEFAULT_NAME = 'runagain-0';
const statusIn = async (dir) => JSON.parse((await cli('status --json --state-dir state', { dir })).stdout);
const sizeOfLogs = (dir) =>
  logFiles(join(dir, 'state')).reduce((sum, name) => sum + statSync(join(dir, 'state', name)).size, 0);
const events = ({ warnings }) => warnings.map(({ event }) => event);

test('the default directory is private, and starts empty', async () => {
  const { dir } = await run('--max-runs 3', 'echo $RUNAGAIN_RUN');
  expect((await run('--max-runs 1', 'echo $RUNAGAIN_RUN', { dir })).lines).toEqual(['1']);
  const home = join(dir, DEFAULT_NAME);
  const modes = ['', ...readdirSync(home)].map((name) => [name, statSync(join(home, name)).mode & 0o777]);
  expect(Object.fromEntries(modes)).toEqual({
    '': 0o700,
    'runagain.1.log': 0o600,
    'runagain.json': 0o600,
    'runagain.lock': 0o600,
  });
});

test('a named directory carries run numbers, history and logs on, and the failure count starts afresh', async () => {
  const script = 'echo $RUNAGAIN_RUN:$RUNAGAIN_FAILURES; exit 1';
  const { dir } = await run(`${NAMED} --max-retries 1`, script);
  const second = await run(`${NAMED} --max-retries 1`, script, { dir });
  expect([second.lines, second.warnings]).toEqual([['3:0', '4:1'], []]);
  expect((await statusIn(dir)).recentRuns.map((each) => each.run)).toEqual([1, 2, 3, 4]);
  expect((await logs(dir, '--run 1')).stdout).toBe('1:0\n');
});

test('the next supervisor says once that the last one vanished, and keeps that run as a failure', async () => {
  const first = start(NAMED, IDLE);
  await first.printed('ready');
  await first.status();
  const { dir } = await first.stop('SIGKILL');
  expect(await statusIn(dir)).toMatchObject({ state: 'finished', live: false, reason: 'Running' });
  const [second, third] = [
    await run(`${NAMED} --max-runs 1`, ['true'], { dir }),
    await run(`${NAMED} --max-runs 1`, ['true'], { dir }),
  ];
  expect([events(second), events(third), third.runs[0].run]).toEqual([['supervisor.vanished'], [], 3]);
  expect((await logs(dir, '--failed')).stdout).toBe('ready\n');
});

test('the first and last failure of a streak, and the last two runs, keep their last lines within the size', async () => {
  const script = 'seq 100000; echo end of $RUNAGAIN_RUN; [ $RUNAGAIN_RUN -lt 2 ] || [ $RUNAGAIN_RUN -gt 6 ]';
  const { dir } = await run(`${NAMED} --max-runs 9 --keep-runs 1 --log-max-size 64Ki`, script);
  expect(keptRuns(dir)).toEqual([2, 6, 8, 9]);
  expect(sizeOfLogs(dir)).toBeLessThanOrEqual(64 * 1024);
  for (const number of keptRuns(dir)) {
    const { stdout } = await logs(dir, `--run ${number}`);
    expect([stdout.length > 2000, `${sequence(100_000)}end of ${number}\n`.endsWith(stdout)]).toEqual([true, true]);
  }
});

test('a run that prints without end stays within the size, keeps its latest output, and says so', async () => {
  const worker = start(`${NAMED} --log-max-size 100Ki`, ['seq', '1000000000'], { setup: 'exec >/dev/null' });
  await worker.until(async () => (await logs(worker.dir)).stderr.includes('dropped'));
  expect(sizeOfLogs(worker.dir)).toBeLessThanOrEqual(100 * 1024);
  await worker.stop();
  const { lines, stderr } = await logs(worker.dir);
  const numbers = lines.slice(1, -1).map(Number);
  expect(numbers.length).toBeGreaterThan(3000);
  expect(numbers.every((number, index) => number === numbers[0] + index)).toBe(true);
  expect(stderr).toMatch(/\d+ bytes of run 1's output were dropped/);
});

test("it deletes no file of the user's, and writes through no link", async () => {
  const dir = scratch({ precious: 'precious' });
  mkdirSync(join(dir, 'state'));
  for (const name of ['notes.log', 'runagain.2.log']) writeFileSync(join(dir, 'state', name), 'mine');
  for (const name of ['runagain.3.log', 'runagain.tmp']) symlinkSync('../precious', join(dir, 'state', name));
  const result = await run(`${NAMED} --max-runs 9 --keep-runs 1`, 'echo output', { dir });
  expect(
    ['precious', 'state/notes.log', 'state/runagain.2.log', 'state/runagain.3.log'].map((name) => result.read(name)),
  ).toEqual(['precious', 'mine', 'mine', 'precious']);
  expect([result.code, result.lines.length]).toEqual([0, 9]);
});

for (const kind of ['a link', "another user's"]) {
  test(`a default directory that is ${kind} is not used`, async (context) => {
    const [dir, target] = [scratch(), scratch()];
    if (kind === 'a link') symlinkSync(target, join(dir, DEFAULT_NAME));
    else {
      needsRoot(context);
      mkdirSync(join(dir, DEFAULT_NAME));
      chownSync(join(dir, DEFAULT_NAME), 4321, 4321);
    }
    const result = await run('--max-runs 1', 'echo hi', { dir, setup: 'mount -t tmpfs -o ro none /dev/shm' });
    expect([readdirSync(join(dir, DEFAULT_NAME)), result.lines, events(result)]).toEqual([
      [],
      ['hi'],
      ['state.failed'],
    ]);
  });
}

test('on a read-only root it moves to /dev/shm, where it clears away what dead containers left', async () => {
  const shm = scratch();
  const options = { env: { TMPDIR: '/mnt' }, setup: `mount -t tmpfs -o ro none /mnt; mount --bind ${shm} /dev/shm` };
  const [one, other] = [start('', `echo one; ${IDLE}`, options), start('', `echo other; ${IDLE}`, options)];
  await Promise.all([one.printed('ready'), other.printed('ready')]);
  expect([(await one.exec('logs')).lines[0], (await other.exec('logs')).lines[0], one.warnings]).toEqual([
    'one',
    'other',
    [],
  ]);
  await Promise.all([one.stop('SIGKILL'), other.stop('SIGKILL')]);
  await run('--max-runs 1', ['true'], options);
  expect(readdirSync(shm)).toHaveLength(1);
});

for (const [fault, setup] of [
  ['a disk that fills up', 'mount -t tmpfs -o size=64k none state'],
  ['a disk that is full already', 'mount -t tmpfs -o size=4k none state; head -c 4096 /dev/zero >state/filler'],
  ['a read-only directory', 'mount -t tmpfs -o ro none state'],
  ['a path that cannot be made', 'rmdir state; ln -s /proc/nowhere/state state'],
  ['a limit on file size', 'ulimit -f 64'],
]) {
  test(`${fault} costs one warning, and no output, restart or exit code`, async () => {
    const result = await run(`${NAMED} --max-runs 4`, 'seq 100000; exit $((RUNAGAIN_RUN / 4 * 9))', {
      setup: `mkdir state; ${setup}`,
    });
    expect([result.stdout === sequence(100_000).repeat(4), result.code, events(result)]).toEqual([
      true,
      9,
      ['state.failed'],
    ]);
  });
}

test('a directory deleted under us costs one warning, and is made again', async () => {
  const worker = start(`${NAMED} --max-runs 3`, `echo ready $RUNAGAIN_RUN; ${awaitFile('go')}`);
  await worker.printed('ready');
  await worker.status();
  rmSync(worker.path('state'), { recursive: true });
  worker.write('go');
  expect([(await worker.ended).code, events(worker), (await logs(worker.dir)).stdout]).toEqual([
    0,
    ['state.failed'],
    'ready 3\n',
  ]);
});

for (const content of ['', '{"version":1,"stat', '\0\0\0', 'null', '{"version":1,"status":{"run":"x"}}']) {
  test(`the corrupt state ${JSON.stringify(content)} costs one warning`, async () => {
    const first = await run(`${NAMED} --max-runs 2`, ['true']);
    first.write('state/runagain.json', content);
    expect(await cli('status --state-dir state', { dir: first.dir })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^runagain: .* is corrupt.*\n$/),
    });
    const second = await run(`${NAMED} --max-runs 1`, 'echo $RUNAGAIN_RUN', { dir: first.dir });
    expect([second.code, second.lines, events(second)]).toEqual([0, ['3'], ['state.corrupt']]);
  });
}

test('a newer format is left untouched, with a clear message', async () => {
  const dir = scratch({ 'runagain.json': '{"version":2}' });
  const result = await run(`--state-dir ${dir} --max-runs 1`, 'echo ran');
  expect([result.lines, readdirSync(dir), readFileSync(join(dir, 'runagain.json'), 'utf8')]).toEqual([
    ['ran'],
    ['runagain.json'],
    '{"version":2}',
  ]);
  expect(result.warnings.map(({ msg }) => msg)).toEqual([expect.stringMatching(/version 2, newer .*Upgrade/)]);
  expect((await cli(`status --state-dir ${dir}`)).stderr).toMatch(/version 2, newer/);
});

test('a second supervisor is refused a named directory, and does without the default one', async () => {
  const [named, plain] = [start(NAMED, IDLE), start('', IDLE)];
  await Promise.all([named.printed('ready'), plain.printed('ready')]);
  const refused = await run(NAMED, 'echo ran', { dir: named.dir });
  expect([refused.code, refused.stdout, refused.log[0].msg]).toEqual([125, '', expect.stringContaining('in use')]);
  expect((await run('--max-runs 1', 'echo ran', { dir: plain.dir })).lines).toEqual(['ran']);
  expect((await plain.exec('logs')).stdout).toBe('ready\n');
});

// Never regenerate this fixture: it stands for what users have stored.
test('a directory of format version 1 opens whole', async () => {
  const dir = scratch();
  cpSync(new URL('../fixtures/state-v1', import.meta.url), join(dir, 'state'), { recursive: true });
  const outcomes = (await statusIn(dir)).recentRuns.map(({ outcome, exitCode }) => `${outcome} ${exitCode}`);
  expect(outcomes).toEqual(['clean 0', 'failed 3', 'clean 0', 'clean 0']);
  expect((await logs(dir, '--failed')).stdout).toBe('the clue\n');
  for (const number of [3, 4]) {
    const { stdout, stderr } = await logs(dir, `--run ${number}`);
    expect(sequence(2000).slice(Number(/\d+/.exec(stderr)[0]))).toBe(stdout);
  }
  const held = start(`${NAMED} --hold success`, ['sh', 'job.sh'], { dir });
  await held.logged('held');
  expect([(await held.stop()).code, held.runs, held.warnings]).toEqual([0, [], []]);
  expect((await run(`${NAMED} --max-runs 1`, 'echo $RUNAGAIN_RUN', { dir })).lines).toEqual(['5']);
});

test('a flood into a real pipe arrives whole, and its end is in the log and the message', async () => {
  const numbers = 'seq 4000000 >numbers';
  const flood = `$R ${NAMED} --restart never --log-max-size 1Mi --termination-log message sh -c 'cat numbers; exit 1'`;
  const { dir, lines, message } = await shell(`${numbers}; ${flood} | cmp - numbers && echo same`);
  const { stdout, stderr } = await logs(dir);
  expect([lines, message.endsWith('3999999\n4000000\n')]).toEqual([['same'], true]);
  expect(stdout === sequence(4_000_000).slice(Number(/\d+/.exec(stderr)[0]))).toBe(true);
});

test('a disk that fills up during such a flood costs none of it', async () => {
  const setup = 'mkdir state; mount -t tmpfs -o size=300k none state; seq 1000000 >numbers';
  const result = await shell(`${setup}; $R ${NAMED} --restart never cat numbers | cmp - numbers && echo same`);
  expect([result.lines, events(result)]).toEqual([['same'], ['state.failed']]);
});
