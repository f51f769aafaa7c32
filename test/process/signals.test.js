import { expect } from 'vitest';
import { awaitFile, Container, childrenOf, IDLE, RUNAGAIN, readOrEmpty, start, test } from '../support/product.js';
import { statusField } from '../support/reader.js';

const trapping = (...signals) => signals.map((signal) => `trap 'echo got ${signal}' ${signal};`).join(' ');
const DRAINING = `trap 'echo draining; ${awaitFile('done')}; echo finished; exit 0' TERM; ${IDLE}`;

async function ready(...args) {
  const container = start(...args);
  await container.printed('ready');
  return container;
}

test('SIGTERM lets the job in hand finish, and nothing starts again', async () => {
  const worker = await ready('', DRAINING);
  await worker.signal('SIGTERM');
  await worker.printed('draining');
  expect(await worker.status()).toMatchObject({ state: 'stopping', ready: false });
  worker.write('done');
  await worker.ended;
  expect([worker.code, worker.reason, worker.lines]).toEqual([0, 'Stopped', ['ready', 'draining', 'finished']]);
});

for (const signal of [15, 2, 3]) {
  test(`a command that dies of stop signal ${signal} gives ${128 + signal}`, async () => {
    const result = await (await ready('', 'ulimit -c 0; echo ready; exec sleep 1000')).stop(signal);
    expect([result.code, result.reason, result.runs.length]).toEqual([128 + signal, 'Stopped', 1]);
  });
}

test('every other catchable signal is forwarded, real-time ones too, and SIGUSR1 opens no inspector', async () => {
  const excluded = [2, 3, 9, 15, 17, 19, 32, 33];
  const signals = Array.from({ length: 64 }, (_, index) => index + 1).filter((signal) => !excluded.includes(signal));
  const worker = await ready('', `${trapping(...signals)} ${IDLE}`);
  for (const signal of signals) {
    await worker.signal(signal);
    await worker.printed(`got ${signal}\n`);
  }
  expect(worker.lines).toHaveLength(signals.length + 1);
  expect(worker.stderr).toBe('');
});

/** Signals the launcher as soon as it has run its first instructions, long before Node is up. */
async function signalAtOnce(signal, options, command) {
  const container = start(options, command);
  const isBlocking = (pid) => /^SigBlk:\s+ffff/m.test(readOrEmpty(`/proc/${pid}/status`));
  let pid;
  for (const deadline = Date.now() + 30_000; !(pid && isBlocking(pid)) && Date.now() < deadline; ) {
    [pid] = childrenOf(container.child.pid);
  }
  process.kill(pid, signal);
  return container;
}

test('a stop while Node is still starting is never lost', async () => {
  const results = [];
  for (let round = 0; round < 40; round++) {
    results.push(await (await signalAtOnce(round % 2 ? 15 : 2, '', ['sleep', '1000'])).ended);
  }
  expect(results.map(({ code }) => code)).toEqual(results.map((_, round) => (round % 2 ? 143 : 130)));
  expect(results.some(({ message }) => message.includes('before sleep had started'))).toBe(true);
});

test('SIGUSR1 while Node is still starting opens no inspector', async () => {
  const worker = await signalAtOnce('SIGUSR1', '--backoff 0', `trap : USR1; ${IDLE}`);
  await worker.printed('ready');
  expect((await worker.stop()).stderr).not.toMatch(/debugger|inspector/i);
});

test('a stop that arrives together with the exit starts no further run', async () => {
  for (let round = 0; round < 40; round++) {
    const result = await start('', 'trap "" TERM; echo $RUNAGAIN_RUN; kill -TERM 1').ended;
    expect([result.lines, result.reason]).toEqual([['1'], 'Stopped']);
  }
});

test("a stop during a backoff exits with the last run's code", async () => {
  const waiting = start('--backoff 1h', 'exit 9');
  await waiting.logged('run.ended');
  expect([(await waiting.stop()).code, waiting.reason]).toEqual([9, 'Stopped']);
});

for (const [options, code] of [
  ['--restart on-failure', 143],
  ['--max-runs 1', 143],
  ['--restart never', 0],
  ['--stop-exit-code 75', 75],
  ['--restart on-failure --stop-exit-code 0', 0],
]) {
  test(`with ${options}, a worker that drains and exits 0 gives ${code}`, async () => {
    const result = await (await ready(options, `trap 'exit 0' TERM; ${IDLE}`)).stop();
    expect([result.code, result.reason]).toEqual([code, 'Stopped']);
  });
}

test('--stop-timeout ends in SIGKILL, which --stop-exit-code does not hide', async () => {
  const result = await (await ready('--stop-timeout 50ms --stop-exit-code 3', `trap '' TERM; ${IDLE}`)).stop();
  expect([result.code, result.reason]).toEqual([137, 'StopTimeout']);
});

