// Keepers that are stopped, killed or signalled.
import { expect } from 'vitest';
import { needsRoot } from '../support/needs.js';
import { awaitFile, childrenOf, IDLE, run, scratch, start, test } from '../support/product.js';
import { countOf, withWorkers } from '../support/workers.js';

// Says each SIGTERM that it gets, and ends once the file `finish` exists.
const COUNTER = `#!/bin/sh
trap 'echo "TERM $1"' TERM; : >"$1.up"; echo ready; ${awaitFile('finish')}`;
const termsOf = ({ lines }) => lines.filter((line) => line.startsWith('TERM')).toSorted();

async function ready(count, options, command, rest) {
  const pool = start(options, command, rest);
  await pool.until(() => countOf(pool.stdout, 'ready') >= count);
  return pool;
}

async function signalKeepers(pool, signal) {
  const keepers = childrenOf(await pool.pid());
  for (const keeper of keepers) process.kill(keeper, signal);
  if (signal === 'SIGKILL') await pool.logged('keeper.killed');
}

const startFile = (text, files, options = '') =>
  start(`--config s.conf ${options}`, [], { dir: scratch({ 's.conf': text, ...files }) });

test('a stopped keeper holds up no deadline', async () => {
  const pool = await ready(2, '--instances 2 --stop-timeout 100ms', `trap '' TERM; echo ready; exec sleep 1000`);
  await signalKeepers(pool, 'SIGSTOP');
  expect([(await pool.stop()).code, pool.runs.length]).toEqual([137, 2]);
});

test('runs that stop their keeper are seen out, also with a command larger than a socket holds', async () => {
  const words = Array.from({ length: 5 }, () => 'x'.repeat(100_000));
  const result = await run('--instances 2 --max-runs 10 --min-uptime 0', ['sh', '-c', 'kill -STOP $PPID', ...words]);
  expect([result.code, result.runs.length, result.warnings]).toEqual([0, 20, []]);
});

for (const [when, script] of [
  ['as it starts', 'kill -9 $PPID; sleep .02; exit 7'],
  ['and exits at once', 'kill -9 $PPID; exit 7'],
  ['as it exits', '[ $PPID = 1 ] || { kill -9 $PPID & } 2>/dev/null; exit 7'],
]) {
  test(`a run that kills its keeper ${when} runs once, and its code is kept`, async () => {
    const options = '--instances 4 --max-retries 14 --backoff 0 --hold failure --keep-leftovers';
    const pool = start(options, `trap 'echo $RUNAGAIN_RUN' EXIT; ${script}`);
    await pool.logged('held', 4);
    await pool.stop();
    expect(pool.runs.map(({ exitCode }) => exitCode)).toEqual(Array(60).fill(7));
    expect([pool.lines.length, new Set(pool.lines).size]).toEqual([60, 60]);
  });
}

test("with every keeper killed, a run's end touches nothing of the runs that go on", async () => {
  const script = `i=$RUNAGAIN_INSTANCE; (./counter group$i &); (setsid ./counter session$i &)
    ${awaitFile('end$i')}`;
  const pool = await ready(6, '--instances 3 --restart never', script, withWorkers({ counter: COUNTER }));
  await signalKeepers(pool, 'SIGKILL');
  pool.write('end1');
  await pool.printed('TERM');
  expect([(await pool.status()).instances.length, termsOf(pool)]).toEqual([3, ['TERM group1']]);
  for (const name of ['end0', 'end2']) pool.write(name);
  await pool.until(() => termsOf(pool).length >= 6);
  pool.write('finish');
  expect([(await pool.ended).code, termsOf(pool)]).toEqual([
    0,
    ['group', 'session'].flatMap((kind) => [0, 1, 2].map((number) => `TERM ${kind}${number}`)),
  ]);
});

