import { chmodSync } from 'node:fs';
import { expect } from 'vitest';
import { needsRoot } from '../../support/needs.js';
import { awaitFile, cli, IDLE, RUNAGAIN, run, start, test } from '../../support/product.js';
import { execAs } from '../../support/control.js';

const logsOf = ({ dir }, options) => cli(`logs --state-dir state ${options}`, { dir });

test('--tail prints the last lines of a run, whether or not the last one is ended', async () => {
  const ended = await run('--state-dir state --max-runs 2', 'seq 3; [ $RUNAGAIN_RUN = 1 ] || printf end');
  const cases = {
    '--tail 2': '3\nend',
    '-n 1 --previous': '3\n',
    '--tail 0': '',
    '--tail 9': '1\n2\n3\nend',
    '--tail all': '1\n2\n3\nend',
  };
  for (const [options, stdout] of Object.entries(cases))
    expect(await logsOf(ended, options), options).toMatchObject({ code: 0, stdout, stderr: '' });
  expect(await logsOf(ended, '--tail few')).toMatchObject({
    code: 125,
    stderr: expect.stringContaining('Give a number of lines'),
  });
});

test('--tail reads back across the end of a full log, and says so when lines that it wants were dropped', async () => {
  const ended = await run('--state-dir state --max-runs 1 --log-max-size 256Ki', 'seq 100000');
  const all = await logsOf(ended, '');
  const most = all.lines.length - 1;
  expect(await logsOf(ended, `--tail ${most}`)).toMatchObject({ lines: all.lines.slice(1), stderr: '' });
  expect(await logsOf(ended, '--tail 99999')).toMatchObject({
    stdout: all.stdout,
    stderr: expect.stringContaining('were dropped'),
  });
});

test('with --follow, --tail shortens what each instance has printed', async () => {
  const pool = start('--instances 2', `seq 3; ${awaitFile('go')}`);
  await pool.until(async () => (await pool.exec('logs', '--list')).stdout.match(/ 38 /g)?.length === 2);
  const follower = await pool.enter([RUNAGAIN, 'logs', '--follow', '--tail', '1']);
  await follower.until(() => follower.lines.length >= 2);
  expect(follower.lines.toSorted()).toEqual(['main:0 | 3', 'main:1 | 3']);
});

test('with --follow, a later run is printed whole', async () => {
  const worker = start('', `seq 3; ${awaitFile('go$RUNAGAIN_RUN')}`);
  await worker.until(async () => (await worker.exec('logs')).lines.length === 3);
  const follower = await worker.enter([RUNAGAIN, 'logs', '-f', '--tail', '1']);
  await follower.printed('3');
  worker.write('go1');
  await follower.until(() => follower.lines.length >= 4);
  expect(follower.lines).toEqual(['3', '1', '2', '3']);
});

test('a user who may not read the output is told why, and who may', async (context) => {
  needsRoot(context);
  const worker = start('--state-dir state', IDLE);
  await worker.until(async () => (await worker.exec('logs')).stdout);
  for (const mode of [0o700, 0o755]) {
    chmodSync(worker.path('state'), mode);
    for (const options of [[], ['--follow'], ['--state-dir', 'state']]) {
      expect(await execAs(worker, 1234, 'logs', ...options)).toMatchObject({
        code: 1,
        stdout: '',
        stderr: expect.stringMatching(/^runagain: uid 1234 may not read .*state\. .*secrets.* Run this as uid 0,.*\n$/),
      });
    }
  }
});
