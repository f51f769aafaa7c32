// --wait-for asks a server whether it can be used, and not only whether it accepts connections.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { join } from 'node:path';
import tls from 'node:tls';
import { expect, onTestFinished } from 'vitest';
import { needs } from '../support/needs.js';
import { Process, run, scratch, start, test } from '../support/product.js';

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

async function freePort() {
  const server = net.createServer();
  const port = await listen(server);
  await new Promise((resolve) => server.close(resolve));
  return port;
}

function certificate(context) {
  needs(context, 'openssl');
  const dir = scratch();
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key -out cert';
  execFileSync('openssl', request.split(' '), { cwd: dir, stdio: 'ignore' });
  return { dir, key: readFileSync(join(dir, 'key')), cert: readFileSync(join(dir, 'cert')) };
}

const waitFor = (...targets) =>
  start([...targets.flatMap((target) => ['--wait-for', target]), '--max-runs', '1'], 'echo ran');

async function expectHeldUntil(workers, comeUp) {
  for (const worker of workers) await worker.until(() => worker.events('wait.started').length > 0 || worker.stdout);
  expect(workers.map(({ stdout }) => stdout).join('')).toBe('');
  await comeUp();
  for (const worker of workers) expect(await worker.ended).toMatchObject({ code: 0, stdout: 'ran\n' });
}

test('a real Redis that is loading is down, on a port, a socket or TLS, with a password or a user', async (context) => {
  needs(context, 'redis-server');
  const [{ dir }, port, tlsPort] = [certificate(context), await freePort(), await freePort()];
  const cli = ['-s', join(dir, 'redis.sock'), '--no-auth-warning', '-a', 'p@ss w'];
  const call = (...words) => execFileSync('redis-cli', [...cli, ...words], { encoding: 'utf8' });
  const secure = `--tls-port ${tlsPort} --tls-cert-file cert --tls-key-file key --tls-auth-clients no`;
  const options = `--bind 127.0.0.1 --port ${port} ${secure} --unixsocket redis.sock --user app on >other +@all`.split(
    ' ',
  );
  const redis = (...more) => new Process(['redis-server', ...options, '--requirepass', 'p@ss w', ...more], { dir });
  const first = redis();
  await first.until(() => /ready to accept connections/i.test(first.stdout));
  call('eval', "for i = 1, 20000 do redis.call('set', i, 'a value of some length ' .. i) end", '0');
  call('shutdown', 'save');
  await first.ended;
  const loading = redis('--key-load-delay', '5000', '--loading-process-events-interval-bytes', '1024');
  await loading.printed('Loading RDB');
  expect(call('ping')).toMatch(/^LOADING/);

  const urls = [`redis://:p%40ss%20w@127.0.0.1:${port}/0`, `valkey://app:other@127.0.0.1:${port}`];
  const workers = [...urls, `redis+socket://:p%40ss%20w@${dir}/redis.sock`].map((url) => waitFor(url));
  for (const name of ['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS']) {
    const env = { [name]: join(dir, 'cert') };
    workers.push(start(`--wait-for rediss://:p%40ss%20w@localhost:${tlsPort} --max-runs 1`, 'echo ran', { env }));
  }
  await expectHeldUntil(workers, async () => {
    // A Redis that refuses us has answered, and HOST:PORT asks nothing.
    const others = waitFor(`redis://:wrong@127.0.0.1:${port}`, `127.0.0.1:${port}`);
    expect((await others.ended).stdout).toBe('ran\n');
    expect([call('ping'), workers.map(({ stdout }) => stdout).join('')]).toEqual([
      expect.stringMatching(/^LOADING/),
      '',
    ]);
    call('config', 'set', 'key-load-delay', '0');
  });
  expect(workers.map(({ stderr, message }) => stderr + message).join()).not.toMatch(/p%40ss|p@ss|other/);
});

test('a real Redis that wants a client certificate counts as up', async (context) => {
  needs(context, 'redis-server');
  const [{ dir }, port] = [certificate(context), await freePort()];
  const options = `--bind 127.0.0.1 --port 0 --tls-port ${port} --tls-cert-file cert --tls-key-file key --tls-ca-cert-file cert`;
  const redis = new Process(['redis-server', ...options.split(' ')], { dir });
  await redis.until(() => /ready to accept connections/i.test(redis.stdout));
  expect((await run(`--wait-for rediss://127.0.0.1:${port} --wait-timeout 20s --max-runs 1`, 'true')).code).toBe(0);
});

