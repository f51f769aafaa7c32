import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../../../scripts/root.js';
import { needs } from '../../../support/needs.js';
import { RUNAGAIN, start, test } from '../../../support/product.js';
import { startRedis } from '../../../support/redis.js';

const CONSUMER = ['php', join(ROOT, 'examples/redis/consumer.php')];
const BATCH = 1000;

for (const options of ['', '--overlap']) {
  test(`pause, scale and a rolling restart under load lose no Redis job: "${options}"`, async (context) => {
    needs(context, 'php with redis and pcntl', 'php --ri redis && php --ri pcntl');
    const redis = await startRedis(context);
    const env = { REDIS_HOST: redis.socket, JOBS_PER_RUN: '400' };
    const pool = start(`--instances 3 --ready-after 200ms ${options}`, CONSUMER, { env });
    const length = (list) => Number(redis.call('llen', list)[0]);
    let pushed = 0;
    const push = (count, kind = '') =>
      redis.call('rpush', 'jobs', ...Array.from({ length: count }, () => `${++pushed}${kind}`));

    /** The command comes while each instance holds a job that exists nowhere else, with more waiting behind. */
    async function inMidJob(instances, ...args) {
      const expected = pool.lines.filter((line) => line.startsWith('working')).length + instances;
      push(instances, ':wait');
      push(BATCH);
      await pool.until(() => pool.lines.filter((line) => line.startsWith('working')).length === expected);
      const accepted = pool.events('control.accepted').length;
      const command = await pool.enter([RUNAGAIN, ...args]);
      await pool.logged('control.accepted', accepted + 1);
      redis.call('rpush', 'go', ...Array(instances).fill(1));
      expect(await command.ended).toMatchObject({ code: 0, stderr: '' });
    }

    await inMidJob(3, 'pause');
    expect([length('jobs'), length('done')]).toEqual([BATCH, 3]);
    expect((await pool.exec('resume')).code).toBe(0);
    await inMidJob(3, 'restart');
    await inMidJob(3, 'scale', '1');
    await inMidJob(1, 'scale', '4');
    await pool.until(() => length('done') >= pushed);
    const done = redis.list('done').map(Number);
    expect(done.toSorted((one, other) => one - other)).toEqual(Array.from({ length: pushed }, (_, index) => index + 1));
    expect(pool.runs.filter(({ outcome }) => outcome === 'failed')).toEqual([]);
  });
}
