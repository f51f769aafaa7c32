import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { needs, needsRoot } from '../../support/needs.js';
import { run, scratch, shell, start, test } from '../../support/product.js';
import { EVERY_SECOND, fileOf, once, SELDOM, server, startPod, task } from '../../support/programs.js';
import { freePort } from '../../support/prometheus.js';

const report = (more) => task('report', { schedule: SELDOM, ...more });

async function whenScheduled(pod) {
  await pod.until(async () => (await pod.exec('status')).stdout.includes('scheduled'));
  return pod;
}

/** Resolves while a run that `start` began is going on. */
async function inMidRun(more, top) {
  const pod = await whenScheduled(startPod([report(more)], top));
  expect(await pod.exec('start', '--no-wait', 'report')).toMatchObject({ code: 0 });
  await pod.noted('report up');
  return pod;
}

async function withMetrics(programs, top, options) {
  const listen = `127.0.0.1:${await freePort()}`;
  const pod = startPod(programs, { listen, ...top }, options);
  const metric = async (series) => {
    const lines = (await (await fetch(`http://${listen}/metrics`)).text()).split('\n');
    return Number(lines.find((line) => line.startsWith(`${series} `))?.split(' ')[1]);
  };
  return { pod, metric };
}

test('runs start at the times of the schedule, each once, and --max-runs counts them', async () => {
  const { lines, code, reason } = await run(['--schedule', '*/2 * * * * *', '--max-runs', '2'], ['date', '+%s']);
  const [first, second] = lines.map(Number);
  expect([code, reason, lines.length, first % 2, second % 2, second > first]).toEqual([0, 'Completed', 2, 0, 0, true]);
});

test('with --overlap, runs start while earlier ones go on, and each has its own kept log', async () => {
  const script = 'echo up $RUNAGAIN_RUN; until [ -e go ]; do sleep 0.02; done; echo done $RUNAGAIN_RUN; exit 3';
  const cron = start(['--schedule', EVERY_SECOND, '--overlap', '--max-runs', '3', '--hold', 'always'], script);
  await cron.printed('up 3');
  cron.write('go');
  await cron.logged('held');
  expect((await cron.exec('logs', '--run', '1')).stdout).toBe('up 1\ndone 1\n');
  expect(await cron.status()).toMatchObject({ failures: 3, consecutiveFailures: 3 });
  expect([(await cron.stop()).code, cron.runs.length]).toEqual([3, 3]);
});

test('nothing runs at the start: it is ready, shows its next time in its zone, and stops at once', async () => {
  const worker = await whenScheduled(start(['--schedule', SELDOM], 'echo ran', { env: { TZ: 'Asia/Tokyo' } }));
  const { ready, instances } = await worker.status();
  expect([ready, instances]).toMatchObject([true, [{ detail: 'scheduled', pid: null }]]);
  expect(instances[0].nextStartAt).toMatch(/-02-28T15:00:00/);
  expect((await worker.exec('status')).stdout).toMatch(/-02-2[89]/);
  expect(await worker.stop()).toMatchObject({ code: 0, stdout: '', reason: 'Stopped' });
});

test('start runs it now, and it then waits for its time again', async () => {
  const pod = await inMidRun();
  pod.write('report.go', '0');
  await pod.logged('run.ended');
  expect([(await pod.instance('report')).detail, pod.diary]).toEqual(['scheduled', ['report up', 'report done']]);
});

test('a pause holds back scheduled runs, and neither resume nor restart runs one out of its time', async () => {
  const tickers = ['tick', 'tock'].map((name) => task(name, { schedule: EVERY_SECOND }));
  const pod = startPod([report(), ...tickers, server('app', { readyAfter: 0 })]);
  for (const name of ['report', 'tick', 'tock']) pod.write(`${name}.go`, '0');
  await whenScheduled(pod);
  expect((await pod.exec('pause', 'tick', 'report')).code).toBe(0);
  const ticks = pod.countOf('tick up');
  await pod.noted('tock up', pod.countOf('tock up') + 1);
  await pod.noted('tock done', pod.countOf('tock up'));
  expect(pod.countOf('tick up')).toBe(ticks);
  for (const command of ['resume', 'restart']) expect(await pod.exec(command), command).toMatchObject({ code: 0 });
  await pod.noted('tick up', ticks + 1);
  expect(pod.countOf('report up')).toBe(0);
});