test('rediss speaks TLS, and keeps the password from a server whose certificate is not trusted', async (context) => {
  let [heard, reply] = ['', '-LOADING Redis is loading the dataset in memory\r\n'];
  const own = certificate(context);
  const server = tls.createServer(own, (socket) =>
    socket.on('error', () => {}).on('data', (bytes) => (heard += bytes) && socket.write(reply)),
  );
  const port = await listen(server);
  const trusting = (host, file) =>
    start(`--wait-for rediss://:hunter2@${host}:${port} --max-runs 1`, 'echo ran', {
      env: { SSL_CERT_FILE: join(own.dir, file) },
    });
  // No authority, a file that holds none, and the right one for a name that the certificate lacks.
  const workers = [trusting('localhost', 'missing'), trusting('localhost', 'key'), trusting('127.0.0.1', 'cert')];
  await expectHeldUntil(workers, () => (reply = '+PONG\r\n'));
  expect([heard.includes('PING'), heard.includes('hunter2')]).toEqual([true, false]);
});

test('a proxy that accepts and then hangs up is not a Redis or a web server', async () => {
  const port = await listen(net.createServer((socket) => socket.on('error', () => {}).end()));
  const names = ['redis', 'http', 'https'].map((scheme) => `${scheme}://127.0.0.1:${port}`);
  const worker = waitFor(...names, `amqp://127.0.0.1:${port}`);
  await worker.logged('wait.started');
  expect((await worker.status()).instances[0].waitingFor).toEqual(names);
});

test('http and https are up when a GET of each path answers below 500', async (context) => {
  const codes = { '/': 404, '/up%20now?deep=1': 503 };
  const asked = new Set();
  const answer = ({ method, url, headers }, response) => {
    asked.add(`${method} ${headers.host}${url}`);
    response.writeHead(codes[url]).end();
  };
  const hosts = {
    http: `localhost:${await listen(http.createServer(answer))}`,
    https: `localhost:${await listen(https.createServer(certificate(context), answer))}`,
  };
  const workers = Object.entries(hosts).map(([scheme, host]) =>
    waitFor(`${scheme}://${host}`, `${scheme}://${host}/up now?deep=1#top`),
  );
  await expectHeldUntil(workers, () => (codes['/up%20now?deep=1'] = 302));
  const expected = Object.values(hosts).flatMap((host) => Object.keys(codes).map((url) => `GET ${host}${url}`));
  expect(asked).toEqual(new Set(expected));
});

test('a server that always takes over a second to answer is still found to be up', async () => {
  const port = await listen(http.createServer((_request, response) => setTimeout(() => response.end(), 1200)));
  expect((await waitFor(`http://127.0.0.1:${port}`).ended).stdout).toBe('ran\n');
});

test('a stale socket is down as unix://, and up as a plain path', async () => {
  const bind = (type) => `use Socket; $| = 1; unlink 's'; socket(S, AF_UNIX, ${type}, 0); bind(S, sockaddr_un('s'));`;
  const stale = await new Process(['perl', '-e', bind('SOCK_STREAM')]).ended;
  const serve = (type) => new Process(['perl', '-e', `${bind(type)} listen(S, 9); sleep`], { dir: stale.dir });
  expect((await waitFor(stale.path('s')).ended).stdout).toBe('ran\n');
  for (const type of ['SOCK_STREAM', 'SOCK_DGRAM']) {
    let server;
    await expectHeldUntil([waitFor(`unix://${stale.path('s')}`)], () => (server = serve(type)));
    server.child.kill();
    await server.ended;
  }
});

test("any one of Celery's url1;url2 will do, here a real Sentinel", async (context) => {
  needs(context, 'redis-server');
  const [dead, port] = [await freePort(), await freePort()];
  const brokers = `sentinel://127.0.0.1:${dead};sentinel://127.0.0.1:${port}`;
  const worker = waitFor(brokers);
  await expectHeldUntil([worker], async () => {
    expect((await worker.status()).instances[0].waitingFor).toEqual([brokers]);
    const dir = scratch({ 'sentinel.conf': `bind 127.0.0.1\nport ${port}\n` });
    return new Process(['redis-server', 'sentinel.conf', '--sentinel'], { dir });
  });
});