test('a second SIGTERM is only forwarded, and a second SIGINT kills', async () => {
  const worker = await ready('', `${trapping('TERM', 'INT')} ${IDLE}`);
  for (const [index, signal] of ['SIGTERM', 'SIGTERM', 'SIGINT'].entries()) {
    await worker.signal(signal);
    await worker.until(() => worker.lines.length === index + 2);
  }
  expect([(await worker.stop('SIGINT')).code, worker.reason]).toEqual([137, 'StopTimeout']);
  expect(worker.lines).toEqual(['ready', 'got TERM', 'got TERM', 'got INT']);
});

test('a run that is stopped by SIGSTOP is woken to act on the stop', async () => {
  const worker = await ready('', `trap 'exit 5' TERM; echo ready; kill -STOP $$; ${IDLE}`);
  const [run] = childrenOf(await worker.pid());
  await worker.until(() => /^State:\s+T/m.test(readOrEmpty(`/proc/${run}/status`)));
  expect((await worker.stop()).code).toBe(5);
});

for (const [options, sent] of [
  ['--stop-signal USR2', 'SIGTERM'],
  ['-r TERM:USR2', 'SIGTERM'],
  ['--stop-on WINCH --stop-signal USR2', 'SIGWINCH'],
]) {
  test(`${options} turns ${sent} into a stop by SIGUSR2`, async () => {
    const result = await (await ready(options, `trap 'exit 42' USR2; ${IDLE}`)).stop(sent);
    expect([result.code, result.reason]).toEqual([42, 'Stopped']);
  });
}

test('-r with 0 drops a signal altogether', async () => {
  const worker = await ready('-r TERM:0 -r HUP:0 -r WINCH:USR1', `${trapping('TERM', 'HUP', 'USR1')} ${IDLE}`);
  for (const signal of ['SIGHUP', 'SIGTERM', 'SIGWINCH']) await worker.signal(signal);
  await worker.printed('got USR1');
  expect([worker.lines, (await worker.status()).state]).toEqual([['ready', 'got USR1'], 'running']);
});

test('only -g signals the process group', async () => {
  const family = `trap 'echo parent' HUP; sh -c "trap 'echo child' HUP; ${IDLE.replace('$!', '\\$!')}" & while :; do wait; done`;
  const [alone, group] = [await ready('-s -c', family), await ready('-g', family)];
  for (const each of [alone, group]) await each.signal('SIGHUP');
  await Promise.all([group.printed('child'), group.printed('parent'), alone.printed('parent')]);
  expect((await alone.stop()).stdout).not.toContain('child');
});

test('--restart-on recycles a run and cuts a backoff short', async () => {
  const worker = await ready('--restart-on HUP --backoff 1h', `[ $RUNAGAIN_RUN = 2 ] && exit 1; ${IDLE}`);
  await worker.signal('SIGHUP');
  await worker.logged('run.ended', 2);
  await worker.signal('SIGHUP');
  await worker.until(() => worker.lines.length === 2);
  expect(worker.runs).toMatchObject([{ outcome: 'recycled', delayMs: 0, cause: 'restart-on' }, { outcome: 'failed' }]);
});

test('a stop during a recycle does not send the worker a second SIGTERM', async () => {
  const worker = await ready('--restart-on HUP', `${trapping('TERM')} trap 'exit 0' WINCH; ${IDLE}`);
  await worker.signal('SIGHUP');
  await worker.printed('got TERM');
  await worker.signal('SIGTERM');
  await worker.stop('SIGWINCH');
  expect([worker.lines, worker.reason, worker.code]).toEqual([['ready', 'got TERM'], 'Stopped', 0]);
});

test('a storm of signals neither hides a stop nor grows the supervisor', async () => {
  const worker = await ready('', `trap '' HUP USR1 35; trap 'exit 0' TERM; ${IDLE}`);
  const pid = await worker.pid();
  const storm = () => {
    for (let count = 0; count < 100_000; count++) process.kill(pid, [1, 10, 35][count % 3]);
  };
  storm();
  await worker.status();
  const before = statusField(pid, 'RssAnon');
  storm();
  await worker.status();
  expect(statusField(pid, 'RssAnon') - before).toBeLessThan(8 * 1024);
  storm();
  expect((await worker.stop()).code).toBe(0);
});

test('a stop works the same when runagain is not PID 1', async () => {
  const outer = new Container(['sh', '-c', `${RUNAGAIN} -- sh -c 'kill $PPID; exec sleep 1000'; echo $?`]);
  expect([(await outer.ended).lines, outer.reason]).toEqual([['143'], 'Stopped']);
});
