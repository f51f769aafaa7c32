// package.json promises Node 20, and its early releases differ from the one that the other tests run on.
import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { HEAD } from '../support/daemon.js';
import { needs } from '../support/needs.js';
import { Container, PATH, RUNAGAIN, run, scratch, test } from '../support/product.js';

const BIN = join(tmpdir(), 'runagain-oldest-node/bin');

/** Returns the directory of a copy that runs on that Node. */
function install(context) {
  needs(context, 'Node 20.1 (see .ci/run)', `test -x '${BIN}/node'`);
  const home = join(scratch(), 'installed');
  execFileSync(RUNAGAIN, ['install', home]);
  execFileSync('ln', ['-sfn', join(BIN, 'node'), join(home, 'runagain-lib/node')]);
  return home;
}

test('Node 20.1 runs a pool with a named state directory', async (context) => {
  const launcher = join(install(context), 'runagain');
  const result = await run('--restart never --instances 2 --state-dir state', 'readlink /proc/1/exe', { launcher });
  expect([result.code, result.lines, result.warnings]).toEqual([0, Array(2).fill(join(BIN, 'node')), []]);
});

test('Node 20.1 stands in for supervisord, and serves a log file', async (context) => {
  const home = install(context);
  for (const name of ['supervisord', 'supervisorctl']) symlinkSync('runagain', join(home, name));
  const program = `[program:a]\ncommand=sh -c "readlink /proc/1/exe; exec sleep 1000"\nstdout_logfile=a.log\n`;
  const dir = scratch({ 'supervisord.conf': HEAD + program });
  const server = new Container(['supervisord', '-n'], { dir, env: { PATH: `${home}:${PATH}` } });
  await server.until(() => server.read('a.log') || server.code !== undefined);
  const tail = await (await server.enter(['supervisorctl', 'tail', 'a'])).ended;
  expect([tail.lines, (await server.stop()).code]).toEqual([[join(BIN, 'node')], 0]);
});
