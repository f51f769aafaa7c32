// What /proc/1/environ and /proc/1/cmdline show. Cron jobs and ECS scripts read the container's variables there.
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { Container, PATH, RUNAGAIN, run, test } from '../support/product.js';

// Each of these would break the supervisor if Node acted on it.
const HOSTILE = [
  'NODE_OPTIONS=--require=/missing.js',
  'OPENSSL_CONF=/bin/sh',
  'NODE_DEBUG=*',
  'NODE_ICU_DATA=/missing',
];
const USUAL = [`PATH=${PATH}`, 'a.b=two\nlines', 'EMPTY=', 'TEXT=naïve', `LONG=${'x'.repeat(300)}`, ...HOSTILE];

async function entriesOf(file, variables, launcher = RUNAGAIN) {
  const argv = ['env', '-i', ...variables, launcher, '--restart', 'never', '--', '/bin/cat', file];
  const result = await new Container(argv).ended;
  expect([result.code, result.warnings], result.stderr).toEqual([0, []]);
  return result.stdout.split('\0').slice(0, -1);
}

describe.each([
  ['the launcher', RUNAGAIN],
  ['the npm command', join(ROOT, 'bin/runagain')],
])('under %s', (_name, launcher) => {
  test("/proc/1/environ is exactly the container's environment", async () => {
    // Three lengths, because the npm command passes it in base64.
    for (const last of ['A=', 'A=1', 'A=12'])
      expect(await entriesOf('/proc/1/environ', [...USUAL, last], launcher)).toEqual([...USUAL, last]);
  });

  test("the command has those, and none of the launcher's", async () => {
    const seen = await entriesOf('/proc/self/environ', USUAL, launcher);
    expect(seen).toEqual([...USUAL, 'RUNAGAIN_RUN=1', 'RUNAGAIN_FAILURES=0']);
  });
});

test('an environment of half a megabyte is whole', async () => {
  const variables = ['A', 'B', 'C', 'D'].map((name) => `${name}=${name.repeat(125_000)}`);
  expect((await entriesOf('/proc/1/environ', variables)).join() === variables.join()).toBe(true);
});

test('a tiny one is followed by a filler, never by an empty entry', async () => {
  const filler = expect.stringMatching(/^_=_*$/);
  expect(await entriesOf('/proc/1/environ', [])).toEqual([filler]);
  expect(await entriesOf('/proc/1/environ', ['A=1'])).toEqual(['A=1', filler]);
});

test('bytes that are not UTF-8 are kept', async () => {
  const setup = String.raw`export RAW="$(printf '\377\376')"`;
  const result = await run('--restart never', ['cat', '/proc/1/environ'], { setup });
  expect(result.bytes.toString('latin1').split('\0')).toContain('RAW=\xff\xfe');
});

test('/proc/1/cmdline is the word runagain', async () => {
  // A standalone copy's loader has a word of its own.
  const words = process.env.TEST_STANDALONE ? ['runagain', 'runagain'] : ['runagain'];
  expect((await entriesOf('/proc/1/cmdline', USUAL)).filter(Boolean)).toEqual(words);
});
