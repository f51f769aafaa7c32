// The reader of a Redis, against a real server that is down, loading or locked.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { backlogOf, readBacklog, startServer, watch } from '../support/backlog.js';
import { needs } from '../support/needs.js';
import { IDLE, Process, scratch, start, test } from '../support/product.js';
import { freePort } from '../support/prometheus.js';

async function warningOf(url, env) {
  const { warnings, reads } = watch(url, env);
  await reads(null);
  return warnings.join('\n');
}

test('a server that is down is warned of once, and read when it is up', async (context) => {
  const port = await freePort();
  const { readings, warnings, reads } = watch(`redis://localhost:${port}`);
  await reads(null);
  const { call } = await startServer(context, ['--port', port]);
  await reads(0);
  call('rpush', 'jobs', 1, 2);
  await reads(2);
  expect(readings).toEqual([null, 0, 2]);
  expect(warnings).toEqual([expect.stringMatching(new RegExp(`Redis at localhost:${port}: .*ECONNREFUSED`))]);
});

test('a server that is loading is not taken for an empty one', async (context) => {
  const { url, call, dir, server } = await startServer(context);
  call('eval', `for key = 1, 300 do redis.call('set', key, redis.sha1hex(key)) end redis.call('rpush', 'jobs', 1)`, 0);
  call('shutdown', 'save');
  await server.ended;
  const slowly = ['--key-load-delay', 1000, '--loading-process-events-interval-bytes', 1024];
  const { readings, reads } = watch(url);
  await startServer(context, slowly, dir);
  await reads(1);
  expect(readings).toEqual([null, 1]);
});

test('a key of another type is named', async (context) => {
  const { url, call } = await startServer(context);
  call('set', 'jobs', 'text');
  expect(await warningOf(url)).toContain('the key jobs is a string. Check the kind');
});

test('a user, a password and a database are used, and a wrong one is named but not shown', async (context) => {
  const port = await freePort();
  const { call } = await startServer(context, ['--port', port]);
  const url = (credentials, database = 3) => `redis://${credentials}127.0.0.1:${port}/${database}`;
  call('-n', 3, 'rpush', 'jobs', 1);
  expect(await warningOf(url(':hunter2@'))).toContain('it wants no password');
  expect(await warningOf(url('', 99))).toContain('DB index is out of range');
  call('acl', 'setuser', 'reader', 'on', '>p@ss/é%', '~*', '+@read', '+eval', '+select');
  call('acl', 'setuser', 'nobody', 'on', '>hunter2', '+select');
  call('config', 'set', 'requirepass', 'secret');
  await watch(url('reader:p%40ss%2F%C3%A9%@')).reads(1);
  await watch(url(':secret@')).reads(1);
  const warnings = await Promise.all(['reader:hunter2@', 'nobody:hunter2@', ''].map((each) => warningOf(url(each))));
  const words = ['refused the user or the password', 'Let its user run EVAL_RO or EVAL', 'Put its password in'];
  expect(warnings).toEqual(words.map((each) => expect.stringContaining(each)));
  expect(warnings.join()).not.toMatch(/hunter2|reader|nobody/);
});

test('a user with read-only keys can read, and the script is sent only once', async (context) => {
  const { url, call } = await startServer(context);
  call('acl', 'setuser', 'reader', 'on', '>secret', '%R~*', '+@read', '+eval_ro', '+evalsha_ro');
  const { reads, warnings } = watch(`${url}?username=reader&password=secret`);
  await reads(0);
  call('config', 'resetstat');
  call('rpush', 'jobs', 1);
  await reads(1);
  expect(call('info', 'commandstats').match(/eval\w*/g)).toEqual(['evalsha_ro']);
  call('script', 'flush');
  call('rpush', 'jobs', 1);
  await reads(2);
  expect(warnings).toEqual([]);
});

