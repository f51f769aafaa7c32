import { expect } from 'vitest';
import { childrenOf, run, scratch, start, test } from '../../support/product.js';

async function held(...args) {
  const container = start(...args);
  await container.logged('held');
  return container;
}

for (const [options, command, code, reason, ready] of [
  ['--hold success --restart on-failure', ['true'], 0, 'Completed', true],
  ['--hold failure --max-retries 0', 'exit 5', 5, 'RetriesExhausted', false],
  ['--hold always --rule Bad:78:Fail', 'exit 78', 78, 'ExitRule_Bad', false],
  ['--hold failure', ['missing'], 127, 'StartError', false],
]) {
  test(`${options} holds as ${reason}, and the stop keeps the reason and the code`, async () => {
    const container = await held(`${options} --stop-exit-code 99`, command);
    expect(await container.status()).toMatchObject({ state: 'held', ready, reason, exitCode: code });
    expect(container.message.split(':')[0]).toBe(reason);
    expect([(await container.stop()).code, container.reason, container.message.split(':')[0]]).toEqual([
      code,
      reason,
      reason,
    ]);
  });
}

test('it does not hold for the other result, or for a bad setting', async () => {
  expect((await run('--hold success --restart never', ['false'])).code).toBe(1);
  expect((await run('--hold failure --restart never', ['true'])).code).toBe(0);
  expect((await run('--hold always --backoff x', ['true'])).code).toBe(125);
});

test('a hold still reaps', async () => {
  const container = await held('--hold always --restart never', ['true']);
  await (await container.enter(['sh', '-c', 'for i in 1 2 3; do (true &); done'])).ended;
  const pid = await container.pid();
  await container.until(() => childrenOf(pid).length === 0);
  expect((await container.status()).state).toBe('held');
});

test('--restart-on leaves a hold with a fresh count', async () => {
  const container = await held(
    '--hold failure --max-retries 1 --backoff 0 --restart-on HUP',
    'echo $RUNAGAIN_RUN:$RUNAGAIN_FAILURES; exit 1',
  );
  await container.signal('SIGHUP');
  await container.logged('held', 2);
  expect((await container.stop()).lines).toEqual(['1:0', '2:1', '3:0', '4:1']);
});

test('a named state directory remembers a held success, for the same command only', async () => {
  const dir = scratch();
  const life = async (word, ending = 'SIGTERM') => {
    const container = await held('--hold success --restart on-failure --state-dir state', ['echo', word], { dir });
    await container.status();
    return container.stop(ending);
  };
  expect((await life('train', 'SIGKILL')).lines).toEqual(['train']);
  for (const again of [await life('train'), await life('train')]) {
    expect([again.lines, again.code, again.warnings]).toEqual([[], 0, []]);
    expect(again.events('held')[0].msg).toMatch(/already succeeded in run 1/);
  }
  expect((await life('other')).lines).toEqual(['other']);
});

test('a held failure is not remembered', async () => {
  const dir = scratch();
  const life = async () =>
    (await held('--hold always --restart never --state-dir state', 'echo $RUNAGAIN_RUN; exit 1', { dir })).stop();
  expect([(await life()).lines, (await life()).lines]).toEqual([['1'], ['2']]);
});

test('a remembered success holds only while --hold-key stays the same', async () => {
  const dir = scratch();
  const works = async (key) => {
    const container = await held(`--hold success --restart on-failure --state-dir state ${key}`, 'echo work', { dir });
    return (await container.stop()).lines.length;
  };
  const counts = [];
  for (const key of ['', '--hold-key a', '--hold-key a', '--hold-key b', '']) counts.push(await works(key));
  expect(counts).toEqual([1, 1, 0, 1, 1]);
});

test("a pool's held success is remembered, for the same instances only", async () => {
  const dir = scratch();
  const works = async (instances) => {
    const options = `--hold success --restart on-failure --state-dir state --instances ${instances}`;
    const container = start(options, 'echo work', { dir });
    await container.until(async () => (await container.exec('status', '--json')).stdout.includes('"state":"held"'));
    return (await container.stop('SIGKILL')).lines.length;
  };
  expect([await works(2), await works(2), await works(3)]).toEqual([2, 0, 3]);
});
