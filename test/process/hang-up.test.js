import { expect, onTestFinished } from 'vitest';
import { needs } from '../support/needs.js';
import { awaitFile, Container, IDLE, Process, scratch, start, test, UNSHARE } from '../support/product.js';
import { withWorkers } from '../support/workers.js';

/** Runs a command on a new terminal. Its shell outlives the terminal, and writes the exit code to the file `code`. */
function onTerminal(context, command, { dir = scratch() } = {}) {
  needs(context, 'script');
  const script = `trap : HUP; ${command}; echo $? >code`;
  const terminal = new Process(['script', '-qfc', script, '/dev/null'], {
    dir,
    env: { SHELL: '/bin/sh' },
    stdio: 'pipe',
  });
  onTestFinished(() => terminal.write('go'));
  return Object.assign(terminal, {
    hangUp: () => terminal.child.kill('SIGKILL') && terminal.ended,
    exitCode: async () => Number(await terminal.until(() => terminal.read('code'))),
  });
}

for (const [what, options] of [
  ['that the command was handed', ''],
  ['that runagain copies to', '--state-dir state'],
]) {
  test(`when a terminal ${what} hangs up and nobody passes that on, runs go on and the exit code is kept`, async (context) => {
    const dir = scratch({ worker: `echo ready; ${awaitFile('go')}; echo lost; exit $((RUNAGAIN_RUN == 2 ? 7 : 0))` });
    const terminal = onTerminal(context, `${UNSHARE.join(' ')} $R --max-retries 0 ${options} sh worker`, { dir });
    await terminal.printed('ready');
    await terminal.hangUp();
    terminal.write('go');
    expect(await terminal.exitCode()).toBe(7);
  });
}

for (const [what, end, code] of [
  ['ends with the supervisor', (worker) => worker.stop(), 0],
  [
    'can be stopped',
    async (worker) => process.kill(Number(await worker.until(() => worker.read('pid'))), 'SIGTERM'),
    143,
  ],
]) {
  test(`when its terminal has hung up, logs --follow ${what}`, async (context) => {
    const worker = start('--state-dir state', IDLE);
    await worker.printed('ready');
    const terminal = onTerminal(context, `sh -c 'echo $$ >pid; exec $R logs --follow --state-dir state'`, worker);
    await terminal.printed('ready');
    await terminal.hangUp();
    await end(worker);
    expect(await terminal.exitCode()).toBe(code);
  });
}

test('Ctrl-C ends logs --follow, also once it has settled down to wait', async (context) => {
  const worker = start('--state-dir state', `echo ready; ${awaitFile('more')}; echo more; ${IDLE}`);
  await worker.printed('ready');
  const terminal = onTerminal(context, 'trap : INT; $R logs --follow --state-dir state', worker);
  await terminal.printed('ready');
  worker.write('more');
  await terminal.printed('more');
  terminal.child.stdin.write('\x03');
  expect(await terminal.exitCode()).toBe(130);
});

test('a terminal that is still there gets its modes back', async (context) => {
  const terminal = onTerminal(context, 'stty -g >before; $R --restart never stty -echo; stty -g >after');
  await terminal.ended;
  expect(terminal.read('after')).toMatch(/:/);
  expect(terminal.read('after')).toBe(terminal.read('before'));
});

/** Runs a script in a container that outlives its terminal. The script leads the terminal's session. */
function inSession(context, script, files = {}) {
  needs(context, 'script');
  const main = `script -qfc 'exec sh leader' /dev/null <>keys & ${awaitFile('hang-up')}; kill -9 $!; wait; : >hung-up; sleep 1000`;
  return new Container(['sh', '-c', `mkfifo keys; ${main}`], {
    ...withWorkers({ leader: script, ...files }),
    env: { SHELL: '/bin/sh', TERM: 'dumb' },
  });
}

const OURS = '$R --termination-log message';
const inBash = (command) => `echo '${command}' >keys; exec bash --norc`;

for (const [what, script] of [
  ['that a single command leads', `exec ${OURS} ./worker >out`],
  ['that a pool leads', `exec ${OURS} --instances 1 --restart-on HUP ./worker >out`],
  ['under a script', `${OURS} --instances 1 ./worker >out; :`],
  ['under an interactive shell', inBash(`${OURS} --instances 1 ./worker >out`)],
  ['of a background job with no stream on it', inBash(`${OURS} ./worker >out 2>log </dev/null &`)],
]) {
  test(`a hang-up of a terminal ${what} is a stop, and the job is finished`, async (context) => {
    const session = inSession(context, script);
    await session.until(() => session.read('out').includes('ready'));
    session.write('hang-up');
    await session.until(() => session.read('out').includes('draining'));
    session.write('finish');
    await session.until(() => session.message.startsWith('Stopped'));
    expect(session.read('out')).toBe('ready\ndraining\ndone\n');
  });
}

test('a hang-up that reaches only the run is a stop too', async (context) => {
  const session = inSession(context, `${OURS} sh -c 'sleep 0.1; echo ready >>out; exec sleep 1000'; :`);
  await session.until(() => session.read('out'));
  session.write('hang-up');
  await session.until(() => session.message.startsWith('Stopped'));
  expect(session.read('out')).toBe('ready\n');
});

test('a hang-up ends an interactive shell that is busy, though it ignores SIGTERM', async (context) => {
  const session = inSession(context, `echo 'sh -c ": >busy; exec sleep 1000"' >keys; exec ${OURS} bash --norc`);
  await session.until(() => session.has('busy'));
  session.write('hang-up');
  expect(await session.until(() => /^Stopped.*/.exec(session.message))).toBeTruthy();
});

test('under nohup, a hang-up stops nothing', async (context) => {
  const job = `echo ready >out; ${awaitFile('hung-up')}; sleep 0.1; exit 7`;
  const session = inSession(context, `exec nohup ${OURS} --instances 1 --restart never sh job`, { job });
  await session.until(() => session.read('out'));
  session.write('hang-up');
  expect(await session.until(() => /^(Failed|Stopped).*/.exec(session.message)?.[0])).toMatch(/^Failed.* 7/);
});

test('on a terminal that is still there, SIGHUP is forwarded', async (context) => {
  const job = `trap 'exit 7' HUP; kill -HUP $PPID; ${IDLE}`;
  const session = inSession(context, `exec ${OURS} --restart never sh job`, { job });
  expect(await session.until(() => /^(Failed|Stopped).*/.exec(session.message)?.[0])).toMatch(/^Failed.* 7/);
});
