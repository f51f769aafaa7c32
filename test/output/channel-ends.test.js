// What becomes of an instance's pipes when an overlap or a scale-down is done with them.
import { execSync } from 'node:child_process';
import { expect } from 'vitest';
import { awaitFile, start, test } from '../support/product.js';
import { Reader } from '../support/reader.js';

const LEAVES = `(trap '' TERM; : >up.$RUNAGAIN_RUN; ${awaitFile('go')}; echo out $RUNAGAIN_RUN; echo err $RUNAGAIN_RUN >&2; printf last) &
  exec sleep 1000`;
const pipesOf = (pid) => Number(execSync(`ls -l /proc/${pid}/fd 2>/dev/null | grep -c pipe:`));

for (const [what, options, command, runs] of [
  ['an overlap', '--instances 1 --overlap --ready-after 0', 'restart', 1],
  ['a scale-down', '--instances 2', 'scale 1', 2],
]) {
  test(`with --keep-leftovers, leftovers print on after ${what}, and their pipes are freed when they go`, async () => {
    const worker = start(`--keep-leftovers ${options}`, LEAVES);
    await worker.until(() => worker.has('up.1') && worker.has(`up.${runs}`));
    expect((await worker.exec(...command.split(' '))).code).toBe(0);
    await worker.status();
    const pid = await worker.pid();
    const lingering = pipesOf(pid);
    worker.write('go');
    await worker.until(() => worker.lines.includes('last') && worker.stderr.match(/^err \d$/gm)?.length === 2);
    await worker.until(() => worker.lines.filter((line) => line.startsWith('out')).length === 2);
    await worker.until(() => pipesOf(pid) === lingering - 2);
    expect((await worker.stop()).lines.sort()).toEqual(['last', 'last', 'out 1', 'out 2']);
  });
}

test('with --keep-leftovers and a stalled reader, recycling keeps no dead pipes open', async () => {
  const options = '--instances 1 --overlap --keep-leftovers --max-lifetime 10ms --min-uptime 0 --ready-after 0';
  const worker = start(options, 'cat lines; exec sleep 1000', {
    setup: `seq 12000 >lines; exec >${new Reader().path}`,
  });
  await worker.logged('run.ended', 40);
  await worker.until(async () => pipesOf(await worker.pid()) < 30);
  expect(worker.code).toBeUndefined();
});

test('when nobody reads stdout, recycling stops adding to what waits, and runs print again once somebody does', async () => {
  const reader = new Reader();
  const options = '--instances 4 --overlap --max-lifetime 30ms --min-uptime 0 --ready-after 0';
  const script = 'if [ -e calm ]; then echo calm; else cat lines; fi; exec sleep 1000';
  const worker = start(options, script, { setup: `seq 12000 >lines; exec >${reader.path}` });
  await worker.logged('run.ended', 150);
  worker.write('calm');
  await worker.logged('run.ended', worker.runs.length + 16);
  await worker.until(() => reader.take() && reader.text.includes('calm\n'));
  await worker.signal('SIGTERM');
  const text = await reader.takeAll();
  expect([text.includes('\0'), text.length < 5 * 1024 * 1024]).toEqual([false, true]);
});
