// An exclusive control queue belongs to one worker, so the two runs of an overlap need different node names.
import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { needs } from '../support/needs.js';
import { test } from '../support/product.js';
import { drain, example, IDS, queueUp, runsThatTook } from '../support/queue-apps.js';
import { startRabbitMq } from '../support/rabbitmq.js';

// Debian's Celery is too old to have exclusive control queues.
const CELERY = join(tmpdir(), 'runagain-celery');
const PYTHON = join(CELERY, 'bin/python');
const [, NODE_NAME] = /--hostname '(.+?)'/.exec(readFileSync(join(ROOT, 'docs/guides/recipes.md'), 'utf8'));

test("on RabbitMQ, an overlap fails with one node name and works with the recipe's", async (context) => {
  needs(context, `Celery 5.6 (micromamba create -p ${CELERY} -c conda-forge celery=5.6 redis-py)`, `test -x ${PYTHON}`);
  const { url: BROKER_URL } = await startRabbitMq(context);
  const worker = [
    PYTHON,
    '-m',
    'celery',
    '-A',
    'tasks',
    'worker',
    '--prefetch-multiplier=1',
    '--concurrency=1',
    '--loglevel=info',
  ];
  const app = {
    needs: ['redis-py', `${PYTHON} -c 'import redis'`],
    env: { BROKER_URL, PYTHONPATH: example('celery'), PYTHONDONTWRITEBYTECODE: '1' },
    send: [PYTHON, example('celery/tasks.py')],
    consume: worker,
  };
  const options = '--overlap --restart-on HUP --ready-after 5s';

  const shared = (await queueUp(context, { ...app, send: ['true'] })).consume(options);
  await shared.until(() => shared.stderr.includes(' ready.'));
  await shared.signal('SIGHUP');
  await shared.until(() => shared.stderr.includes('RESOURCE_LOCKED'));
  await shared.stop('SIGKILL');

  const named = { ...app, consume: [...worker, '--hostname', NODE_NAME] };
  const { redis, consume } = await queueUp(context, named, { 15: 'wait' });
  const own = consume(options);
  await own.printed('took job 15\n');
  await own.signal('SIGHUP');
  await own.printed('took job 35\n');
  await own.printed('Warm shutdown');
  redis.call('rpush', 'go', 1);
  await own.logged('run.ended');
  await drain(own, redis);
  expect(redis.list('done').toSorted()).toEqual(IDS.toSorted());
  expect([runsThatTook(own, '35'), own.stderr.includes('RESOURCE_LOCKED')]).toEqual([[2], false]);
  expect(own.runs[0]).toMatchObject({ run: 1, outcome: 'recycled', exitCode: 0 });
});
