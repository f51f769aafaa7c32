import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { needsRoot } from '../../support/needs.js';
import { awaitFile, childrenOf, IDLE, readOrEmpty, run, scratch, shell, start, test } from '../../support/product.js';
import { countOf, withWorkers } from '../../support/workers.js';

const AS_NOBODY = 'setpriv --reuid 65534 --regid 65534 --clear-groups';

async function ready(count, options, command, rest) {
  const pool = start(`--instances ${count} ${options}`, command, rest);
  await pool.until(() => countOf(pool.stdout, 'ready') >= count);
  return pool;
}

test('each instance knows its number, has no stdin, and counts its own runs', async () => {
  const script = 'echo $RUNAGAIN_PROGRAM $RUNAGAIN_INSTANCE $0 $(cat); echo $RUNAGAIN_RUN >>runs';
  const result = await run('--instances 3 --max-runs 2', ['sh', '-c', script, 'n$(RUNAGAIN_INSTANCE)'], {
    setup: 'exec </etc/passwd',
  });
  expect(result.lines.toSorted()).toEqual([
    'main 0 n0',
    'main 0 n0',
    'main 1 n1',
    'main 1 n1',
    'main 2 n2',
    'main 2 n2',
  ]);
  expect([result.read('runs').split('\n').toSorted().join(''), result.code, result.reason]).toEqual([
    '123456',
    0,
    'Completed',
  ]);
  expect(
    result.runs
      .map(({ program, instance }) => `${program}:${instance}`)
      .toSorted()
      .join(),
  ).toBe('main:0,main:0,main:1,main:1,main:2,main:2');
});

test('a run in a pool has the limits, descriptors and signal state of a single command', async () => {
  const probe = `grep -E '^(Sig(Blk|Ign)|Umask)' /proc/self/status; cat /proc/self/limits; ls /proc/self/fd`;
  const setup = "ulimit -Sn 100; umask 027; trap '' HUP; exec 3</dev/null 7>/dev/null";
  const [single, pool] = await Promise.all(
    ['', '--instances 1'].map((options) => run(`--restart never ${options}`, probe, { setup })),
  );
  expect([pool.stdout, single.stdout]).toEqual([single.stdout, expect.stringMatching(/\n7\n/)]);
});

test("a command line larger than a socket's buffer reaches a run in a pool", async () => {
  const words = Array.from({ length: 10 }, () => 'x'.repeat(100_000));
  expect((await run('--instances 2 --restart never', ['sh', '-c', 'echo $#', 'sh', ...words])).lines).toEqual([
    '10',
    '10',
  ]);
});

for (const [where, before, after] of [
  ['as PID 1', 'exec', ''],
  ['when runagain is not PID 1', '', '; :'],
  ['unprivileged', `exec ${AS_NOBODY}`, ''],
]) {
  test(`${where}, a daemon ends with its own instance's run and with no other's`, async (context) => {
    if (before.includes('setpriv')) needsRoot(context);
    const script = `#!/bin/sh
      i=$RUNAGAIN_INSTANCE; (env -i setsid ./daemon daemon$i &)
      ${awaitFile('daemon0.up')}; ${awaitFile('daemon1.up')}; [ $i = 0 ] || { ${awaitFile('over0')}; sleep 0.3; }; echo end$i`;
    const hook = "--after-run ': >over$RUNAGAIN_INSTANCE'";
    const result = await shell(
      `${before} $R --instances 2 --restart never ${hook} ./script${after}`,
      withWorkers({ script }),
    );
    expect(result.lines).toEqual(['end0', 'daemon0 got TERM', 'end1', 'daemon1 got TERM']);
  });
}

test('an instance that gives up drains the others, and its code, name and output are the result', async () => {
  const script = `[ $RUNAGAIN_INSTANCE = 1 ] || exec ./worker; ${awaitFile('fail')}; echo the clue; exit 7`;
  const pool = start('--instances 3 --max-retries 1 --backoff 0', script, withWorkers());
  await pool.until(() => countOf(pool.stdout, 'ready') === 2);
  pool.write('fail');
  await pool.until(() => countOf(pool.stdout, 'draining') === 2);
  pool.write('finish');
  expect([(await pool.ended).code, countOf(pool.stdout, 'done')]).toEqual([7, 2]);
  expect(pool.message).toMatch(
    /^RetriesExhausted: main:1 \(sh\) failed 2 times[^]*of main:1: failed[^]*Last output:\nthe clue\n$/,
  );
});