test('a server with no EVAL_RO, as Redis 6, is read', async (context) => {
  const { url, call } = await startServer(context, ['--rename-command', 'EVAL_RO', '']);
  call('rpush', 'jobs', 1);
  const { reads, warnings } = watch(url);
  await reads(1);
  expect(warnings).toEqual([]);
});

test('a server that wants a password says so, however many keys there are', async (context) => {
  const { url } = await startServer(context, ['--requirepass', 'secret']);
  const supervisor = start(`--backlog laravel:a,b,c --backlog-url ${url}`, IDLE);
  await supervisor.logged('backlog.unreadable');
  expect(supervisor.warnings[0].msg).toContain('NOAUTH Authentication required. Put its password in --backlog-url');
});

test('a server that does not know AUTH cannot make the log show the password', async (context) => {
  const { url } = await startServer(context, ['--rename-command', 'AUTH', '']);
  // Through the product, in whose bundle the client's classes have other names.
  const supervisor = start(`--backlog list:jobs --backlog-url ${url}?password=hunter2`, IDLE);
  await supervisor.logged('backlog.unreadable');
  expect(supervisor.warnings[0].msg).toMatch(/refused the user or the password\. Check --backlog-url$/);
  expect(supervisor.stderr).not.toContain('hunter2');
});

test('a server that has no room for a client is not said to refuse the password', async (context) => {
  const { url, socket } = await startServer(context, ['--maxclients', 1]);
  await new Process(['redis-cli', '-s', socket, 'monitor']).printed('OK');
  expect(await warningOf(`${url}?password=hunter2`)).not.toContain('password');
});

test('TLS is verified, against the authority in SSL_CERT_FILE', async (context) => {
  needs(context, 'openssl');
  const [dir, port] = [scratch(), await freePort()];
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key -out crt';
  execFileSync('openssl', request.split(' '), { cwd: dir, stdio: 'ignore' });
  const tls = ['--tls-port', port, '--tls-cert-file', 'crt', '--tls-key-file', 'key', '--tls-auth-clients', 'no'];
  await startServer(context, tls, dir);
  const env = { SSL_CERT_FILE: join(dir, 'crt') };
  // Through the product, whose bundle loads node:tls only on use.
  const supervisor = start(`--backlog list:jobs --backlog-url rediss://localhost:${port}`, IDLE, { env });
  await supervisor.printed('ready');
  await supervisor.until(async () => (await backlogOf(supervisor)) === 0);
  expect(await warningOf(`rediss://localhost:${port}`)).toContain('SSL_CERT_FILE');
  expect(await warningOf(`rediss://127.0.0.1:${port}`, env)).toContain('does not match');
});

test("an entry that is not a framework's is passed over", async (context) => {
  const redis = await startServer(context);
  for (const junk of [
    '{',
    'null',
    '7',
    '[]',
    '{"queue":null}',
    '[null,"","mail"]',
    '[{"headers":{"eta":"x"}},0,"mail"]',
  ]) {
    redis.call('zadd', 'retry', 1, junk);
    redis.call('hset', 'unacked', junk, junk);
    redis.call('sadd', 'processes', junk);
  }
  expect([await readBacklog(redis, 'sidekiq:mail'), await readBacklog(redis, 'celery:mail')]).toEqual([0, 2]);
});

test("a Celery task's time is understood in any zone, on any day", async (context) => {
  const redis = await startServer(context);
  const times = ['2028-02-29T23:59:30+00:00', '2100-03-01T00:00:00.250000-03:30', '2031-01-01T05:00:00+05:45'];
  for (const eta of times) {
    const entry = JSON.stringify([{ headers: { eta } }, '', 'mail']);
    redis.call('hset', 'unacked', 'one', entry, 'two', entry);
    const read = (offset) =>
      readBacklog(redis, 'celery:mail', { minutes: (Date.parse(eta) - Date.now()) / 60_000 + offset });
    expect([await read(-0.5), await read(0.5)]).toEqual([1, 2]);
  }
});
