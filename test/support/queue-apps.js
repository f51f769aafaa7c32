// What the tests of the framework examples share. Each app prints "run N took job ID", and lists finished ids in "done".
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { needs } from './needs.js';
import { Process, start } from './product.js';
import { startRedis } from './redis.js';

export const example = (path) => join(ROOT, 'examples', path);

export const IDS = Array.from({ length: 35 }, (_, index) => String(index + 1));

/** Queues IDS on a Redis of its own. `kinds` makes some of them special, by id. */
export async function queueUp(context, app, kinds = {}) {
  needs(context, ...app.needs);
  const redis = await startRedis(context);
  const env = { REDIS_HOST: redis.socket, HEARTBEAT_FILE: 'heartbeat', ...app.env };
  const jobs = IDS.map((id) => (kinds[id] ? `${id}:${kinds[id]}` : id));
  const sender = await new Process([...app.send, ...jobs], { env }).ended;
  expect(sender.code, sender.stdout + sender.stderr).toBe(0);
  return { redis, env, consume: (options, more) => start(options, app.consume, { env: { ...env, ...more } }) };
}

export const runsThatTook = (consumer, id) =>
  [...consumer.stdout.matchAll(new RegExp(`^run (\\d+) took job ${id}$`, 'gm'))].map((match) => Number(match[1]));

export async function drain(consumer, redis) {
  await consumer.until(() => new Set(redis.list('done')).size === IDS.length);
  await consumer.stop();
}
