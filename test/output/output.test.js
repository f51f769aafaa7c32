import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { awaitFile, IDLE, run, scratch, shell, start, test } from '../support/product.js';
import { Reader, sequence, statusField } from '../support/reader.js';

const binary = randomBytes(3_000_000);

for (const [destination, ending] of [
  ['a socket', ''],
  ['a pipe', '| cat'],
  ['a file', '>out; cat out'],
]) {
  test(`binary output reaches ${destination} byte for byte, across runs and at exit`, async () => {
    const result = await shell(`$R --max-runs 3 cat binary ${ending}`, { dir: scratch({ binary }) });
    expect(result.bytes.equals(Buffer.concat([binary, binary, binary]))).toBe(true);
  });
}

test('stdout and stderr stay apart, and --log-level silent adds nothing', async () => {
  const result = await run('--max-runs 2 --log-level silent', 'printf out; printf err >&2');
  expect([result.stdout, result.stderr]).toEqual(['outout', 'errerr']);
});

test('when both lead to one place, their order is kept', async () => {
  const script = 'i=0; while [ $i -lt 2000 ]; do echo $((i+=1)); echo $((i+=1)) >&2; done';
  expect((await shell(`$R --restart never --log-level silent sh -c '${script}' 2>&1 | cat`)).stdout).toBe(
    sequence(2000),
  );
});

test("each log line starts on a fresh line, after its run's output and before the next run's", async () => {
  const result = await run('--max-runs 30 --min-uptime 0', 'printf "run $RUNAGAIN_RUN" >&2');
  const lines = result.stderr.split('\n').slice(0, 60);
  const seen = lines.map((line, index) => (index % 2 ? `ended ${JSON.parse(line).run}` : line));
  expect(seen).toEqual(Array.from({ length: 30 }, (_, index) => [`run ${index + 1}`, `ended ${index + 1}`]).flat());
});

test('log lines have the promised fields, and text is one line each', async () => {
  const { log } = await run('--restart never', 'exit 3');
  const common = { name: 'runagain', time: expect.stringMatching(/^\d{4}-.*Z$/), msg: expect.any(String) };
  const ended = { event: 'run.ended', run: 1, outcome: 'failed', exitCode: 3, signal: null, delayMs: null };
  expect(log).toEqual([
    { ...common, ...ended, level: 'warn', severity: 'WARNING', durationMs: expect.any(Number) },
    { ...common, level: 'error', severity: 'ERROR', event: 'finished', reason: 'Failed', exitCode: 3 },
  ]);
  const text = await run('--restart never --log-format text', 'exit 0');
  expect(text.stderr).toMatch(/^runagain: run 1 exited with code 0 after \S+\nrunagain: Completed: .*\n$/);
});

test('every log line begins with its level, and has the severity that Google Cloud Logging reads', async () => {
  const { stderr } = await run('--max-retries 0 --log-level debug', 'exit $((RUNAGAIN_RUN - 1))');
  const starts = new Set(
    stderr
      .trim()
      .split('\n')
      .map((line) => line.split(',"time"')[0]),
  );
  expect([...starts]).toEqual([
    '{"level":"debug","severity":"DEBUG"',
    '{"level":"info","severity":"INFO"',
    '{"level":"warn","severity":"WARNING"',
    '{"level":"error","severity":"ERROR"',
  ]);
});

test('--log-level leaves out the lines below it, in both formats', async () => {
  const script = 'exit $((RUNAGAIN_RUN - 1))';
  const options = '--max-retries 0 --log-level';
  expect((await run(`${options} warn`, script)).log.map(({ level }) => level)).toEqual(['warn', 'error']);
  expect((await run(`${options} error --log-format text`, script)).stderr).toMatch(/^runagain: error: .*\n$/);
});

test('a line of 1 GiB does not grow the supervisor', async () => {
  const script = `echo ready >&2; ${awaitFile('go')}; head -c 1G /dev/zero; echo done >&2; exec sleep 1000`;
  const worker = start('', script, { setup: 'exec >/dev/null' });
  await worker.until(() => worker.stderr.includes('ready'));
  await worker.status();
  const before = statusField(await worker.pid(), 'VmHWM');
  worker.write('go');
  await worker.until(() => worker.stderr.includes('done'));
  expect(statusField(await worker.pid(), 'VmHWM') - before).toBeLessThan(8 * 1024);
});

