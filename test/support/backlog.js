// What the tests of backlogs share.
import { execFileSync } from 'node:child_process';
import { onTestFinished } from 'vitest';
import { Connection } from '../../src/backlog/connection.ts';
import { prepare } from '../../src/backlog/evaluate.ts';
import { Readings } from '../../src/backlog/readings.ts';
import { watchRedis } from '../../src/backlog/redis.ts';
import { scriptOf } from '../../src/backlog/script.ts';
import { redisServerOf } from '../../src/config/values/redis-url.ts';
import { needs } from './needs.js';
import { Process, scratch, until } from './product.js';

/** Reads a backlog as runagain would if its clock were `minutes` ahead. Gives it, and the bytes of jobs that were read. */
export async function measureBacklog({ socket }, source, { prefix = null, minutes = 0, env = {} } = {}) {
  const [kind, names] = source.split(/:(.*)/);
  const variable = (name) => env[name];
  const { lua, keys, queues } = scriptOf(
    { kind, queues: names.split(',') },
    prefix === null ? null : [prefix],
    variable,
  );
  const server = redisServerOf(`unix://${socket}`);
  const connection = new Connection(server, variable);
  await connection.open(server);
  const evaluate = await prepare(connection, lua);
  return evaluate(keys, [Date.now() + minutes * 60_000, ...queues]).finally(() => connection.close());
}

export const readBacklog = async (...given) => (await measureBacklog(...given))[0];

/** Follows the list "jobs" with the product's own reader. */
export function watch(url, env = {}) {
  const [readings, warnings] = [[], []];
  const variable = (name) => env[name];
  const ports = {
    deliver: (reading) => readings.push(reading),
    log: (level, _event, message) => level === 'warn' && warnings.push(message),
  };
  const script = scriptOf({ kind: 'list', queues: ['jobs'] }, null, variable);
  const watched = watchRedis({ url, script, intervalMs: 10, variable }, new Readings(ports));
  onTestFinished(() => watched.stop());
  const reads = (reading) =>
    until(
      () => readings.at(-1) === reading,
      () => JSON.stringify({ readings, warnings }),
    );
  return { readings, warnings, reads };
}

/** A redis-server with options of the test's own. Given the same `dir` again, it is that server after a restart. */
export async function startServer(context, options = [], dir = scratch()) {
  needs(context, 'redis-server');
  const base = ['--port', '0', '--bind', '127.0.0.1', '--unixsocket', 'redis.sock', '--save', ''];
  const server = new Process(['redis-server', ...base, ...options.map(String)], { dir });
  await server.until(() => /ready to accept connections|now ready to accept/i.test(server.stdout));
  const socket = server.path('redis.sock');
  const call = (...words) =>
    execFileSync('redis-cli', ['-s', socket, ...words.map(String)], { encoding: 'utf8' }).trim();
  return { server, dir, socket, url: `unix://${socket}`, call };
}

/** Each size that a program has been given, from the log. */
export const sizesOf = (supervisor, program = 'main') =>
  supervisor
    .events('pool.resized')
    .filter((line) => line.program === program)
    .map(({ to }) => to);

export const backlogOf = async (supervisor) => (await supervisor.status()).programs[0].backlog;
