// Where supervisord's servers listen, and their first client.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { UNSHARE } from '../support/product.js';
import { idle, program, test } from '../support/supervisord-pair.js';

// The real one refuses an IPv6 address, and gives a name its IPv4 address.
for (const [host, inUrl, listening] of [
  ['[::1]', '[::1]', '[::1]'],
  ['::1', '[::1]', '[::1]'],
  ['both', 'both', '127.0.0.1'],
]) {
  test(`port=${host}:9001 listens on ${listening}, and programs are given a URL that works`, async (pair, context) => {
    needs(context, 'IPv6 and ip', `${UNSHARE.join(' ')} --net sh -c 'ip link set lo up; ip address | grep ::1'`);
    pair.write('hosts', '::1 both\n127.0.0.1 both\n');
    const pidAt = (url) => `bin/supervisorctl -c main.conf -s "${url}" pid`;
    const url = '$SUPERVISOR_SERVER_URL';
    pair.write('ask', `echo "${url}"; ${pidAt(url)}; ${pidAt(`http://${listening}:9001`)}; kill 1`);
    const sections = `[supervisord]\nnodaemon=true\n[supervisorctl]\n[inet_http_server]\nport=${host}:9001\n`;
    pair.write('main.conf', sections + program('ask', 'sh ask', 'stdout_logfile=answers'));
    const setup = 'ip link set lo up; mount --bind hosts /etc/hosts';
    pair.launch(['--net', 'sh', '-c', `${setup}; exec bin/supervisord -c main.conf`]);
    await pair.ended;
    expect(pair.read('answers')).toBe(`http://${inUrl}:9001\n1\n1\n`);
  });
}

test('a first client that takes the last descriptor ends nothing', async (pair, context) => {
  needs(context, 'prlimit');
  pair.configure(idle('web'));
  pair.launch();
  await pair.until(() => pair.read('main.log').includes('success: web'));
  const limitFiles = (most) => execFileSync('prlimit', ['--pid', String(pair.pid), `--nofile=${most}:`]);
  const open = readdirSync(`/proc/${pair.pid}/fd`).map(Number);
  limitFiles(Array.from({ length: 1000 }).findIndex((_none, fd) => !open.includes(fd)) + 1);
  await pair.states();
  limitFiles(1024);
  expect(await pair.states()).toEqual(['web RUNNING']);
});
