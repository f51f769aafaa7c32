import { expect } from 'vitest';
import { test } from '../support/product.js';
import { drain, example, IDS, queueUp, runsThatTook } from '../support/queue-apps.js';

// Debian's packages are for its own Python, whichever is first on PATH.
const PYTHON = '/usr/bin/python3';

const celery = (...options) => ({
  needs: ['Celery (python3-celery, python3-redis)', `${PYTHON} -c 'import celery, redis'`],
  env: { PYTHONPATH: example('celery'), PYTHONDONTWRITEBYTECODE: '1' },
  send: [PYTHON, example('celery/tasks.py')],
  consume: [PYTHON, '-m', 'celery', '-A', 'tasks', 'worker', '--prefetch-multiplier=1', ...options],
});

const ONE_AT_A_TIME = celery('--concurrency=1');
const warmShutdown = (worker) => worker.until(() => worker.stderr.includes('Warm shutdown'));

test('--max-memory counts the whole pool, and recycles it with no task lost', async (context) => {
  const { redis, consume } = await queueUp(context, ONE_AT_A_TIME, { 15: 'leak', 16: 'wait' });
  const worker = consume('--max-memory 300Mi');
  await warmShutdown(worker);
  redis.call('rpush', 'go', 1);
  await drain(worker, redis);
  expect(redis.list('done').toSorted()).toEqual(IDS.toSorted());
  expect(['15', '35'].map((id) => runsThatTook(worker, id))).toEqual([[1], [2]]);
  expect(worker.runs[0]).toMatchObject({ outcome: 'recycled', exitCode: 0 });
});

for (const signal of ['SIGTERM', 'SIGQUIT']) {
  test(`${signal} lets the task in hand finish, and the next container does the rest`, async (context) => {
    const { redis, consume } = await queueUp(context, ONE_AT_A_TIME, { 15: 'wait' });
    const first = consume('');
    await first.printed('took job 15\n');
    await first.signal(signal);
    await warmShutdown(first);
    redis.call('rpush', 'go', 1);
    await first.ended;
    expect([first.code, first.reason, redis.list('done')]).toEqual([0, 'Stopped', IDS.slice(0, 15)]);

    await drain(consume(''), redis);
    expect(redis.list('done').toSorted()).toEqual(IDS.toSorted());
  });
}

test('with --overlap and one instance, the queue keeps moving behind a long task that drains', async (context) => {
  const { redis, consume } = await queueUp(context, ONE_AT_A_TIME, { 15: 'wait' });
  const worker = consume('--overlap --restart-on HUP');
  await worker.printed('took job 15\n');
  await worker.signal('SIGHUP');
  await warmShutdown(worker);
  await worker.printed('took job 35\n');
  expect([redis.list('done').includes('15'), worker.runs, runsThatTook(worker, '35')]).toEqual([false, [], [2]]);

  redis.call('rpush', 'go', 1);
  await worker.logged('run.ended');
  await drain(worker, redis);
  expect(redis.list('done').toSorted()).toEqual(IDS.toSorted());
  expect(worker.runs[0]).toMatchObject({ run: 1, outcome: 'recycled', exitCode: 0 });
});
