import { expect } from 'vitest';
import { sizesOf, startServer } from '../support/backlog.js';
import { eventsIn, listBacklog, listBusyFile, listWorker } from '../support/list-worker.js';
import { Container, RUNAGAIN, scratch, test } from '../support/product.js';
import { seededRandom } from '../support/random.js';

const QUEUES = ['mail', 'sms', 'video'];
const [BURSTS, JOBS_IN_A_BURST, MAX, TOTAL] = [10, 2000, 8, 12];
const LONG_JOB_SECONDS = 3;
const OUTAGE = ['backlog.unreadable', 'redis.down'];

function mostAtOnce(directory) {
  const steps = [
    ...eventsIn(directory, 'took').map(({ at }) => [at, 1]),
    ...eventsIn(directory, 'done').map(({ at }) => [at, -1]),
  ].toSorted(([one], [other]) => one - other);
  let running = 0;
  return Math.max(...steps.map(([, change]) => (running += change)));
}

test('20,000 jobs in bursts, on three queues with one total, are each done once across a restart of Redis', async (context) => {
  const random = seededRandom(Number(process.env.TEST_SEED ?? 3322));
  let redis = await startServer(context);
  const programOf = (queue) => ({
    command: listWorker(redis.socket, queue),
    instances: `0-${MAX}`,
    backlog: listBacklog(queue, MAX),
    // The workers of the last queue never say whether they are busy.
    busyFile: queue === QUEUES.at(-1) ? undefined : listBusyFile(queue),
  });
  const config = {
    maxInstances: TOTAL,
    backlogUrl: redis.url,
    backlogInterval: '50ms',
    scaleDownAfter: '200ms',
    programs: Object.fromEntries(QUEUES.map((queue) => [queue, programOf(queue)])),
  };
  const dir = scratch({ 'pool.json': JSON.stringify(config) });
  const pool = new Container([RUNAGAIN, '--config', 'pool.json'], { dir });
  const queued = () => QUEUES.reduce((sum, queue) => sum + Number(redis.call('llen', queue)), 0);
  const isAtZero = () => pool.until(() => QUEUES.every((queue) => sizesOf(pool, queue).at(-1) === 0));

  let sent = 0;
  for (let burst = 0; burst < BURSTS; burst++) {
    const jobs = QUEUES.map(() => []);
    for (let job = 0; job < JOBS_IN_A_BURST; job++) {
      // The first queue of a burst gets the most. A long job comes late, so that the pool shrinks around it.
      const queue = (burst + Math.floor(random() ** 2 * QUEUES.length)) % QUEUES.length;
      jobs[queue].push(`${sent++}:${job === JOBS_IN_A_BURST - 50 ? LONG_JOB_SECONDS : 0.002}`);
    }
    QUEUES.forEach((queue, index) => redis.call('rpush', queue, ...jobs[index]));
    if (burst === 6) {
      await pool.until(() => queued() < JOBS_IN_A_BURST * 0.9);
      redis.call('shutdown', 'save');
      for (const event of OUTAGE) await pool.logged(event, QUEUES.length);
      await redis.server.ended;
      redis = await startServer(context, [], redis.dir);
    }
    await pool.until(() => queued() === 0);
    if (burst === 3) await isAtZero();
  }
  await isAtZero();
  await pool.until(async () => (await pool.status()).instances.length === 0);

  const all = Array.from({ length: BURSTS * JOBS_IN_A_BURST }, (_, id) => id);
  for (const step of ['took', 'done'])
    expect(
      eventsIn(dir, step)
        .map(({ id }) => Number(id))
        .toSorted((one, other) => one - other),
    ).toEqual(all);
  expect(mostAtOnce(dir)).toBeLessThanOrEqual(TOTAL);
  expect(Math.max(...QUEUES.flatMap((queue) => sizesOf(pool, queue)))).toBeGreaterThan(TOTAL / QUEUES.length);
  expect(pool.runs.filter(({ outcome }) => outcome === 'failed')).toEqual([]);
  expect(pool.warnings.map(({ event }) => event).toSorted((one, other) => one.localeCompare(other))).toEqual(
    OUTAGE.flatMap((event) => QUEUES.map(() => event)),
  );
  expect((await pool.stop()).code).toBe(0);
});