test('a time that comes during a run is skipped, with one warning and a count, and is not made up', async () => {
  const { pod, metric } = await withMetrics([report({ schedule: EVERY_SECOND })]);
  await pod.until(() => pod.warnings.length >= 2);
  expect((await pod.exec('pause', '--no-wait')).code).toBe(0);
  pod.write('report.go', '0');
  await pod.logged('run.ended');
  const skipped = await metric('runagain_skipped_runs_total{program="report"}');
  await pod.until(() => pod.warnings.length >= skipped);
  expect(pod.warnings.map(({ msg }) => msg)).toEqual(Array(skipped).fill(expect.stringMatching(/skip/)));
  expect(pod.diary).toEqual(['report up', 'report done']);
});

test('a run that fails is logged and counted, is not retried, and neither ends nor unreadies the container', async () => {
  const top = { maxRetries: 0, backoffMax: '1ms' };
  const { pod, metric } = await withMetrics([report()], top, { files: { 'report.go': '3' } });
  await whenScheduled(pod);
  expect(await metric('runagain_skipped_runs_total{program="report"}')).toBe(0);
  for (const count of [1, 2]) {
    await pod.exec('start', 'report');
    await pod.logged('run.ended', count);
    expect(await pod.status()).toMatchObject({ ready: true, instances: [{ detail: 'scheduled' }] });
  }
  expect(pod.runs).toMatchObject(Array(2).fill({ outcome: 'failed', exitCode: 3, level: 'warn' }));
  expect(await metric('runagain_program_runs_total{program="report",outcome="failed"}')).toBe(2);
  expect([(await pod.stop()).code, pod.countOf('report up')]).toEqual([0, 2]);
});

test('a scheduled command that cannot be started does not end the container', async () => {
  const pod = startPod([server('app', { readyAfter: 0 }), { report: { command: './missing', schedule: SELDOM } }]);
  await whenScheduled(pod);
  expect((await pod.exec('start', 'report')).code).toBe(1);
  expect([(await pod.status()).ready, pod.countOf('app asked')]).toEqual([true, 0]);
});

test('a stop lets a scheduled run finish without a signal', async () => {
  const pod = await inMidRun();
  await pod.signal('SIGTERM');
  await pod.until(async () => (await pod.status()).state === 'stopping');
  pod.write('report.go', '0');
  expect([(await pod.ended).code, pod.diary]).toEqual([0, ['report up', 'report done']]);
});

test('so it does for a single command, whose stop signal is otherwise passed on', async () => {
  const worker = start(['--schedule', EVERY_SECOND], 'echo began; until [ -e go ]; do sleep 0.01; done; echo ended');
  await worker.printed('began');
  await worker.signal('SIGTERM');
  await worker.until(async () => (await worker.status()).state === 'stopping');
  worker.write('go');
  expect(await worker.ended).toMatchObject({ code: 0, lines: ['began', 'ended'] });
});

test('a stop signal that the program sets is sent', async () => {
  const pod = await inMidRun({ stopSignal: 'TERM' });
  expect([(await pod.stop()).reason, pod.diary]).toEqual(['Stopped', ['report up', 'report asked']]);
});

test('--stop-timeout still kills it', async () => {
  const pod = await (await inMidRun({ stopTimeout: '100ms' })).stop();
  expect([pod.runs[0].signal, pod.diary]).toEqual(['SIGKILL', ['report up']]);
});

test('--timeout still ends it, so that one which hangs cannot hold up a container that stops itself', async () => {
  // The run brings the stop about, by having `app` fail.
  const hangs = { command: ['sh', '-c', 'echo 3 >app.go; exec sleep 1000'], schedule: EVERY_SECOND, timeout: '500ms' };
  const pod = await startPod([task('app', { restart: 'never' }), { hangs }]).ended;
  expect([pod.code, pod.runs.find(({ program }) => program === 'hangs').exitCode]).toEqual([3, 124]);
});

test('a scheduled run has its user, variables, timeout and kept log, and leaves nothing behind', async (context) => {
  needsRoot(context);
  const script = 'setsid sleep 1000 & echo "$(id -u) $SECRET $!"; exec sleep 1000';
  const program = { command: ['sh', '-c', script], schedule: SELDOM, user: '1234:1234', timeout: '300ms' };
  const pod = await whenScheduled(startPod([{ report: program }], {}, { env: { SECRET: 'kept' } }));
  await pod.exec('start', 'report');
  await pod.logged('run.ended');
  const [uid, secret, leftover] = (await pod.exec('logs', '--failed')).stdout.trim().split(' ');
  expect([uid, secret, pod.runs[0].exitCode]).toEqual(['1234', 'kept', 124]);
  expect((await (await pod.enter(['test', '-e', `/proc/${leftover}`])).ended).code).toBe(1);
});

