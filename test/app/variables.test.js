// What the runs get from --env-file, and from variables in a config file.
import { rmSync } from 'node:fs';
import { expect } from 'vitest';
import { awaitFile, Container, RUNAGAIN, run, scratch, start, test } from '../support/product.js';

const withFile = (yaml, files = {}, env = {}) =>
  new Container([RUNAGAIN, '--termination-log', 'message', '--config', 'c.yaml'], {
    dir: scratch({ 'c.yaml': yaml, ...files }),
    env,
  }).ended;

test('a command and its environment have their variables filled in', async () => {
  const yaml = `programs:
    a: {restart: never, command: 'sh show --queue=$QUEUE', environment: {DB: "\${URL}/1"}}`;
  const { lines, code } = await withFile(yaml, { show: 'echo "$1 $DB"' }, { QUEUE: 'a b', URL: 'redis://r' });
  expect([lines, code]).toEqual([['--queue=a b redis://r/1'], 0]);
});

test('a pattern that no shell would expand is refused, with the fix', async () => {
  const { code, message } = await withFile('programs: {a: {command: rm -f dir/*, schedule: "* * * * * *"}}');
  expect([code, message]).toEqual([125, expect.stringMatching(/^InvalidConfig: .*unquoted "\*".*use sh -c/)]);
});

test("an env file beats the container's variables, a later file beats it, and environment beats them all", async () => {
  const yaml = `envFile: [one.env, two.env]
programs: {a: {restart: never, command: 'sh show $C', environment: {D: own}, afterRun: 'echo $B >hook'}}`;
  const files = { 'one.env': 'B=one\nC=one\nD=one', 'two.env': 'C=two\nD=two', show: 'echo $A $B $C $D $1' };
  const ended = await withFile(yaml, files, { A: 'outer', B: 'outer' });
  expect([ended.lines, ended.read('hook')]).toEqual([['outer one two own two'], 'one\n']);
});

test('each run reads the env file again, and gets the last good values while it is gone', async () => {
  const script = `echo "run $RUNAGAIN_RUN: $V"; ${awaitFile('end$RUNAGAIN_RUN')}`;
  const worker = start('--env-file .env --max-runs 5', script, { dir: scratch({ '.env': 'V=old' }) });
  const changes = [
    () => worker.write('.env', 'V=new'),
    () => rmSync(worker.path('.env')),
    () => {},
    () => worker.write('.env', 'V=back'),
    () => {},
  ];
  for (const [index, change] of changes.entries()) {
    await worker.printed(`run ${index + 1}:`);
    change();
    worker.write(`end${index + 1}`);
  }
  await worker.ended;
  expect(worker.lines.map((line) => line.slice(7))).toEqual(['old', 'new', 'new', 'new', 'back']);
  expect(worker.warnings).toMatchObject([{ event: 'env-file.unreadable' }]);
});

test('an env file that is missing at the start is refused', async () => {
  const { code, stdout, message } = await run('--env-file .env', 'echo ran');
  expect([code, stdout, message]).toEqual([125, '', expect.stringMatching(/^InvalidConfig: .*cannot read .env/)]);
});
