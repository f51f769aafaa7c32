import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { needs } from '../../support/needs.js';
import { awaitFile, IDLE, run, scratch, start, test } from '../../support/product.js';

/** A server on loopback that can go down and come back on the same port. It is down at first. */
async function outage() {
  const server = createServer((socket) =>
    socket
      .on('error', () => {})
      .resume()
      .end('+PONG\r\n'),
  );
  const up = (port) => once(server.listen(port, '127.0.0.1'), 'listening');
  await up(0);
  const { port } = server.address();
  const down = () => new Promise((resolve) => server.close(resolve));
  await down();
  onTestFinished(down);
  return { port, down, up: () => up(port) };
}

test('no run starts until every target is up, and status names those that are down without their password', async () => {
  const server = await outage();
  const worker = start(
    `--wait-for redis://app:hunter2@localhost:${server.port}/0 --wait-for /proc/self --log-level debug`,
    IDLE,
  );
  await worker.logged('wait.started');
  const [status, text] = [await worker.status(), await worker.exec('status')];
  expect(status).toMatchObject({
    state: 'waiting',
    ready: false,
    run: 0,
    instances: [{ detail: 'waiting-for', waitingFor: [expect.stringContaining(`localhost:${server.port}`)] }],
  });
  await server.up();
  await worker.printed('ready');
  expect(JSON.stringify(status) + text.stdout + worker.stderr + worker.message).not.toContain('hunter2');
});

for (const options of ['', '--instances 3']) {
  test(`outages cost no retries, and a failure with the server up does ${options}`, async () => {
    const [server, count] = [await outage(), options ? 3 : 1];
    const script = `n=$((RUNAGAIN_FAILURES + 1)); echo ready; ${awaitFile('fail$n')}; exit 3`;
    const worker = start(`--wait-for 127.0.0.1:${server.port} --max-retries 0 ${options}`, script);
    for (let round = 1; round <= 3; round++) {
      await worker.logged('wait.started', round * count);
      await server.up();
      await worker.until(() => worker.lines.length === round * count);
      if (round < 3) await server.down();
      worker.write(`fail${round}`);
    }
    expect([(await worker.ended).code, worker.reason, worker.lines.length]).toEqual([3, 'RetriesExhausted', 3 * count]);
  });
}

test('clean runs follow one another without a look at the target', async () => {
  const dir = scratch({ socket: '' });
  const result = await run(`--wait-for ${dir}/socket --max-runs 3`, 'rm -f socket; echo ran', { dir });
  expect([result.lines.length, result.code]).toEqual([3, 0]);
});

test('--wait-timeout gives up with 124, and says what was down', async () => {
  const result = await run('--wait-for /no/such/socket --wait-timeout 200ms', 'echo ran');
  expect([result.code, result.stdout, result.message]).toEqual([
    124,
    '',
    expect.stringMatching(/^WaitTimeout: \/no\/such\/socket did not come up/),
  ]);
});

test('a name lookup that hangs delays neither a stop nor the exit', async (context) => {
  needs(context, 'mkfifo');
  // The resolver blocks for ever as it opens this hosts file, and the namespace has no network.
  const setup = 'mkfifo hosts; mount --bind hosts /etc/hosts';
  const worker = start('--wait-for queue.invalid:6379', 'echo ran', { setup, unshare: ['--net'] });
  await worker.logged('wait.started');
  expect([(await worker.stop()).code, worker.reason]).toEqual([143, 'Stopped']);
});

test('with --ready-after, a run that has only just started is not ready, and one that ended clean has proved the command', async () => {
  const worker = start(
    '--ready-after 1h',
    `echo run $RUNAGAIN_RUN; [ $RUNAGAIN_RUN = 1 ] || exec sleep 1000; ${awaitFile('go')}`,
  );
  await worker.printed('run 1');
  expect(await worker.status()).toMatchObject({ state: 'running', ready: false });
  worker.write('go');
  await worker.printed('run 2');
  expect((await worker.status()).ready).toBe(true);
});