test('a schedule waits for what it depends on, and does not then catch up', async () => {
  const tock = task('tock', { schedule: EVERY_SECOND });
  const tick = task('tick', { schedule: EVERY_SECOND, dependsOn: { migrate: 'completed' } });
  const pod = startPod([once('migrate'), tick, tock, report({ dependsOn: { migrate: 'completed' } })]);
  await pod.noted('tock up');
  pod.write('migrate.go', '0');
  await pod.noted('tick up');
  expect(pod.diary.indexOf('tick up')).toBeGreaterThan(pod.diary.indexOf('migrate done'));
  expect(pod.countOf('report up')).toBe(0);
});

test('each scheduled run waits for its --wait-for targets, though the last one went well', async () => {
  const dir = scratch({ up: '' });
  const worker = start(['--schedule', EVERY_SECOND, '--wait-for', `${dir}/up`], 'rm up', { dir });
  await worker.logged('wait.started');
  expect(worker.runs).toMatchObject([{ outcome: 'clean' }]);
});

test('a reload moves a program to another schedule, without a run of its own', async () => {
  const pod = await whenScheduled(startPod([report()], {}, { files: { 'report.go': '0' } }));
  pod.write('runagain.json', fileOf([report({ schedule: `CRON_TZ=Asia/Tokyo ${SELDOM}` })]));
  expect((await pod.exec('reload')).code).toBe(0);
  expect([(await pod.instance('report')).nextStartAt, pod.diary]).toEqual([expect.stringMatching(/T15:00/), []]);
  pod.write('runagain.json', fileOf([report({ schedule: EVERY_SECOND })]));
  expect((await pod.exec('reload')).code).toBe(0);
  await pod.noted('report done');
});

const HIDE_ZONE_FILES = '[ ! -d /usr/share/zoneinfo ] || mount -t tmpfs none /usr/share/zoneinfo';

test('a run starts at the time of its zone, with no zone files in the image', async () => {
  // Each second of this hour and the next in Kathmandu, which is 5:45 ahead. In UTC, those are hours away.
  const hour = new Date(Date.now() + 345 * 60_000).getUTCHours();
  const options = ['--schedule', `* * ${hour},${(hour + 1) % 24} * * *`, '--max-runs', '1'];
  const setup = { setup: HIDE_ZONE_FILES, env: { TZ: 'Asia/Kathmandu' } };
  const worker = start(options, '[ ! -e "/usr/share/zoneinfo/$TZ" ] && echo ran', setup);
  expect(await worker.ended).toMatchObject({ code: 0, lines: ['ran'] });
});

test('check prints the next three times, with no zone files in the image', async () => {
  const check = (schedule) => `TZ=Asia/Kathmandu $R check --schedule '${schedule}' -- true`;
  const { stdout } = await shell(`${HIDE_ZONE_FILES}; ${check('@daily')}; ${check('CRON_TZ=Europe/Paris 0 9 1 7 *')}`);
  expect(stdout.match(/ 00:00:00 \+05:45/g)).toHaveLength(3);
  expect(stdout.match(/-07-01 09:00:00 \+02:00/g)).toHaveLength(3);
});

for (const [options, env, problem] of [
  [['--schedule', '0 25 * * *'], {}, /--schedule.*"25" as its hour. Use 0 to 23/],
  [['--schedule', '0 0 30 2 *'], {}, /never comes/],
  [['--schedule', '@daily'], { TZ: 'Europe/Pariss' }, /TZ.*Did you mean Europe\/Paris\?/],
  [['--schedule', '@daily', '--instances', '0-4', '--backlog-cmd', 'echo 1'], {}, /schedule.*range|range.*schedule/],
]) {
  test(`${options.join(' ')} ${env.TZ ?? ''} is refused`, async () => {
    const { code, stdout, message } = await run(options, 'echo ran', { env });
    expect([code, stdout, message]).toEqual([125, '', expect.stringMatching(problem)]);
  });
}

test('a supervisor with no schedule loads neither the clock nor the cron library', async (context) => {
  needs(context, 'strace');
  const opened = async (options) => {
    const traced = await shell(`strace -f -qq -e trace=openat -o trace $R ${options} --max-runs 1 -- true`);
    expect(traced.code).toBe(0);
    return new Set(readFileSync(traced.path('trace'), 'utf8').match(/(croner|schedule[\w.-]*?)(?=\.js")/g));
  };
  expect((await opened(`--schedule '${EVERY_SECOND}'`)).size).toBe(2);
  expect((await opened('--instances 2')).size).toBe(0);
});
