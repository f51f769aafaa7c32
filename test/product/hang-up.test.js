import { expect, onTestFinished } from 'vitest';
import { needs } from '../support/needs.js';
import { awaitFile, IDLE, Process, scratch, start, test, UNSHARE } from '../support/product.js';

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
  test(`when a terminal ${what} hangs up, runs go on and the exit code is kept`, async (context) => {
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
