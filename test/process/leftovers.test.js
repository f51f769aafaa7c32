// Leftovers that go on after their run is over. leftovers.long.test.js has what takes 30 s.
import { expect } from 'vitest';
import { awaitFile, run, scratch, start, test } from '../support/product.js';
import { EVERY_SECOND, SELDOM, server, startPod } from '../support/programs.js';

// Tells of each SIGTERM, and finishes its job once the file `go` exists.
const JOB = `#!/bin/sh\ntrap 'echo "$1 asked"' TERM; : >"$1.up"; ${awaitFile('go')}; echo "$1 done"`;
// Horizon's Redis is a socket that does not exist, so that the machine's own is never asked.
const withJob = () => ({ dir: scratch({ job: JOB }), env: { REDIS_HOST: '/none' } });
const LEAVE_JOB = `./job $RUNAGAIN_RUN & ${awaitFile('$RUNAGAIN_RUN.up')}`;

for (const mode of [[], ['--instances', '1']]) {
  const where = mode.length > 0 ? 'in a pool' : 'alone';

  test(`${where}, what a scheduled run leaves holds up no later time, and a stop waits for it`, async () => {
    const cron = start([...mode, '--schedule', EVERY_SECOND], LEAVE_JOB, withJob());
    await cron.logged('run.ended', 2);
    await cron.signal('SIGTERM');
    await cron.logged('leftover.awaited', 2);
    cron.write('go');
    await cron.ended;
    expect(cron.lines.toSorted()).toEqual(cron.runs.map((each) => `${each.run} done`).toSorted());
    expect([cron.code, cron.events('leftover.ended')]).toEqual([0, []]);
  });

  test(`${where}, a background job that calls setsid only after its run has ended is awaited too`, async () => {
    const late = `(${awaitFile('late')}; setsid ./job late &) &`;
    const cron = start([...mode, '--schedule', EVERY_SECOND, '--max-runs', '1'], late, withJob());
    await cron.logged('leftover.awaited');
    cron.write('late');
    await cron.until(() => cron.has('late.up'));
    expect((await cron.exec('status', '--json')).stdout).toContain('stopping');
    cron.write('go');
    expect([(await cron.ended).lines, cron.reason]).toEqual([['late done'], 'Completed']);
  });

  test(`${where}, Horizon's next master starts at once, and its old workers are asked once and finish`, async () => {
    const script = `[ $RUNAGAIN_RUN = 1 ] && { ${LEAVE_JOB}; exit; }; [ $RUNAGAIN_RUN = 2 ] && exit 3; trap 'exit 0' TERM; echo ready; ${awaitFile('never')}`;
    const horizon = start([...mode, '--worker', 'horizon', '--backoff', '10ms'], script, withJob());
    await horizon.printed('ready');
    await horizon.signal('SIGTERM');
    await horizon.logged('leftover.awaited');
    horizon.write('go');
    expect((await horizon.ended).lines.toSorted()).toEqual(['1 asked', '1 done', 'ready']);
    expect([horizon.code, horizon.events('run.killing')]).toEqual([0, []]);
  });
}

test('--stop-signal asks what a scheduled run has left, and --stop-timeout kills it and says so', async () => {
  const cron = start(['--schedule', SELDOM, '--stop-signal', 'TERM', '--stop-timeout', '1s'], LEAVE_JOB, withJob());
  await cron.until(async () => (await cron.exec('start', '--no-wait', 'main')).code === 0);
  await cron.logged('run.ended');
  expect(await cron.stop()).toMatchObject({ lines: ['1 asked'], code: 137, reason: 'StopTimeout' });
  expect(cron.message).toContain('what run 1 left behind');
});

test('a second Ctrl-C kills what lingers', async () => {
  const cron = start(['--schedule', EVERY_SECOND], LEAVE_JOB, withJob());
  await cron.logged('run.ended');
  await cron.signal('SIGINT');
  await cron.logged('stop.waiting');
  expect(await cron.stop('SIGINT')).toMatchObject({ lines: [], code: 137 });
});

test('what --before-run leaves is ended with a scheduled run, and what the command leaves is not', async () => {
  const options = ['--schedule', EVERY_SECOND, '--max-runs', '1', '--before-run', 'sleep 1000 &'];
  const cron = start(options, LEAVE_JOB, withJob());
  await cron.logged('leftover.awaited');
  cron.write('go');
  expect([(await cron.ended).lines, cron.events('leftover.ended').length]).toEqual([['1 done'], 1]);
});

test('a background job keeps its output through a reload, and a pause and the order of a stop wait for it', async () => {
  const cron = (more) => ({ cron: { command: ['sh', '-c', LEAVE_JOB], schedule: SELDOM, dependsOn: ['db'], ...more } });
  const db = server('db', { readyAfter: 0 });
  const pod = startPod([db, cron()], {}, { files: { job: JOB } });
  await pod.noted('db up');
  await (await pod.enter(['chmod', '+x', 'job'])).ended;
  await pod.exec('start', 'cron');
  await pod.logged('run.ended');
  pod.write(
    'runagain.json',
    JSON.stringify({ ...JSON.parse(pod.read('runagain.json')), programs: { ...db, ...cron({ timeout: '1h' }) } }),
  );
  expect((await pod.exec('reload')).code).toBe(0);
  const pause = pod.exec('pause', 'cron');
  await pod.logged('leftover.awaited');
  await pod.signal('SIGTERM');
  expect([(await pause).code, pod.diary]).toEqual([1, ['db up']]);
  pod.write('go');
  expect([(await pod.ended).code, pod.lines]).toEqual([0, ['2 done']]);
});

test('a leftover that is ended is named, and repeats are summed up', async () => {
  const script = 'sleep 1000 & until [ $(cat /proc/$!/comm) = sleep ]; do :; done';
  const ended = (await run('--max-runs 5', script)).events('leftover.ended');
  expect(ended).toMatchObject([
    { run: 1, signal: 'SIGTERM', repeats: 0, msg: expect.stringMatching(/sleep \(pid \d+\)/) },
    { run: 5, signal: 'SIGTERM', repeats: 4, msg: expect.stringContaining('4 more times') },
  ]);
});

test('what lingers is still seen out once its keeper has been killed', async () => {
  const script = `[ $RUNAGAIN_RUN = 1 ] && { echo $PPID >keeper; setsid ${LEAVE_JOB}; }; :`;
  const cron = start(['--instances', '1', '--schedule', EVERY_SECOND, '--stop-signal', 'TERM'], script, withJob());
  await cron.logged('run.ended');
  await (await cron.enter(['sh', '-c', 'kill -KILL $(cat keeper)'])).ended;
  await cron.logged('run.ended', cron.runs.length + 2);
  await cron.signal('SIGTERM');
  await cron.printed('1 asked');
  cron.write('go');
  expect([(await cron.ended).lines, cron.reason]).toEqual([['1 asked', '1 done'], 'Stopped']);
});
