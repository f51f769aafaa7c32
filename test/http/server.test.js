import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { needs } from '../support/needs.js';
import { IDLE, readOrEmpty, RUNAGAIN, run, scratch, start, test } from '../support/product.js';

async function listening() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return server;
}

async function serving(options, script, more) {
  const probe = await listening();
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  const worker = start(`--listen 127.0.0.1:${port} ${options}`, script, more);
  await worker.printed('ready');
  const get = async (path, init) => {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, init);
    return { code: response.status, body: await response.text() };
  };
  const client = () => {
    const socket = connect(port, '127.0.0.1').on('error', () => {});
    onTestFinished(() => void socket.destroy());
    return socket.resume();
  };
  return { worker, get, client };
}

test('it serves status and metrics, and nothing of the arguments, environment or output', async () => {
  const script = `case $RUNAGAIN_RUN in 1) exit;; 2) echo secret; exit 3;; esac; ${IDLE}`;
  const { get } = await serving('--backoff 0', script, { env: { KEY: 'secret' } });
  const [status, metrics] = [await get('/status'), await get('/metrics')];
  expect(JSON.parse(status.body)).toMatchObject({ version: 1, state: 'running', run: 3, consecutiveFailures: 1 });
  expect(metrics.body.split('\n')).toEqual(
    expect.arrayContaining([
      'runagain_runs_total{outcome="clean"} 1',
      'runagain_runs_total{outcome="failed"} 1',
      'runagain_runs_total{outcome="recycled"} 0',
      'runagain_consecutive_failures 1',
      'runagain_last_exit_code 3',
      'runagain_state{state="running"} 1',
      'runagain_run_duration_seconds_count{outcome="clean"} 1',
      expect.stringMatching(/^runagain_last_failure_timestamp_seconds 1\d{9}/),
      expect.stringMatching(/^runagain_last_clean_run_timestamp_seconds 1\d{9}/),
    ]),
  );
  expect(status.body + metrics.body).not.toContain('secret');
  const codes = [
    await get('/livez?x=1'),
    await get('/readyz'),
    await get('/'),
    await get('/status', { method: 'POST' }),
  ];
  expect(codes.map(({ code }) => code)).toEqual([200, 503, 404, 405]);
});

test('the metrics of each program start at 0, and count its instances, runs, recycles and memory', async () => {
  const { worker, get } = await serving('--instances 2 --restart-on HUP', IDLE);
  const metrics = async () => (await get('/metrics')).body.split('\n');
  await worker.until(() => worker.lines.length === 2);
  expect(await metrics()).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^runagain_build_info\{version="\d+\.\d+\.\d+"\} 1$/),
      'runagain_instances{program="main",detail="running"} 2',
      'runagain_instances{program="main",detail="paused"} 0',
      'runagain_program_runs_total{program="main",outcome="failed"} 0',
      'runagain_recycles_total{program="main",cause="restart-on"} 0',
      'runagain_oom_kills_total{program="main"} 0',
      expect.stringMatching(/^runagain_memory_bytes\{program="main"\} [1-9]\d{4,}$/),
    ]),
  );
  await worker.signal('SIGHUP');
  await worker.logged('run.ended', 2);
  expect(await metrics()).toEqual(
    expect.arrayContaining([
      'runagain_program_runs_total{program="main",outcome="recycled"} 2',
      'runagain_recycles_total{program="main",cause="restart-on"} 2',
      'runagain_recycles_total{program="main",cause="max-memory"} 0',
      'runagain_runs_total{outcome="recycled"} 2',
    ]),
  );
});

test('readiness does not flap across clean restarts, and ends with a stop', async () => {
  const { worker, get } = await serving(
    '--min-uptime 0 --restart-delay 2ms',
    `[ -e idle ] || { echo ready; exit; }; trap '' TERM; echo idling; ${IDLE}`,
  );
  const codes = new Set();
  await worker.until(async () => codes.add((await get('/readyz')).code) && worker.runs.length > 100);
  expect([...codes]).toEqual([200]);
  worker.write('idle');
  await worker.printed('idling');
  await worker.signal('SIGTERM');
  await worker.until(async () => (await get('/readyz')).code === 503);
  expect((await get('/livez')).code).toBe(200);
});

