import { expect } from 'vitest';
import { awaitFile, IDLE, scratch, start, test } from '../support/product.js';

const startFile = (text, files = {}, options = '', env = {}) => {
  const scripts = Object.entries(files).map(([name, script]) => [name, `#!/bin/sh\n${script}\n`]);
  return start(`--config s.conf ${options}`, [], {
    dir: scratch({ 's.conf': text, ...Object.fromEntries(scripts) }),
    env,
  });
};
const countOf = (container, text) => container.lines.filter((line) => line === text).length;
const WORKER = `for s in INT QUIT TERM USR2; do trap "echo $s; exit 0" $s; done; echo ready; while :; do sleep 0.05; done`;

test('a quick clean exit is never a failed start', async () => {
  const result = await startFile('[program:a]\ncommand=true\nautorestart=true\nstartretries=0', {}, '--max-runs 5')
    .ended;
  expect([result.code, result.runs.map(({ outcome }) => outcome)]).toEqual([0, Array(5).fill('clean')]);
});

test('exitcodes are the clean codes, even if 0 is not among them', async () => {
  const job = '[ -e ran ] && exit 2; touch ran';
  const result = await startFile('[program:a]\ncommand=./job\nexitcodes=2', { job }, '--backoff 0').ended;
  expect([result.code, result.runs.map(({ outcome }) => outcome)]).toEqual([0, ['failed', 'clean']]);
});

test('startretries caps failures sooner than startsecs, and then runagain exits with the real code', async () => {
  const result = await startFile(
    '[program:a]\ncommand=./job\nstartretries=2\nstartsecs=60',
    { job: 'exit 9' },
    '--backoff 0',
  ).ended;
  expect([result.code, result.runs.length]).toEqual([9, 3]);
});

test('a failure after startsecs is retried without limit', async () => {
  const job = 'echo >>runs; [ $(wc -l <runs) = 4 ]';
  const result = await startFile('[program:a]\ncommand=./job\nstartretries=0\nstartsecs=0', { job }, '--backoff 0')
    .ended;
  expect([result.code, result.runs.length]).toEqual([0, 4]);
});

const ONE_BROKEN = '[program:a]\ncommand=./worker\n[program:b]\ncommand=./job\nstartretries=0\nstartsecs=60';
const ONE_BROKEN_FILES = { worker: WORKER.replace('echo ready', 'touch up'), job: `${awaitFile('up')}; exit 9` };

test('a program that fails for good leaves the others running', async () => {
  const container = startFile(ONE_BROKEN, ONE_BROKEN_FILES);
  await container.logged('run.ended');
  expect((await container.status()).instances.map(({ detail }) => detail)).toEqual(['running', 'failed']);
});

test('with --essential, it ends the container', async () => {
  const result = await startFile(ONE_BROKEN, ONE_BROKEN_FILES, '--essential').ended;
  expect([result.code, result.lines]).toEqual([9, ['TERM']]);
});

test('SIGHUP restarts every program, SIGUSR2 reaches none, and each gets its stopsignal whichever signal stops runagain', async () => {
  const text = '[program:a]\ncommand=./worker\nautorestart=false\n[program:b]\ncommand=./worker\nstopsignal=INT';
  const container = startFile(text, { worker: WORKER });
  await container.until(() => countOf(container, 'ready') === 2);
  await container.signal('SIGUSR2');
  await container.signal('SIGHUP');
  await container.until(() => countOf(container, 'ready') === 4);
  await container.stop('SIGQUIT');
  const signals = container.lines.filter((line) => line !== 'ready').toSorted();
  expect([container.code, signals]).toEqual([0, ['INT', 'INT', 'TERM', 'TERM']]);
});

test('a program that outlasts stopwaitsecs is killed', async () => {
  const container = startFile('[program:a]\ncommand=./worker\nstopwaitsecs=1', { worker: `trap '' TERM; ${IDLE}` });
  await container.printed('ready');
  await container.stop();
  expect(container.runs).toMatchObject([{ signal: 'SIGKILL' }]);
  expect(container.runs[0].durationMs).toBeGreaterThanOrEqual(1000);
});

test('autostart=false starts paused, and redirect_stderr joins the streams', async () => {
  const text = '[program:a]\ncommand=./worker\nredirect_stderr=true\n[program:b]\ncommand=echo b\nautostart=false';
  const container = startFile(text, { worker: `exec >&2; ${IDLE}` });
  await container.printed('ready');
  expect((await container.status()).instances.map(({ detail }) => detail)).toEqual(['running', 'paused']);
  expect(container.lines).toEqual(['ready']);
});

for (const [key, lines] of Object.entries({
  command: 'command=%(ENV_HIDDEN)s --flag',
  "command's directory": 'command=/opt/%(ENV_HIDDEN)s/job',
  directory: 'command=true\ndirectory=/%(ENV_HIDDEN)s',
  user: 'command=true\nuser=%(ENV_HIDDEN)s',
  process_name: 'command=false %(ENV_HIDDEN)s\nprocess_name=%(ENV_HIDDEN)s\nenvironment=A=%(ENV_HIDDEN)s',
})) {
  test(`a variable's value in a failing program's ${key} is not in the log, the state or the termination message`, async () => {
    const text = `[program:a]\nstartretries=0\nstartsecs=60\n${lines}`;
    const result = await startFile(text, {}, '--log-level debug --state-dir state', { HIDDEN: 'hunter2' }).ended;
    expect([result.code > 0, result.message]).toEqual([true, expect.stringMatching(/^[A-Z]\w+: /)]);
    expect(result.stderr + result.message + result.read('state/runagain.json')).not.toContain('hunter2');
  });
}
