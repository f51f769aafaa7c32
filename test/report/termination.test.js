import { readFileSync, statSync } from 'node:fs';
import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { IDLE, run, scratch, shell, start, test } from '../support/product.js';

const JSON_FORMAT = '--termination-format json';

test('the text names the reason, the program, the counts, the runs and the output, and no argument', async () => {
  const script = '[ $RUNAGAIN_RUN = 1 ] && exit; echo working; echo "Fatal: no database" >&2; exit 255';
  const { message } = await run('--max-retries 1 --backoff 0', ['sh', '-c', script, 'secret'], {
    env: { KEY: 'secret' },
  });
  expect(message.replace(/after \S+/g, 'after T')).toBe(
    `RetriesExhausted: sh failed 2 times in a row (--max-retries 1); the last time it exited with code 255.
Runs: 3 (1 clean, 0 recycled, 2 failed). Failures in a row: 2.
Latest runs:
  run 1: clean, code 0, after T
  run 2: failed, code 255, after T
  run 3: failed, code 255, after T
Last output:
working
Fatal: no database
`,
  );
});

test('the JSON has the promised fields', async () => {
  const { message } = await run(`--restart never ${JSON_FORMAT}`, 'echo oops; exit 3');
  const recentRuns = [{ run: 1, outcome: 'failed', exitCode: 3 }];
  expect(JSON.parse(message)).toMatchObject({
    version: 1,
    reason: 'Failed',
    exitCode: 3,
    runs: 1,
    failures: 1,
    recentRuns,
    output: 'oops',
  });
});

for (const format of ['text', 'json']) {
  test(`${format} stays valid UTF-8 within 3,072 bytes, and keeps the last words, whatever is printed`, async () => {
    const script =
      'head -c 99999 /dev/urandom >message; echo last words >&2; head -c 99999 /dev/urandom; yes "€\\"" | head -5000; exit 1';
    const bytes = readFileSync((await run(`--restart never --termination-format ${format}`, script)).path('message'));
    expect(bytes.length).toBeLessThanOrEqual(3072);
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    expect(format === 'json' ? JSON.parse(text).output : text.trimEnd()).toMatch(/€"\nlast words$/);
  });
}

test('output is left out after success, and with --no-termination-output', async () => {
  expect((await run('--restart never', 'echo private')).message).toMatch(/^Completed(?![^]*private)/);
  expect((await run('--restart never --no-termination-output', 'echo private; exit 1')).message).toMatch(
    /^Failed(?![^]*private)/,
  );
});

for (const [how, write] of [
  ['replaces', '>message'],
  ['appends to', '>>message'],
  ['writes over', '1<>message'],
]) {
  test(`when the command ${how} the file, its last run's text is kept, once`, async () => {
    const { message } = await run(`--max-runs 3 ${JSON_FORMAT}`, `echo "#from run $RUNAGAIN_RUN#" ${write}`);
    expect(JSON.parse(message).commandMessage).toBe('#from run 3#');
  });
}

test("what an earlier run wrote is not passed off as the last run's", async () => {
  const { message } = await run('--max-runs 2 --backoff 0', '[ $RUNAGAIN_RUN = 1 ] && echo stale >message; exit 1');
  expect(message).toMatch(/^Failed(?![^]*stale)/);
});

test('it is kept current, so a SIGKILL leaves Running or Stopping', async () => {
  const worker = start(
    '--backoff 0',
    `[ $RUNAGAIN_RUN = 1 ] && { echo earlier trouble; exit 1; }; trap '' TERM; ${IDLE}`,
  );
  await worker.printed('ready');
  await worker.until(() => worker.message.includes('run 2 of sh'));
  expect(worker.message).toMatch(/^Running: [^]*earlier trouble/);
  await worker.signal('SIGTERM');
  await worker.until(() => worker.message.startsWith('Stopping'));
  expect((await worker.stop('SIGKILL')).message).toMatch(/^Stopping: runagain got SIGTERM at .*grace period/);
});

test('a bind-mounted /dev/termination-log is found and written in place', async () => {
  const dir = scratch({ mounted: '' });
  const { ino } = statSync(`${dir}/mounted`);
  const mount = 'mount -t tmpfs none /dev; : >/dev/termination-log; mount --bind mounted /dev/termination-log';
  const result = await shell(`${mount}; exec $R --restart never false`, { dir });
  expect([result.read('mounted').split(':')[0], statSync(`${dir}/mounted`).ino]).toEqual(['Failed', ino]);
});

test('the default file is not created where there is none', async () => {
  const result = await shell('mount -t tmpfs none /dev; $R --restart never true; ls /dev');
  expect([result.lines, result.warnings]).toEqual([[], []]);
});

for (const path of ['/nowhere/message', '/dev/full', '.', 'fifo']) {
  test(`an unwritable ${path} costs one warning and nothing else`, async () => {
    const result = await run(`--max-runs 3 --backoff 0 --termination-log ${path}`, 'exit 4', { setup: 'mkfifo fifo' });
    expect([result.code, result.runs.length]).toEqual([4, 3]);
    expect(result.warnings.map(({ event }) => event)).toEqual(['termination.failed']);
  });
}

test('the warning about a fifo, which comes last of all, is delivered however slow the writes are', async (context) => {
  needs(context, 'strace');
  const slowly = 'strace -f -o /dev/null -P "$PWD/err" -e inject=write:delay_enter=200000';
  const result = await shell(`mkfifo fifo; ${slowly} $R --restart never --termination-log fifo true 2>err`);
  expect(result.read('err')).toContain('termination.failed');
});

test('/dev/stdout gets the last message only, after the output', async () => {
  const result = await shell('$R --max-runs 2 --termination-log /dev/stdout echo hi >out');
  expect(result.read('out')).toMatch(/^hi\nhi\nCompleted: [^]*run 2: clean[^\n]*\n$/);
});

test("a mistyped command in an exec leaves the container's message alone", async () => {
  const mount = 'mount -t tmpfs none /dev; : >/dev/termination-log';
  const result = await shell(
    `${mount}; exec $R --restart never sh -c '$R status >out; $R stauts; cat /dev/termination-log'`,
  );
  expect(result.stdout).toMatch(/^Running: /);
});
