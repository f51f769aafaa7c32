// What the command line and the variables are taken to mean, seen from the run.
import { mkdirSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { awaitFile, Container, IDLE, run, scratch, shell, start, test } from '../support/product.js';

test('a switch takes a true or false before --, and otherwise true is the command', async () => {
  const [valued, bare] = await Promise.all([
    run('--max-runs 1 --keep-leftovers true', ['echo', 'hi']),
    shell('exec $R --max-runs 1 -g false'),
  ]);
  expect([valued.stdout, bare.runs[0].exitCode]).toEqual(['hi\n', 1]);
});

test('150,000 arguments reach the command, alone and in a pool', async () => {
  const script = (flags) => `exec $R --restart never ${flags} -- sh -c 'echo $#' sh $(yes a | head -n 150000)`;
  const results = await Promise.all([shell(script('')), shell(script('--instances 1'))]);
  expect(results.map(({ stdout }) => stdout)).toEqual(['150000\n', '150000\n']);
});

test("a hook's variable keeps the quotes around a path with a space, and loses an env file's", async () => {
  const dir = scratch();
  mkdirSync(`${dir}/my app`);
  writeFileSync(`${dir}/my app/pre.sh`, '#!/bin/sh\ntouch before\n', { mode: 0o755 });
  const env = { RUNAGAIN_BEFORE_RUN: `"${dir}/my app/pre.sh"`, RUNAGAIN_AFTER_RUN: '"/bin/touch ./after"' };
  const result = await run('--restart never', ['true'], { dir, env });
  expect([result.code, result.has('before'), result.has('after')]).toEqual([0, true, true]);
});

test("tini's -w warns of a reaped orphan, -v logs at debug, and its variable gets one warning", async () => {
  const worker = start('-w -v', `(true &); ${IDLE}`, { env: { TINI_KILL_PROCESS_GROUP: '1' } });
  await worker.logged('orphan.reaped');
  expect(worker.warnings.map(({ event }) => event)).toEqual(['config.ignored', 'orphan.reaped']);
  expect(worker.log.map(({ level }) => level)).toContain('debug');
});

test("tini's -p sends runagain that signal when its parent dies", async () => {
  const worker = `trap 'echo stopped; exit 0' TERM; touch up; ${IDLE}`;
  const container = new Container(['sh', '-c', `($R -p TERM -- sh -c "$0" & ${awaitFile('up')}); sleep 1000`, worker]);
  await container.logged('finished');
  expect([container.reason, container.lines.at(-1)]).toEqual(['Stopped', 'stopped']);
});