test('a port in use exits 125 before anything runs', async () => {
  const server = await listening();
  const result = await run(`--listen 127.0.0.1:${server.address().port}`, 'echo ran');
  server.close();
  expect([result.code, result.stdout, result.message]).toEqual([
    125,
    '',
    expect.stringMatching(/^InvalidConfig: --listen .*address already in use/),
  ]);
});

test('idle, slow and malformed clients are bounded in number and time, and keep out neither a probe nor a stop', async () => {
  const { worker, get, client } = await serving('', IDLE);
  const descriptors = async () => readdirSync(`/proc/${await worker.pid()}/fd`).length;
  await worker.status();
  const before = await descriptors();
  const request = 'GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n';
  const behaviours = [
    '',
    'GET /livez HT',
    '\xff\0garbage\r\n\r\n',
    `GET / HTTP/1.1\r\nA: ${'a'.repeat(99_999)}`,
    request.repeat(1000),
  ];
  const clients = Array.from({ length: 300 }, client);
  await Promise.all(
    clients.map((socket, index) => new Promise((resolve) => socket.write(behaviours[index % 5], resolve))),
  );
  expect((await get('/livez')).code).toBe(200);
  expect((await descriptors()) - before).toBeLessThanOrEqual(65);
  await worker.until(() => clients.every((socket) => socket.destroyed));
  await once(client(), 'connect');
  expect((await worker.stop()).code).toBe(143);
});

test('with 80 open files allowed, 64 idle clients leave enough for hooks and runs', async () => {
  const options = '--before-run true --after-run true --health-cmd true --health-interval 10ms --restart-on HUP';
  const { worker, get, client } = await serving(options, IDLE, { setup: 'ulimit -n 80' });
  await Promise.all(Array.from({ length: 64 }, () => once(client(), 'connect')));
  expect((await get('/metrics')).code).toBe(200);
  for (const count of [2, 3]) {
    await worker.signal('SIGHUP');
    await worker.until(() => worker.lines.length === count);
  }
  expect([(await worker.status()).failures, worker.warnings]).toEqual([0, []]);
});

test('with no descriptor left, clients wait without making it spin, and are answered once there is one', async (context) => {
  needs(context, 'prlimit');
  const { worker, client } = await serving('', IDLE);
  await worker.status();
  const pid = await worker.pid();
  const allow = (count) => execFileSync('prlimit', ['--pid', String(pid), `--nofile=${count}:`]);
  const sleeps = () => Number(/^voluntary_ctxt_switches:\s+(\d+)/m.exec(readOrEmpty(`/proc/${pid}/status`))[1]);
  const open = readdirSync(`/proc/${pid}/fd`).map(Number);
  allow(Array.from({ length: 100 }, (_, fd) => fd).find((fd) => !open.includes(fd)));
  client();
  const before = sleeps();
  const probe = await worker.enter([RUNAGAIN, 'status', '--check', 'live']);
  // A process that spins never goes to sleep.
  await worker.until(() => sleeps() > before + 10);
  allow(1000);
  expect([(await probe.ended).code, (await worker.stop()).reason]).toEqual([0, 'Stopped']);
});

test('a program that a reload has removed leaves the metrics', async () => {
  const program = (name) => `  ${name}: {command: [sh, -c, 'echo ready; exec sleep 1000']}\n`;
  const dir = scratch({ 'c.yaml': `programs:\n${program('stays')}${program('goes')}` });
  const { worker, get } = await serving('--config c.yaml', [], { dir });
  expect((await get('/metrics')).body).toContain('runagain_oom_kills_total{program="goes"} 0');
  worker.write('c.yaml', `programs:\n${program('stays')}`);
  expect((await worker.exec('reload')).code).toBe(0);
  const { body } = await get('/metrics');
  expect([body.includes('"stays"'), body.includes('"goes"')]).toEqual([true, false]);
});