for (const [what, script] of [
  ['each run', 'exec ./counter $RUNAGAIN_INSTANCE'],
  ['each worker behind a shell', './counter $RUNAGAIN_INSTANCE; :'],
]) {
  test(`with every keeper killed, a stop signals ${what} once`, async () => {
    const pool = await ready(4, '--instances 4', script, withWorkers({ counter: COUNTER }));
    await signalKeepers(pool, 'SIGKILL');
    await pool.signal('SIGTERM');
    await pool.until(() => termsOf(pool).length >= 4);
    await pool.status();
    pool.write('finish');
    expect([(await pool.ended).reason, termsOf(pool)]).toEqual(['Stopped', ['TERM 0', 'TERM 1', 'TERM 2', 'TERM 3']]);
  });
}

test('kill $PPID from a program of a supervisord file is a stop, and no run starts after it', async () => {
  const text = `[program:worker]\ncommand=./counter w\n[program:quit]\ncommand=./quit\nautorestart=true\nstartsecs=0`;
  const quit = `#!/bin/sh\n${awaitFile('w.up')}; echo quit; kill $PPID`;
  const pool = startFile(text, { counter: COUNTER, quit }, '--min-uptime 0');
  await pool.printed('TERM w');
  pool.write('finish');
  expect([(await pool.ended).reason, countOf(pool.stdout, 'quit'), termsOf(pool)]).toEqual(['Stopped', 1, ['TERM w']]);
});

test('a signal for the supervisor and all its keepers counts once', async () => {
  const pool = startFile('[program:w]\ncommand=./counter w\nnumprocs=3\nprocess_name=w%(process_num)d', {
    counter: COUNTER,
  });
  await pool.until(() => countOf(pool.stdout, 'ready') === 3);
  await signalKeepers(pool, 'SIGTERM');
  await pool.signal('SIGTERM');
  await pool.until(() => termsOf(pool).length >= 3);
  await pool.status();
  pool.write('finish');
  expect(termsOf(await pool.ended)).toHaveLength(3);
});

test('a run that may not signal the supervisor cannot do so through its parent', async (context) => {
  needsRoot(context);
  const job = `#!/bin/sh\nkill $PPID 2>/dev/null; echo "kill gave $?"; ${IDLE}`;
  const pool = startFile('[program:a]\ncommand=./job\nuser=nobody', { job });
  await pool.printed('ready');
  expect([pool.lines[0], (await pool.status()).state]).toEqual(['kill gave 1', 'running']);
});

test('in any other pool, kill $PPID does nothing', async () => {
  const result = await run('--instances 2 --max-runs 3', 'kill $PPID');
  expect([result.reason, result.runs.length]).toEqual(['Completed', 6]);
});

test('the stdin of a program of a supervisord file is a pipe that stays open, whatever becomes of its keeper', async () => {
  const job = `#!/bin/sh\ntest -p /dev/stdin && echo ready; cat; echo 'end of input'`;
  const pool = startFile('[program:a]\ncommand=./job\nstopasgroup=true', { job });
  await pool.printed('ready');
  await signalKeepers(pool, 'SIGKILL');
  expect([(await pool.status()).instances[0].run, (await pool.stop()).lines]).toEqual([1, ['ready']]);
});

for (const [what, options, command] of [
  ['an overlap', '--overlap --ready-after 0', 'restart'],
  ['a scale-down', '', 'scale 1'],
]) {
  test(`with --keep-leftovers, what a run leaves goes on printing after ${what}`, async () => {
    const leftover = `#!/bin/sh\n${awaitFile('speak')}; echo "first $1"; ${awaitFile('again')}; echo "second $1"`;
    const script = `[ $RUNAGAIN_RUN -gt 2 ] || { ./leftover $RUNAGAIN_RUN & }; trap 'exit 0' TERM; ${IDLE}`;
    const pool = await ready(2, `--instances 2 --keep-leftovers ${options}`, script, withWorkers({ leftover }));
    expect((await pool.exec(...command.split(' '))).code).toBe(0);
    pool.write('speak');
    await pool.until(() => countOf(pool.stdout, 'first') === 2);
    pool.write('again');
    await pool.until(() => countOf(pool.stdout, 'second') === 2);
    expect(pool.events('keeper.killed')).toEqual([]);
  });
}