test('with --hold failure only that instance is held, and one that finishes well leaves the others going', async () => {
  const pool = start(
    '--instances 3 --restart never --hold failure',
    `case $RUNAGAIN_INSTANCE in 0) exit 0;; 1) exit 4;; esac; ${IDLE}`,
  );
  await Promise.all([pool.printed('ready'), pool.logged('run.ended', 2)]);
  const status = await pool.status();
  expect([status.state, status.ready, ...status.instances.map(({ detail }) => detail)]).toEqual([
    'running',
    false,
    'finished',
    'held',
    'running',
  ]);
  expect([(await pool.stop()).code, pool.reason]).toEqual([4, 'Failed']);
});

test("an instance that fails for ever does not delay another's restarts or its signals", async () => {
  const script = `[ $RUNAGAIN_INSTANCE = 0 ] && exit 1; printf . >>runs; [ $(wc -c <runs) -lt 30 ] && exit; trap 'echo got HUP' HUP; ${IDLE}`;
  const pool = start('--instances 2 --max-retries unlimited --backoff 1h --min-uptime 0', script);
  await pool.printed('ready');
  await pool.signal('SIGHUP');
  await pool.printed('got HUP');
  const [failing, working] = (await pool.status()).instances;
  expect([failing, working]).toMatchObject([
    { detail: 'backoff', failures: 1, nextStartAt: expect.any(String) },
    { detail: 'running', cleanExits: 29, failures: 0 },
  ]);
});

test('a forwarded signal and a stop reach every run, and every job is finished', async () => {
  const pool = await ready(8, '', `trap 'echo got HUP' HUP; . ./worker`, withWorkers());
  await pool.signal('SIGHUP');
  await pool.until(() => countOf(pool.stdout, 'got HUP') === 8);
  await pool.signal('SIGTERM');
  await pool.until(() => countOf(pool.stdout, 'draining') === 8);
  pool.write('finish');
  expect([(await pool.ended).code, pool.reason, countOf(pool.stdout, 'done'), pool.runs.length]).toEqual([
    0,
    'Stopped',
    8,
    8,
  ]);
});

test('a stop during start-up reaches the runs that have started, and starts no more', async () => {
  const result = await run('--instances 64', '[ $RUNAGAIN_INSTANCE = 0 ] && kill -TERM 1; exec sleep 1000');
  expect([result.reason, result.runs.length <= 64, result.runs.every(({ signal }) => signal === 'SIGTERM')]).toEqual([
    'Stopped',
    true,
    true,
  ]);
});

test('a recycle takes a quarter at a time, and a stop in the middle of it finishes every job and starts nothing', async () => {
  const pool = await ready(8, '--restart-on HUP', ['./worker'], withWorkers());
  await pool.signal('SIGHUP');
  await pool.until(() => countOf(pool.stdout, 'draining') === 2);
  expect((await pool.status()).instances.map(({ detail }) => detail)).toEqual([
    ...Array(2).fill('recycling'),
    ...Array(6).fill('running'),
  ]);
  await pool.signal('SIGTERM');
  await pool.until(() => countOf(pool.stdout, 'draining') === 8);
  pool.write('finish');
  expect([(await pool.ended).code, countOf(pool.stdout, 'done'), countOf(pool.stdout, 'ready')]).toEqual([0, 8, 8]);
});

test('with --overlap, the replacement is at work while the old run drains', async () => {
  const pool = await ready(1, '--overlap --restart-on HUP --ready-after 500ms', ['./worker'], withWorkers());
  await pool.signal('SIGHUP');
  await pool.until(() => pool.lines.length === 3);
  expect([pool.lines.toSorted(), await pool.status()]).toMatchObject([
    ['draining', 'ready', 'ready'],
    { ready: true, run: 2, instances: [{ detail: 'recycling', run: 2 }] },
  ]);
  pool.write('finish');
  await pool.logged('run.ended');
  expect((await pool.status()).instances).toMatchObject([{ detail: 'running', run: 2, recycles: 1 }]);
});

