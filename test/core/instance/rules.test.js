import { expect } from 'vitest';
import { IDLE, run, scratch, start, test } from '../../support/product.js';

for (const [options, script, code, reason, outcomes] of [
  ['--rule BadConfig:78:Fail', 'exit 78', 78, 'ExitRule_BadConfig', 'failed'],
  ['--rule :1:Count --rule :78:FailJob', 'exit 78', 78, 'ExitRule_1', 'failed'],
  ['--rule Done:3:Succeed', 'exit 3', 0, 'ExitRule_Done', 'clean'],
  ['--rule Empty:0:Fail', 'exit 0', 1, 'ExitRule_Empty', 'failed'],
  ['--rule Crash:SIGSEGV:Fail', 'kill -SEGV $$', 139, 'ExitRule_Crash', 'failed'],
  ['--rule First:1-9:Succeed --rule Second:5:Fail', 'exit 5', 0, 'ExitRule_First', 'clean'],
  ['--restart never --rule Again:5:Restart', 'exit $((RUNAGAIN_RUN + 4))', 6, 'Failed', 'clean failed'],
  ['--max-retries 0 --rule Busy:1-2:Ignore', 'exit $RUNAGAIN_RUN', 3, 'RetriesExhausted', 'failed failed failed'],
  ['--max-retries 1 --rule Idle:0:Count', 'exit 0', 1, 'RetriesExhausted', 'failed failed'],
  ['--max-retries 0 --timeout 50ms --rule Any:0-255:Succeed', 'exec sleep 1000', 124, 'RetriesExhausted', 'failed'],
]) {
  test(`${options} with "${script}" ends as ${reason} ${code}`, async () => {
    const result = await run(`--backoff 0 ${options}`, script);
    expect([result.code, result.reason, result.runs.map(({ outcome }) => outcome).join(' ')]).toEqual([
      code,
      reason,
      outcomes,
    ]);
    expect(result.message.split(':')[0]).toBe(reason);
  });
}

test('rules tell failures with one code apart by their output, in this run only', async () => {
  const config = `rules:
  - {name: DatabaseDown, action: Ignore, onOutput: Connection refused}
  - {name: Syntax, action: Fail, onOutput: Parse error, onExitCodes: {operator: NotIn, values: [1]}, exitCode: 2}`;
  const script =
    'case $RUNAGAIN_RUN in 1) echo Connection refused >&2;; 2) echo Connection refused; exit 0;; 3) echo PHP Parse error;; esac; exit 255';
  const result = await run('--config config --backoff 0 --max-retries 0', script, { dir: scratch({ config }) });
  expect(result.runs.map(({ rule }) => rule)).toEqual(['ExitRule_DatabaseDown', undefined, 'ExitRule_Syntax']);
  expect([result.code, result.runs[2].exitCode]).toEqual([2, 255]);
});

test('onOutput looks at the last 8 KiB only', async () => {
  const dir = scratch({ config: 'rules: {action: Succeed, onOutput: needle}' });
  const codeAfter = async (bytes) =>
    (await run('--config config --restart never', `printf needle; head -c ${bytes} /dev/zero; exit 1`, { dir })).code;
  expect([await codeAfter(8186), await codeAfter(8187)]).toEqual([0, 1]);
});

test('RUNAGAIN_RULE holds several', async () => {
  const result = await run('--backoff 0', 'exit $RUNAGAIN_RUN', {
    env: { RUNAGAIN_RULE: 'A:1:Ignore;B:2:Restart\nC:3:Fail\n' },
  });
  expect(result.runs.map(({ rule }) => rule)).toEqual(['ExitRule_A', 'ExitRule_B', 'ExitRule_C']);
});

test('a stop beats the rules', async () => {
  const worker = start('--rule Done:143:Succeed', IDLE);
  await worker.printed('ready');
  expect([(await worker.stop()).code, worker.reason]).toEqual([143, 'Stopped']);
});
