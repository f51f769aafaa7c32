// The README's own lines, run as they stand. docs/contributing/testing.md says where its other claims are tested.
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { blocksOf } from '../support/manual.js';
import { needs } from '../support/needs.js';
import { Container, PATH, RUNAGAIN, scratch, test } from '../support/product.js';

const LINES = ['sh', 'dockerfile'].flatMap((language) => blocksOf('README.md', language).join('').split('\n'));

function lineWith(text) {
  const line = LINES.find((each) => each.includes(text));
  if (!line) throw new Error(`the README no longer has a line with ${text}`);
  return line;
}

const typed = (text) => ['sh', '-c', `exec ${lineWith(text)}`];
const instruction = (text) => JSON.parse(lineWith(text).replace(/^\w+ /, ''));

// Each exits 0 twice. Its third run takes a job, which it finishes after SIGTERM.
const FILES = {
  'worker.js': `if (process.env.RUNAGAIN_RUN < 3) process.exit(0);
    process.on('SIGTERM', () => setTimeout(() => process.stdout.write('done\\n', () => process.exit(0)), 50));
    setInterval(() => {}, 1000);
    console.log('working');`,
  'worker.py': `import os, signal, sys, time
if int(os.environ['RUNAGAIN_RUN']) < 3: sys.exit(0)
def finish(*_): time.sleep(0.05); os.write(1, b'done\\n'); sys.exit(0)
signal.signal(signal.SIGTERM, finish)
os.write(1, b'working\\n')
while True: time.sleep(0.1)`,
  import: '#!/bin/sh\necho "try $RUNAGAIN_RUN"; [ $RUNAGAIN_RUN = 2 ]',
};

const container = (argv, env) =>
  new Container(argv, { dir: scratch(FILES), env: { PATH: `${dirname(RUNAGAIN)}:${PATH}`, ...env } });

const WORKERS = {
  'a Node worker': () => typed('-- node worker.js'),
  'a Python worker': () => typed('-- python3 worker.py'),
  'a worker behind the ENTRYPOINT': () => [...instruction('ENTRYPOINT'), 'node', 'worker.js'],
  'a worker in the CMD alone': () => instruction('CMD ["runagain"'),
};

for (const [name, argv] of Object.entries(WORKERS)) {
  test(`${name} runs again after each clean exit, and finishes its job on a stop`, async (context) => {
    needs(context, 'python3');
    const worker = container(argv());
    await worker.printed('working');
    expect([(await worker.stop()).code, worker.lines, worker.runs.length]).toEqual([0, ['working', 'done'], 3]);
  });
}

test("after six failures in a row, it exits with the worker's code", async () => {
  const worker = await container([...instruction('ENTRYPOINT'), 'sh', '-c', 'exit 7'], { RUNAGAIN_BACKOFF: '0' }).ended;
  expect([worker.code, worker.runs.length]).toEqual([7, 6]);
});

test('--hold retries a failure, and after the success stays alive without running it again', async () => {
  const job = container(typed('--hold'));
  await job.logged('held');
  expect([(await job.status()).state, (await job.stop()).code, job.lines]).toEqual(['held', 0, ['try 1', 'try 2']]);
});

test('--once before a command runs it once', async () => {
  const job = await container([...instruction('ENTRYPOINT'), '--once', 'echo', 'ran']).ended;
  expect([job.code, job.lines]).toEqual([0, ['ran']]);
});

test('an option is a flag, a variable and a key in a file', async () => {
  const script = `echo 'instances: 2' >file
    runagain --instances 2 "$@"; RUNAGAIN_INSTANCES=2 runagain "$@"; runagain --config file "$@"`;
  const pools = await container(['sh', '-ec', script, 'sh', '--max-runs', '1', '--', 'echo', 'ran']).ended;
  expect([pools.code, pools.lines.length]).toEqual([0, 6]);
});
