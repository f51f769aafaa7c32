// Deploys and accidents on a real Redis whose queue is never empty. A job in hand exists nowhere else, so a worker that
// is cut short loses one.
import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { Process, test } from '../support/product.js';
import { fileOf, startPod } from '../support/programs.js';
import { startRedis } from '../support/redis.js';

const CONNECT = `$redis = new Redis(); $redis->connect(getenv('REDIS_HOST'));`;

const PRODUCER = `${CONNECT}
  while (!$redis->get('enough')) $redis->lLen('jobs') < 50 ? $redis->rPush('jobs', $redis->incr('sent')) : usleep(5000);`;

const release = (name) => `<?php
  pcntl_async_signals(true);
  pcntl_signal(SIGTERM, function () { $GLOBALS['stopping'] = true; });
  ${CONNECT}
  touch('ready-' . getenv('RUNAGAIN_RUN'));
  while (empty($stopping)) {
    [, $job] = $redis->blPop(['jobs'], 1) ?: [null, null];
    if ($job === null) continue;
    if ($job === 'poison') throw new RuntimeException('poisoned');
    usleep(20000);
    $redis->rPush('done', "$job ${name} " . getenv('ROLE'));
  }`;

// It outlasts the second after which a replacement would be trusted with no --ready-cmd.
const BAD_RELEASE = '<?php usleep(1200000); new Mailer();';

const worker = (name, more = {}) => ({
  [name]: {
    command: 'php worker.php',
    environment: { ROLE: name },
    readyCmd: 'test -e ready-$RUNAGAIN_RUN',
    ...more,
  },
});

async function underLoad(context, programs, top = {}) {
  needs(context, 'php with redis and pcntl', 'php --ri redis && php --ri pcntl');
  const redis = await startRedis(context);
  const env = { REDIS_HOST: redis.socket };
  const producer = new Process(['php', '-r', PRODUCER], { env });
  const pod = startPod(programs, { stopExitCode: 0, ...top }, { env, files: { 'worker.php': release('v1') } });
  const doneCount = () => Number(redis.call('llen', 'done')[0]);
  await pod.until(async () => doneCount() > 0 && (await pod.status()).ready);

  /** Who does the next 60 jobs, as "RELEASE ROLE". */
  async function whoWorks() {
    const from = doneCount();
    await pod.until(() => doneCount() >= from + 60);
    return new Set(redis.call('lrange', 'done', from, -1).map((entry) => entry.replace(/^\d+ /, '')));
  }

  async function expectEveryJobDoneOnce() {
    redis.call('set', 'enough', 1);
    await producer.ended;
    await pod.until(() => redis.call('llen', 'jobs')[0] === '0');
    expect([(await pod.stop()).code, pod.reason]).toEqual([0, 'Stopped']);
    const sent = Array.from({ length: Number(redis.call('get', 'sent')[0]) }, (_, index) => index + 1);
    const done = redis.list('done').map((entry) => Number.parseInt(entry, 10));
    expect(done.toSorted((one, other) => one - other)).toEqual(sent);
  }

  const pids = async (...targets) =>
    JSON.parse((await pod.exec('status', '--json', ...targets)).stdout).instances.map(({ pid }) => pid);
  const failures = () => pod.runs.filter(({ outcome }) => outcome === 'failed');
  return { pod, redis, pids, failures, whoWorks, expectEveryJobDoneOnce };
}

const DEPLOYS = {
  restart: { overlap: false, bySignal: false },
  'restart with --overlap': { overlap: true, bySignal: false },
  SIGHUP: { overlap: false, bySignal: true },
};

for (const [how, { overlap, bySignal }] of Object.entries(DEPLOYS)) {
  test(`${how}: a bad release costs no good worker, a good one follows, and no job is lost`, async (context) => {
    const settings = { instances: 4, overlap, maxRetries: 1, backoffMax: '100ms' };
    const top = bySignal ? { restartOn: 'HUP' } : {};
    const { pod, pids, failures, whoWorks, expectEveryJobDoneOnce } = await underLoad(
      context,
      [worker('mail', settings)],
      top,
    );
    const before = await pids();
    pod.write('worker.php', BAD_RELEASE);
    if (bySignal) await pod.signal('SIGHUP');
    else expect(await pod.exec('restart')).toMatchObject({ code: 1, stderr: expect.stringContaining('Mailer') });
    // Without --overlap, the failed instance goes on until it is past its retries.
    await pod.until(() => failures().length >= (overlap ? 1 : 2));
    expect(await whoWorks()).toEqual(new Set(['v1 mail']));
    expect((await pids()).filter((pid) => before.includes(pid))).toHaveLength(overlap ? 4 : 3);

    pod.write('worker.php', release('v2'));
    expect(await pod.exec('restart')).toMatchObject({ code: 0 });
    expect([await whoWorks(), (await pod.status()).ready]).toEqual([new Set(['v2 mail']), true]);
    expect((await pids()).filter(Boolean)).toHaveLength(4);
    await expectEveryJobDoneOnce();
  });
}

test('a poison job that keeps coming back neither ends the container nor loses another job', async (context) => {
  const { pod, redis, pids, failures, expectEveryJobDoneOnce } = await underLoad(context, [
    worker('mail', { instances: 4, minReady: 2, maxRetries: 0, backoffMax: '200ms' }),
  ]);
  for (let round = 1; round <= 5; round++) {
    redis.call('lpush', 'jobs', 'poison');
    await pod.until(() => failures().length === round);
    expect((await pod.status()).ready).toBe(true);
    await pod.until(async () => (await pids()).every(Boolean));
  }
  await expectEveryJobDoneOnce();
});

test('a reload that adds, changes, scales and removes programs loses no job, nor does one with a mistake', async (context) => {
  const { pod, pids, failures, whoWorks, expectEveryJobDoneOnce } = await underLoad(context, [
    worker('kept'),
    worker('scaled', { instances: 3 }),
    worker('changed', { instances: 2 }),
    worker('removed', { instances: 2 }),
  ]);
  const untouched = await pids('kept', 'scaled:0');
  const changed = worker('changed', { instances: 2, environment: { ROLE: 'renewed' } });
  const programs = [worker('added', { instances: 2 }), changed, worker('scaled', { instances: 1 }), worker('kept')];

  pod.write('runagain.json', fileOf([...programs, worker('wrong', { instances: 'many' })], { stopExitCode: 0 }));
  expect(await pod.exec('reload')).toMatchObject({ code: 1, stderr: expect.stringContaining('many') });
  expect(await whoWorks()).toEqual(new Set(['v1 changed', 'v1 kept', 'v1 removed', 'v1 scaled']));

  pod.write('runagain.json', fileOf(programs, { stopExitCode: 0 }));
  expect(await pod.exec('reload')).toMatchObject({ code: 0 });
  expect(await whoWorks()).toEqual(new Set(['v1 added', 'v1 kept', 'v1 renewed', 'v1 scaled']));
  expect([new Set(await pids('kept', 'scaled')), failures()]).toEqual([new Set(untouched), []]);
  await expectEveryJobDoneOnce();
});
