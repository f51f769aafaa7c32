import { mkdirSync } from 'node:fs';
import { expect } from 'vitest';
import { awaitFile, IDLE, scratch, start, test } from '../../support/product.js';

const sh = (script) => ['sh', '-c', script];
const startFile = (config, options = '', command = [], dir = scratch()) =>
  start(`--config ${scratch({ 'c.json': JSON.stringify(config) })}/c.json ${options}`, command, { dir });
const readyCount = (container) => container.lines.filter((line) => line.endsWith('ready')).length;

test('each program has its own command, instances, directory and variables', async () => {
  const dir = scratch();
  mkdirSync(`${dir}/app`);
  const script = 'echo "$RUNAGAIN_PROGRAM $RUNAGAIN_INSTANCE $0 ${PWD##*/} $QUEUE"';
  const programs = {
    mail: {
      command: `sh -c '${script}' n$(RUNAGAIN_INSTANCE)`,
      instances: 2,
      directory: 'app',
      environment: { QUEUE: 'é 1' },
    },
    other: { command: [...sh(script), 'x'], directory: '/usr', maxRuns: 2 },
  };
  const result = await startFile({ maxRuns: 1, prefix: true, programs }, '', [], dir).ended;
  expect(result.lines.toSorted()).toEqual([
    'mail:0 | mail 0 n0 app é 1',
    'mail:1 | mail 1 n1 app é 1',
    'other:0 | other 0 x usr ',
    'other:0 | other 0 x usr ',
  ]);
  expect([result.code, result.reason]).toEqual([0, 'Completed']);
});

test('programs start by priority and stop in reverse: equals together, and each priority after the last has drained', async () => {
  const stopping = (name, wait) => sh(`trap 'touch ${name}; ${wait}; echo ${name} >>order; exit 0' TERM; ${IDLE}`);
  const container = startFile({
    programs: {
      // Each of these two ends only once the other has been signalled.
      a: { command: stopping('a', `${awaitFile('b')}; ${awaitFile('go')}`) },
      b: { command: stopping('b', awaitFile('a')) },
      first: { command: stopping('first', 'true'), priority: 1 },
    },
  });
  await container.until(() => readyCount(container) === 3);
  const { instances } = await container.status();
  expect(instances.toSorted((one, other) => one.run - other.run)[0].program).toBe('first');
  await container.signal('SIGTERM');
  await container.logged('run.ended');
  await container.status();
  expect(container.has('first')).toBe(false);
  container.write('go');
  await container.ended;
  expect([container.code, container.read('order')]).toEqual([0, 'b\na\nfirst\n']);
});

test('a program that fails for good ends the container with its code and its name, once the others have drained', async () => {
  const result = await startFile({
    programs: {
      web: { command: sh(`trap 'echo drained; exit 0' TERM; touch up; ${IDLE}`) },
      mail: { command: sh(`${awaitFile('up')}; exit 7`), maxRetries: 1, backoff: 0 },
    },
  }).ended;
  expect([result.code, result.reason, result.lines.at(-1)]).toEqual([7, 'RetriesExhausted', 'drained']);
  expect(result.message).toMatch(/^RetriesExhausted.*mail/);
});

test('a program that is not essential may fail, and is stopped when the essential ones have finished', async () => {
  const container = startFile({
    restart: 'never',
    readyAfter: 0,
    programs: {
      job: { command: sh(awaitFile('go')) },
      broken: { command: 'false', essential: false },
      sidecar: { command: sh(`trap 'echo drained; exit 0' TERM; ${IDLE}`), essential: false },
    },
  });
  await container.logged('run.ended');
  await container.printed('ready');
  await container.ready();
  container.write('go');
  await container.ended;
  expect([container.code, container.reason, container.lines.at(-1)]).toEqual([0, 'Completed', 'drained']);
});

test("a signal recycles the program that has it as restartOn, and is forwarded or rewritten by each other's own rules", async () => {
  const script = (name) =>
    sh(`for s in HUP USR1; do trap "echo ${name} $s" $s; done; trap 'echo ${name} TERM; exit 0' TERM; ${IDLE}`);
  const container = startFile({
    programs: {
      a: { command: script('a'), restartOn: 'HUP' },
      b: { command: script('b') },
      c: { command: script('c'), rewrite: 'HUP:USR1' },
    },
  });
  await container.until(() => readyCount(container) === 3);
  await container.signal('SIGHUP');
  await container.until(() => container.lines.length === 7);
  expect(container.lines.filter((line) => line !== 'ready').toSorted()).toEqual(['a TERM', 'b HUP', 'c USR1']);
});

test('a COMMAND runs in place of the programs, with its bytes untouched', async () => {
  const result = await startFile({ instances: 3, programs: { a: { command: 'echo a' } } }, '--restart never', [
    'printf',
    'b',
  ]).ended;
  expect([result.code, result.stdout]).toEqual([0, 'b']);
});

test('a mistake in one program starts none', async () => {
  const result = await startFile({ programs: { a: { command: 'echo ran' }, b: { command: 'x | y' } } }).ended;
  expect([result.code, result.stdout, result.message]).toEqual([
    125,
    '',
    expect.stringMatching(/^InvalidConfig.*b.command.*sh -c/),
  ]);
});

test('a directory that is missing is named', async () => {
  const result = await startFile({ maxRetries: 0, programs: { a: { command: 'true', directory: '/no/such' } } }).ended;
  expect([result.code > 0, result.message]).toEqual([true, expect.stringContaining('/no/such')]);
});
