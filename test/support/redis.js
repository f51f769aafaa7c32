import { execFileSync } from 'node:child_process';
import { needs } from './needs.js';
import { Process } from './product.js';

/** A real redis-server on a Unix socket, with no TCP port. It is killed when the test ends. */
export async function startRedis(context) {
  needs(context, 'redis-server');
  needs(context, 'redis-cli');
  const server = new Process(['redis-server', '--port', '0', '--unixsocket', 'redis.sock', '--save', '']);
  await server.until(() => /ready to accept connections/i.test(server.stdout));
  const socket = server.path('redis.sock');

  /** Sends a command, and returns the lines of the answer. */
  const call = (...words) =>
    execFileSync('redis-cli', ['-s', socket, ...words.map(String)], { encoding: 'utf8' })
      .split('\n')
      .filter(Boolean);

  return { socket, call, list: (name) => call('lrange', name, 0, -1) };
}