test('with --overlap, a replacement that fails is given up, and the old run stays at work', async () => {
  const pool = await ready(
    1,
    '--overlap --restart-on HUP --backoff 1h',
    '[ $RUNAGAIN_RUN = 1 ] && exec ./worker; exit 3',
    withWorkers(),
  );
  await pool.signal('SIGHUP');
  await pool.logged('overlap.abandoned');
  await pool.ready();
  expect([pool.lines, await pool.status()]).toMatchObject([
    ['ready'],
    { state: 'running', ready: true, instances: [{ detail: 'running', run: 1, failures: 1 }] },
  ]);
});

test('overlaps leave no descriptor and no keeper behind', async () => {
  const pool = start('--instances 2 --overlap --max-lifetime 20ms --ready-after 0', ['sleep', '1000']);
  const [pid] = await Promise.all([pool.pid(), pool.logged('run.ended', 100)]);
  expect([readdirSync(`/proc/${pid}/fd`).length < 80, childrenOf(pid).length < 8]).toEqual([true, true]);
});

test("a watch and a hook of one instance touch no other's", async () => {
  const options = [
    '--instances',
    '2',
    '--backoff',
    '1h',
    '--heartbeat-file',
    'beat$(RUNAGAIN_INSTANCE)',
    '--heartbeat-timeout',
    '1s',
    '--after-run',
    'echo after $RUNAGAIN_INSTANCE',
  ];
  const pool = start(options, 'while :; do [ $RUNAGAIN_INSTANCE = 1 ] || touch beat0; sleep 0.02; done');
  await pool.until(() => pool.stderr.includes('after 1\n'));
  expect(pool.runs).toMatchObject([{ instance: 1, cause: 'heartbeat-timeout', msg: expect.stringContaining('beat1') }]);
});

test('a killed keeper costs no run, and what that run leaves is still ended', async () => {
  const script = `i=$RUNAGAIN_INSTANCE.$RUNAGAIN_RUN; (setsid ./daemon $i &); ${awaitFile('$i.up')}; echo ready; ${awaitFile('go$i')}`;
  const pool = await ready(2, '', script, withWorkers());
  const keepers = childrenOf(await pool.pid());
  const isOfFirst = (keeper) =>
    childrenOf(keeper).some((pid) => readOrEmpty(`/proc/${pid}/environ`).includes('RUNAGAIN_INSTANCE=0'));
  process.kill(keepers.find(isOfFirst), 'SIGKILL');
  await pool.logged('keeper.killed');
  pool.write('go0.1');
  await pool.until(() => countOf(pool.stdout, 'ready') === 3);
  expect([pool.lines.slice(2), pool.runs]).toMatchObject([['0.1 got TERM', 'ready'], [{ run: 1, outcome: 'clean' }]]);
  expect(countOf((await pool.stop()).stdout, 'got TERM')).toBe(3);
});

test('keepers that are killed again and again never wedge an instance', async () => {
  const script = `case $((RUNAGAIN_RUN % 3)) in 0) [ $PPID = 1 ] || kill -KILL $PPID;; 1) [ $PPID = 1 ] || { (kill -KILL $PPID) & };; esac; :`;
  const pool = start('--instances 3 --min-uptime 0 --backoff 0 --max-retries unlimited', script);
  await pool.until(() =>
    [0, 1, 2].every((number) => pool.runs.filter(({ instance }) => instance === number).length >= 40),
  );
  expect((await pool.stop()).reason).toBe('Stopped');
});

for (const count of ['0', '257', 'two']) {
  test(`--instances ${count} is refused, and nothing starts`, async () => {
    const result = await run(`--instances ${count}`, 'echo ran');
    expect([result.code, result.stdout, result.log[0].msg]).toEqual([
      125,
      '',
      expect.stringMatching(/--instances.*1 to 256/),
    ]);
  });
}

test('$(RUNAGAIN_RUN) is replaced for each run in its words, variables and directory, and for its hooks', async () => {
  const program = {
    command: ['sh', '-c', 'echo $0 $NODE ${PWD##*/}', 'word$(RUNAGAIN_RUN)'],
    environment: { NODE: 'node$(RUNAGAIN_RUN)' },
    directory: 'd$(RUNAGAIN_RUN)',
    afterRun: 'echo $NODE >after',
    maxRuns: 2,
  };
  const dir = scratch({ 'r.json': JSON.stringify({ programs: { a: program } }) });
  const result = await run('--config r.json', [], { dir, setup: 'mkdir d1 d2' });
  expect([result.lines, result.read('d2/after')]).toEqual([['word1 node1 d1', 'word2 node2 d2'], 'node2\n']);
});
