import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import {
  awaitFile,
  childrenOf,
  IDLE,
  Process,
  RUNAGAIN,
  run,
  scratch,
  shell,
  start,
  test,
  UNSHARE,
} from '../support/product.js';

const FILES = {
  // Says when it is signalled, and goes once it has been.
  polite: `#!/bin/sh\ntrap 'echo "$1 got TERM"; exit' TERM; trap 'echo "$1 got USR1"; exit' USR1; : >"$1.up"; while :; do sleep 0.01; done`,
  stubborn: `#!/bin/sh\ntrap 'echo got TERM' TERM; : >stubborn.up; while :; do sleep 0.01; done`,
};
const withFiles = (more) => ({ dir: scratch({ ...FILES, ...more }) });
const leave = (name) => `rm -f ${name}.up; setsid ./polite ${name} & ${awaitFile(`${name}.up`)}`;

test('as PID 1, it reaps 2,000 orphans', async () => {
  const worker = start('', 'i=0; while [ $((i+=1)) -le 2000 ]; do (: &); done; echo ready; exec sleep 1000');
  await worker.printed('ready');
  const pid = await worker.pid();
  await worker.until(() => childrenOf(pid).length === 1);
  expect((await worker.stop()).code).toBe(143);
});

test('when it is not PID 1, it adopts orphans as a subreaper and ends them', async () => {
  const script = `(./polite orphan & echo $! >pid); ${awaitFile('orphan.up')}; grep -c "PPid:.$PPID$" /proc/$(cat pid)/status`;
  const result = await shell('$R --restart never ./script; :', withFiles({ script: `#!/bin/sh\n${script}` }));
  expect(result.lines).toEqual(['1', 'orphan got TERM']);
});

test('leftovers, even in a session of their own, end before the next run', async () => {
  const result = await run('--max-runs 2', `echo run $RUNAGAIN_RUN; ${leave('daemon')}`, withFiles());
  expect(result.lines).toEqual(['run 1', 'daemon got TERM', 'run 2', 'daemon got TERM']);
});

test('leftovers get --stop-signal', async () => {
  expect((await run('--restart never --stop-signal USR1', leave('daemon'), withFiles())).lines).toEqual([
    'daemon got USR1',
  ]);
});

test('a leftover is signalled only once it is an orphan, so its parent can drain it first', async () => {
  const master = `#!/bin/sh\ntrap 'sleep 0.3; echo master done; exit' TERM; ./polite worker & wait`;
  const result = await run('--restart never', `./master & ${awaitFile('worker.up')}`, withFiles({ master }));
  expect(result.lines).toEqual(['master done', 'worker got TERM']);
});

test('a leftover that ignores the signal gets it once, and then SIGKILL, which does not fail the run', async () => {
  const result = await run(
    '--restart never --stop-timeout 1s',
    `./stubborn & ${awaitFile('stubborn.up')}`,
    withFiles(),
  );
  expect([result.lines, result.code]).toEqual([['got TERM'], 0]);
});

test('with -g, a member of the group is not signalled again when it becomes an orphan', async () => {
  const worker = start('-g --stop-timeout 1s', `./stubborn & ${awaitFile('stubborn.up')}; ${IDLE}`, withFiles());
  await worker.printed('ready');
  expect([(await worker.stop()).lines, worker.reason]).toEqual([['ready', 'got TERM'], 'StopTimeout']);
});

test('with -g, a process forked after the group was signalled still gets its signal', async () => {
  const worker = start('-g', `trap './polite late & ${awaitFile('late.up')}; exit 0' TERM; ${IDLE}`, withFiles());
  await worker.printed('ready');
  expect((await worker.stop()).lines).toEqual(['ready', 'late got TERM']);
});

test('with -g, a process that leaves the group just as it is signalled still gets its signal', async (context) => {
  needs(context, 'strace');
  const slowly = 'strace -o trace -e trace=kill -e inject=kill:delay_enter=1000000:when=1';
  const leaver = `#!/bin/sh\n: >leaver.up; until grep -q 'kill(-' trace; do sleep 0.01; done; exec setsid ./polite leaver`;
  const script = `#!/bin/sh\n./leaver & ${awaitFile('leaver.up')}; kill -TERM $PPID; wait`;
  const result = await shell(`${slowly} $R -g --stop-timeout 20s ./script`, withFiles({ leaver, script }));
  expect(result.reason).toBe('Stopped');
});

// A shell's child has its parent's traps from the fork until it gets the CPU. This one stays in that state.
const SWALLOWER = `(trap 'exec ./polite program' TERM; : >fork.up; while :; do :; done) & ${awaitFile('fork.up')}`;

for (const [options, ending] of [
  ['--restart never', ''],
  ['-g', 'kill -TERM $PPID; wait'],
]) {
  test(`with ${options}, a fork that takes the signal on its way to exec gets it again as the new program`, async () => {
    const result = await run(`${options} --stop-timeout 20s`, `${SWALLOWER}; ${ending}`, withFiles());
    expect(result.events('run.killing')).toEqual([]);
    expect(result.reason).toMatch(/^(Completed|Stopped)$/);
  });
}

test('a waiting leftover that answers the signal with an exec is left to finish', async () => {
  const waiter = `(trap 'exec sh -c "sleep 0.5; echo drained"' TERM; sleep 1000 & : >fork.up; wait) &`;
  const untilAsleep = `${awaitFile('fork.up')}; until grep -q 'State:.S' /proc/$!/status; do sleep 0.01; done`;
  expect((await run('--restart never', `${waiter} ${untilAsleep}`)).lines).toEqual(['drained']);
});

test('a worker behind a shell that dies of the stop still finishes its job', async () => {
  const worker = start('', `./polite worker & ${awaitFile('worker.up')}; echo ready; wait`, withFiles());
  await worker.printed('ready');
  expect((await worker.stop()).lines).toEqual(['ready', 'worker got TERM']);
});

test('--keep-leftovers leaves them be, and one that holds the pipe delays nothing', async () => {
  const script = '[ $RUNAGAIN_RUN = 1 ] && { sleep 1000 & echo $! >pid; exit; }; kill -0 $(cat pid) && echo alive';
  const result = await run('--keep-leftovers --max-runs 2', script);
  expect([result.lines, result.code]).toEqual([['alive'], 0]);
});

test('a live exec, and a child from before runagain started, are never touched', async () => {
  const options = { ...withFiles(), setup: `./polite sidecar & ${awaitFile('sidecar.up')}` };
  const worker = start(
    '',
    `[ $RUNAGAIN_RUN = 1 ] || { ${IDLE}; }; ${awaitFile('exec.up')}; ${leave('daemon')}`,
    options,
  );
  await worker.until(() => worker.has('sidecar.up'));
  const exec = await worker.enter(['./polite', 'exec']);
  await worker.printed('ready');
  expect([worker.lines, exec.stdout, exec.code]).toEqual([['daemon got TERM', 'ready'], '', undefined]);
});

test("with another namespace's /proc, it trusts no pid from there and ends the run's group", async () => {
  const unshare = UNSHARE.filter((word) => word !== '--mount-proc');
  const script = `./polite member & ${awaitFile('member.up')}`;
  const result = await new Process([...unshare, RUNAGAIN, '--restart', 'never', 'sh', '-c', script], withFiles()).ended;
  expect([result.lines, result.warnings.map(({ event }) => event)]).toEqual([['member got TERM'], ['proc.missing']]);
});
