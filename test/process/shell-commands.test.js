// The processes of --backlog-cmd, which belong to no instance.
import { expect } from 'vitest';
import { needsRoot } from '../support/needs.js';
import { awaitFile, IDLE, run, start, test } from '../support/product.js';

const readBy = (script, options, command) =>
  start(['--backlog-cmd', script, '--backlog-interval', '1h', ...options], command);
const backlogOf = (container, jobs) => container.until(async () => (await container.status()).backlog === jobs);
const isAlive = async (container, file) =>
  (await (await container.enter(['sh', '-c', `kill -0 $(cat ${file})`])).ended).code === 0;

test("beside a single command, it is no run's leftover and no orphan", async () => {
  const script = `echo $$ >pid; echo 3; ${awaitFile('more')}; echo 5; exec sleep 1000`;
  const job = `${awaitFile('pid')}; [ $RUNAGAIN_RUN -lt 5 ] || { ${IDLE}; }`;
  const container = readBy(script, ['-w', '--min-uptime', '0'], job);
  await container.printed('ready');
  container.write('more');
  await backlogOf(container, 5);
  expect([await isAlive(container, 'pid'), container.warnings]).toEqual([true, []]);
  expect((await container.stop()).reason).toBe('Stopped');
});

for (const options of [[], ['--instances', '1']]) {
  for (const [what, first] of [
    ['it exits', ''],
    ['it has killed its keeper and exits', 'kill -9 $PPID; set -- env;'],
  ]) {
    test(`with ${JSON.stringify(options)}, when ${what}, what it left is killed and the run is not`, async () => {
      const script = `set -- setsid; ${first} ($1 sh -c 'echo $$ >pid; exec sleep 1000' &); until [ -s pid ]; do sleep 0.01; done; echo 2`;
      const container = readBy(script, options, IDLE);
      await container.printed('ready');
      await backlogOf(container, 2);
      await container.until(async () => !(await isAlive(container, 'pid')));
      expect(container.runs).toEqual([]);
    });
  }
}

test("it has the program's user, and can open /dev/stdout", async (context) => {
  needsRoot(context);
  const container = readBy('id -u >/dev/stdout', ['--user', '4242'], IDLE);
  await container.printed('ready');
  expect(await backlogOf(container, 4242)).toBe(true);
});

test('without the addon, it is refused', async () => {
  const result = await run('--backlog-cmd true', 'echo ran', {
    setup: 'cp -a "${R%/*}" copy; rm copy/runagain-lib/addon-*',
    launcher: 'copy/runagain',
  });
  expect([result.code, result.stdout, result.message]).toEqual([
    125,
    '',
    expect.stringContaining('--backlog-cmd needs it'),
  ]);
});
