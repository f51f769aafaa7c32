// How many jobs a second the Redis example does under each subject.
import { execFileSync, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT } from '../scripts/root.js';
import { launch, newDirectory, until } from './rig.js';
import { inTurns, medians } from './turns.js';

const JOBS = 300_000;
export const CONSUMER = ['/usr/bin/env', 'php', join(ROOT, 'examples/redis/consumer.php')];

/** Each subject gives the command line that supervises the consumer. */
export async function jobRates(figure, subjects) {
  const socket = join(newDirectory(), 'redis');
  const server = spawn('redis-server', ['--port', '0', '--unixsocket', socket, '--save', ''], { stdio: 'ignore' });
  const call = (...args) => execFileSync('redis-cli', ['-s', socket, ...args], { encoding: 'utf8' });
  try {
    await until(() => existsSync(socket));
    const pooled = await inTurns(subjects, 5, async (argvIn, directory) => {
      call('flushall');
      call('eval', `for job = 1, ${JOBS} do redis.call('rpush', 'jobs', job) end`, '0');
      const supervisor = launch(directory, argvIn(directory), { REDIS_HOST: socket, JOBS_PER_RUN: '100' });
      const done = () => [Number(call('llen', 'done')), performance.now()];
      await until(() => done()[0] > 0);
      const before = done();
      await sleep(4000);
      const after = done();
      await supervisor.kill();
      return ((after[0] - before[0]) / (after[1] - before[1])) * 1000;
    });
    return medians(figure, pooled);
  } finally {
    server.kill();
  }
}