for (const [what, script] of [
  ['whose reader has gone', '{ $R --max-runs 3 seq 100000; echo $? >code; } | :'],
  ['on a full disk', '$R --max-runs 3 seq 100000 >/dev/full; echo $? >code'],
]) {
  test(`a stdout ${what} costs one warning, and the command goes on`, async () => {
    const result = await shell(script);
    expect([result.read('code'), result.runs.length]).toEqual(['0\n', 3]);
    expect(result.warnings.map(({ event }) => event)).toEqual(['stdout.failed']);
  });
}

test('once the reader has gone, dropped output does not hold --timeout up', async () => {
  const result = await shell('{ $R --restart never --timeout 2s cat /dev/zero; echo $? >code; } | :');
  // A wide bound: it only has to tell a clock that runs from one that stands still half the time.
  expect([result.read('code'), result.runs[0].durationMs < 3000]).toEqual(['124\n', true]);
});

for (const [lines, size] of [
  [20_000, 60],
  [8000, 3000], // enough for the pipes to be enlarged
]) {
  test(`beside another writer to the same stdout, lines of ${size} bytes arrive whole`, async () => {
    const writer = `awk -v line=$(printf %0${size}d 0 | tr 0 $1) 'BEGIN { while (n++ < ${lines}) { print line; fflush() } }'`;
    const both = `$R --restart never sh -c ': >up; sh writer a' & ${awaitFile('up')}; sh writer b; wait`;
    const script = `{ ${both}; } | dd bs=${size} status=none`;
    const result = await shell(script, { dir: scratch({ writer }) });
    const count = (letter) => result.lines.filter((line) => line === letter.repeat(size)).length;
    expect([count('a'), count('b')]).toEqual([lines, lines]);
  });
}

test('closed stdin, stdout and stderr change nothing', async () => {
  const result = await shell(`exec $R --max-runs 2 sh -c 'echo a && echo b >&2 && echo ran >>runs' <&- >&- 2>&-`);
  expect([result.code, result.read('runs')]).toEqual([0, 'ran\nran\n']);
});

test('with a stalled reader on both streams, a stop still gets through and runagain gives up on the reader', async () => {
  const reader = new Reader();
  const script = `trap ': >got-term; exit 0' TERM; yes & yes >&2 & : >up; wait`;
  const worker = start('--log-level debug', script, { setup: `exec >${reader.path} 2>&1` });
  await worker.until(() => worker.has('up'));
  expect([(await worker.stop()).code, worker.has('got-term')]).toEqual([0, true]);
  expect(worker.message).toMatch(/^Stopped: /);
});

test('without a stop, it waits for a stalled reader beyond 5 s and loses nothing', async () => {
  const reader = new Reader();
  const worker = start('--restart never', ['seq', '15000'], { setup: `exec >${reader.path}` });
  await worker.logged('finished');
  await sleep(6000); // the point is that time passes
  expect([await reader.takeAll(), (await worker.ended).code]).toEqual([sequence(15_000), 0]);
});

test('after a stop, a slow reader still gets everything', async () => {
  const reader = new Reader();
  const worker = start('', `trap 'exit 0' TERM; seq 15000; : >up; ${IDLE} >/dev/null`, {
    setup: `exec >${reader.path}`,
  });
  await worker.until(() => worker.has('up'));
  await worker.signal('SIGTERM');
  for (let second = 0; second < 7; second++) {
    reader.take(100);
    await sleep(1000);
  }
  expect((await reader.takeAll()).startsWith(sequence(15_000))).toBe(true);
});

test('runs that finish into a stalled reader are held back before memory grows, and resume in order', async () => {
  const reader = new Reader();
  const script = 'seq $((RUNAGAIN_RUN * 5000 - 4999)) $((RUNAGAIN_RUN * 5000))';
  const worker = start('--min-uptime 0 --max-runs 100', script, { setup: `exec >${reader.path}` });
  await worker.logged('run.ended', 10);
  await worker.until(async () => (await worker.status()).state === 'waiting');
  expect((await worker.status()).run).toBeLessThan(50);
  await worker.logged('output.congested');
  expect((await reader.takeAll()) === sequence(500_000)).toBe(true);
});

test('log lines that a stalled stderr cannot take are dropped and counted, and runs go on', async () => {
  const reader = new Reader();
  const worker = start('--min-uptime 0', `[ $RUNAGAIN_RUN -lt 2500 ] || { ${IDLE}; }`, {
    setup: `exec 2>${reader.path}`,
  });
  await worker.printed('ready');
  for (let piece = 0; piece < 20; piece++) await sleep(5, reader.take());
  await worker.signal('SIGTERM');
  expect(await reader.takeAll()).toMatch(/"event":"log.dropped","dropped":\d+/);
});
