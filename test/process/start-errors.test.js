import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { needsRoot } from '../support/needs.js';
import { awaitFile, cli, IDLE, RUNAGAIN, run, scratch, start, test } from '../support/product.js';

function patchedTrue(change) {
  const binary = readFileSync('/bin/true');
  change(binary);
  return binary;
}

for (const [program, content, mode, code, cause] of [
  ['missing', null, 0, 127, /not found on PATH. Install it, or give its full path(?!.*\/bin)/],
  ['./missing', null, 0, 127, /file was not found/],
  ['php worker.php --token=secret', null, 0, 127, /^StartError: php .*has a space/],
  ['TOKEN=secret', null, 0, 127, /^StartError: TOKEN= .*assignment/],
  ['/etc', null, 0, 126, /is a directory/],
  ['./job', '#!/bin/sh\n', 0o644, 126, /not executable.*chmod \+x/],
  ['./job', '#!/opt/absent/php\n', 0o755, 127, /interpreter \/opt\/absent\/php was not found/],
  ['./job', '#!/usr/bin/env absent\n', 0o755, 127, /interpreter absent was not found on PATH/],
  ['./job', '#!/bin/sh\r\necho hi\r\n', 0o755, 127, /Windows \(CRLF\) line ends/],
  ['./job', '#!/usr/bin/env sh\r\necho hi\r\n', 0o755, 127, /Windows \(CRLF\) line ends/],
  ['./job', patchedTrue((binary) => binary.writeUInt16LE(2, 18)), 0o755, 126, /another CPU/],
  [
    './job',
    patchedTrue((binary) => binary.write('/no-', binary.indexOf('/ld-'))),
    0o755,
    127,
    /dynamic loader is missing/,
  ],
]) {
  test(`${program} exits ${code} at once, saying ${cause}`, async () => {
    const dir = scratch(content === null ? {} : { job: content });
    if (content !== null) chmodSync(join(dir, 'job'), mode);
    const result = await run('', [program], { dir });
    expect([result.code, result.reason, result.runs.length]).toEqual([code, 'StartError', 1]);
    expect(result.message).toMatch(cause);
    expect(result.message + result.stderr).not.toContain('secret');
  });
}

test('a command that vanishes later is an ordinary failure', async () => {
  const result = await run('--max-retries 2 --backoff 0', ['./job'], { dir: scratch({ job: '#!/bin/sh\nrm job' }) });
  expect([result.code, result.reason, result.runs.length]).toEqual([127, 'RetriesExhausted', 4]);
});

test('a start that fails for ever, with no backoff and no cap, can still be stopped', async () => {
  const dir = scratch({ job: '#!/bin/sh\nrm job' });
  const looping = start('--max-retries unlimited --backoff 0', ['./job'], { dir });
  await looping.logged('run.ended', 50);
  expect([(await looping.stop()).code, looping.reason]).toEqual([127, 'Stopped']);
});

test('a failed fork is retried, and the command runs once there is room', async (context) => {
  needsRoot(context); // to be a user that the limit on processes binds
  const user = ['--reuid=54321', '--regid=54321', '--clear-groups'];
  const options = [...user, RUNAGAIN, '--backoff', '10ms', '--backoff-max', '10ms', '--max-retries', 'unlimited'];
  const script = `[ $RUNAGAIN_RUN = 1 ] || { ${IDLE}; }; echo first; ${awaitFile('go')}`;
  const worker = start([], script, { launcher: 'sh', setup: `shift 3; exec setpriv ${options.join(' ')} "$@"` });
  await worker.printed('first');
  const limit = async (most) =>
    (await worker.enter(['setpriv', ...user, 'prlimit', '--pid', '1', `--nproc=${most}:`])).ended;
  await limit(1);
  worker.write('go');
  await worker.until(() => worker.stderr.includes('fork failed'));
  await limit(1000);
  await worker.printed('ready');
  expect(worker.runs[1]).toMatchObject({ outcome: 'failed', exitCode: 126 });
});

test('a bad option exits 125 before anything runs, naming the option, the value and the fix', async () => {
  const result = await run('--max-retries many', 'echo ran');
  expect([result.code, result.stdout, result.reason]).toEqual([125, '', 'InvalidConfig']);
  expect(result.message).toMatch(/^InvalidConfig: --max-retries: "many" is not a whole number\. Use one of 0 or more/);
  expect(result.stderr).not.toMatch(/\bat .*:\d+:\d+/);
});

test('no command exits 125 with the usage', async () => {
  const result = await cli('');
  expect([result.code, result.log[0].msg]).toEqual([125, expect.stringContaining('-- COMMAND')]);
});

test('--help is grouped and has examples, and --version gives the version, the commit and Node', async () => {
  expect((await cli('--help')).stdout).toMatch(/Restarting:[^]*Signals and stopping:[^]*Watching a run:[^]*Examples:/);
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url)));
  const printed = (await cli('--version')).stdout.replace(/commit ([\da-f]{12}(-modified)?|unknown)/, 'commit C');
  expect(printed).toBe(`${version} (commit C, Node ${process.versions.node})\n`);
});

for (const [what, keys, mend] of [
  ['command', 'command=./later/job', 'mkdir new; cp job new; mv new later'],
  ['directory', 'command=../job\ndirectory=later', 'mkdir later'],
  ['interpreter', 'command=./script\nenvironment=PATH="%(here)s/later"', 'mkdir later; ln -s /bin/sh later/tool'],
]) {
  test(`a program of a supervisord file whose ${what} is missing is retried, and starts once it is there`, async () => {
    const dir = scratch({
      's.conf': `[program:a]\n${keys}\nstartretries=100000\nautorestart=false`,
      job: '#!/bin/sh\necho ran',
      script: '#!/usr/bin/env tool\necho ran',
    });
    const container = start('--config s.conf --backoff 20ms --backoff-max 20ms', [], { dir });
    await container.logged('run.ended', 2);
    await container.enter(['sh', '-c', mend]);
    expect([(await container.ended).code, container.lines]).toEqual([0, ['ran']]);
  });
}
