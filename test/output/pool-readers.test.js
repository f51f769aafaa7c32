import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { awaitFile, IDLE, shell, start, test } from '../support/product.js';
import { Reader, sequence, statusField } from '../support/reader.js';

/** Shell: the instance that gets here first always runs `one`, and the others always run `others`. */
const roles = (one, others) =>
  `ln -s $RUNAGAIN_INSTANCE chosen 2>/dev/null; if [ $(readlink chosen) = $RUNAGAIN_INSTANCE ]; then ${one}; else ${others}; fi`;

test('a flood that the reader cannot keep up with starves no other instance', async () => {
  const reader = new Reader();
  const script = roles('exec yes flood', `${awaitFile('go')}; seq 50000; ${IDLE}`);
  const worker = start('--instances 2', script, { setup: `exec >${reader.path}` });
  await worker.until(() => reader.take() && reader.text.includes('flood'));
  worker.write('go');
  await worker.until(() => reader.take(64 * 1024) && reader.text.includes('ready'));
  expect(reader.text.replaceAll('flood\n', '').startsWith(sequence(50_000))).toBe(true);
});

test('with a stalled reader, only the instance that is 1 MiB behind waits, and nothing is lost', async () => {
  const reader = new Reader();
  const script = roles('seq 10000; echo >>loud', `${awaitFile('go')}; echo quiet; echo >>quiet`);
  const worker = start('--instances 2 --min-uptime 0 --max-runs 60', script, { setup: `exec >${reader.path}` });
  await worker.logged('output.congested');
  worker.write('go');
  await worker.until(() => worker.read('quiet').length === 60);
  expect(worker.read('loud').length).toBeLessThan(30);
  const text = await reader.takeAll();
  expect(text.replaceAll('quiet\n', '') === sequence(10_000).repeat(60)).toBe(true);
  expect(text.match(/quiet/g)).toHaveLength(60);
});

test("a stalled reader stops the watches' clock only for the instance that it blocks", async () => {
  const reader = new Reader();
  const script = roles('exec yes', 'exec sleep 1000');
  const worker = start('--instances 2 --timeout 500ms --backoff 0', script, { setup: `exec >${reader.path}` });
  await worker.logged('run.ended', 3);
  expect(new Set(worker.runs.map(({ instance }) => instance)).size).toBe(1);
  reader.close();
  await worker.until(() => new Set(worker.runs.map(({ instance }) => instance)).size === 2);
});

test('a stalled stdout holds up neither stderr nor a stop', async () => {
  const reader = new Reader();
  const script = `trap 'echo bye >&2; exit 0' TERM; yes & echo up >&2; wait`;
  const worker = start('--instances 3', script, { setup: `exec >${reader.path}` });
  await worker.until(() => worker.stderr.match(/^up$/gm)?.length === 3);
  await worker.signal('SIGTERM');
  await worker.logged('finished');
  reader.close();
  expect([(await worker.ended).code, worker.stderr.match(/^bye$/gm).length]).toEqual([0, 3]);
});

test('a reader that has gone costs a pool one warning', async () => {
  const result = await shell('{ $R --instances 3 --max-runs 2 seq 100000; echo $? >code; } | :');
  expect([result.read('code'), result.runs.length]).toEqual(['0\n', 6]);
  expect(result.warnings.map(({ event }) => event)).toEqual(['stdout.failed']);
});

test('endless lines and floods of empty ones leave memory and descriptors flat', async () => {
  const flood = `head -c 40M /dev/zero; yes '' | head -c 2M; echo >>done`;
  const worker = start('--instances 4 --prefix', `echo >>up; ${awaitFile('go')}; ${flood}; exec sleep 1000`, {
    setup: 'exec >/dev/null',
  });
  await worker.until(() => worker.read('up').length === 4);
  await worker.status();
  const pid = await worker.pid();
  const measure = () => ({ memory: statusField(pid, 'VmHWM'), descriptors: readdirSync(`/proc/${pid}/fd`).length });
  const before = measure();
  worker.write('go');
  await worker.until(() => worker.read('done').length === 4);
  expect(measure().memory - before.memory).toBeLessThan(8 * 1024);
  expect(measure().descriptors).toBeLessThanOrEqual(before.descriptors);
});

test('recycling with --overlap gives its pipes back', async () => {
  const pool = (options) => start(`--instances 8 --overlap ${options}`, 'echo -n run; exec sleep 1000');
  const descriptors = async (worker) => readdirSync(`/proc/${await worker.pid()}/fd`).length;
  // The count moves while runs come and go, so the baseline is from a pool at rest.
  const [resting, recycling] = [pool(''), pool('--max-lifetime 30ms --min-uptime 0 --ready-after 0')];
  await resting.until(async () => (await resting.exec('status')).stdout.match(/^main:\d +running/gm)?.length === 8);
  const atRest = await descriptors(resting);
  await recycling.logged('run.ended', 100);
  expect((await recycling.exec('pause')).code).toBe(0);
  await recycling.until(async () => (await descriptors(recycling)) <= atRest);
  expect(new Set((await recycling.stop()).lines)).toEqual(new Set(['run']));
});

test('the number of threads does not grow with the number of instances', async () => {
  const threads = async (instances) => {
    const worker = start(`--instances ${instances}`, 'echo ready; exec sleep 1000');
    await worker.until(() => worker.lines.length === instances);
    return statusField(await worker.pid(), 'Threads');
  };
  expect(await threads(32)).toBe(await threads(1));
});
