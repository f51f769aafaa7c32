// A release that has never worked is never ready and costs no good worker, with real processes.
import { expect } from 'vitest';
import { instancesOf, linesWith, startWorkers, WORKER } from '../../../support/control.js';
import { RUNAGAIN, start, test } from '../../../support/product.js';
import { fileOf, once, server, startPod } from '../../../support/programs.js';

const BROKEN = { command: 'false', backoff: 0, backoffMax: '50ms' };
const QUICK = { readyAfter: '50ms' };

test('a worker that crashes 4 s into its boot is never ready', async () => {
  const worker = start('', 'echo booting; sleep 4; exit 1');
  await worker.printed('booting');
  const answers = [];
  while (worker.runs.length === 0) answers.push(await worker.exec('status', '--check', 'ready'));
  expect(new Set(answers.map(({ code }) => code))).toEqual(new Set([1]));
  expect(answers[0].stdout).toMatch(/^not ready: main:0 has yet to prove itself, with \d+s left/);
});

test('a range whose every run fails stays unready when other pods empty the queue', async () => {
  const options = ['--instances', '0-4', '--backlog-cmd', 'cat jobs', '--scale-down-after', '0', '--backoff', '1h'];
  const pool = start(options, 'exit 1', { setup: 'echo 3 >jobs' });
  await pool.logged('run.ended');
  pool.write('jobs', '0');
  await pool.until(async () => (await pool.status()).programs[0].backlog === 0);
  const { ready, programs } = await pool.status();
  expect([ready, programs[0].wanted > 0]).toEqual([false, true]);
});

test('a restart onto code that crashes well into its boot fails, and three of four keep the old code', async () => {
  const pool = start('--instances 4', `[ ! -e slow ] || { sleep 3; exit 3; }; ${WORKER}`);
  await pool.until(() => linesWith(pool, 'up').length === 4);
  pool.write('slow');
  expect([(await pool.exec('restart')).code, linesWith(pool, 'asked')]).toEqual([1, ['asked 1']]);
  expect((await instancesOf(pool, 'run')).slice(1)).toEqual([2, 3, 4]);
});

test('an instance that is added while the code on disk is broken costs no good worker', async () => {
  const pool = await startWorkers(2, '--instances 2 --backoff 0 --backoff-max 50ms');
  pool.write('broken');
  expect((await pool.exec('scale', '3')).code).toBe(1);
  await pool.logged('run.ended', 10);
  expect((await instancesOf(pool, 'notReady'))[2]).toMatch(/^is failing/);
  expect([pool.code, linesWith(pool, 'asked')]).toEqual([undefined, []]);
  expect([(await pool.exec('scale', '3')).code, (await pool.exec('scale', '2')).code]).toEqual([1, 0]);
});

const AFTER_A_BAD_RELOAD = {
  'is resumed': { before: [['pause', 'mail']], after: [['resume', 'mail']] },
  'is scaled': { after: [['scale', 'mail', '3']] },
  'is restarted together': { after: [['restart', '--together', 'mail']] },
  'has become a range': { change: { instances: '0-2', backlogCmd: 'echo 5' } },
};

for (const [name, { before = [], after = [], change }] of Object.entries(AFTER_A_BAD_RELOAD)) {
  test(`web goes on when mail, which a reload has broken, ${name}`, async () => {
    const pod = startPod([server('web', QUICK), server('mail', QUICK)]);
    await pod.ready();
    for (const words of before) await pod.exec(...words);
    pod.write('runagain.json', fileOf([server('web', QUICK), { mail: { ...BROKEN, ...change } }]));
    for (const words of [['reload'], ...after]) await pod.exec(...words);
    await pod.logged('run.ended', 30);
    expect([pod.code, pod.countOf('web asked'), (await pod.instance('web')).run]).toEqual([undefined, 0, 1]);
  });
}

test('a restart of a migration and its app goes in order, and the old app stays if the migration fails', async () => {
  const migrate = once('migrate', { maxRetries: 0 });
  const app = server('app', { ...QUICK, dependsOn: { migrate: 'completed' } });
  const pod = startPod([migrate, app], {}, { files: { 'migrate.go': '0' } });
  await pod.ready();
  const restartWith = async (code, count) => {
    pod.write('migrate.go');
    const command = await pod.enter([RUNAGAIN, 'restart', 'migrate', 'app']);
    await pod.noted('migrate up', count);
    pod.write('migrate.go', code);
    return (await command.ended).code;
  };
  expect([await restartWith('0', 2), await restartWith('3', 3)]).toEqual([0, 1]);
  await pod.noted('app up', 2);
  expect(pod.diary.slice(3).filter((entry) => entry !== 'app down' && entry !== 'app up')).toEqual([
    'migrate up',
    'migrate done',
    'app asked',
    'migrate up',
    'migrate done',
  ]);
  expect([pod.code, (await pod.instance('app')).ready]).toEqual([undefined, true]);
});

test('restart --timeout kills an old run that a shrink is draining', async () => {
  const options = ['--instances', '1-2', '--backlog-cmd', 'cat jobs', '--scale-down-after', '0', '--ready-after', '0'];
  const pool = await startWorkers(2, options, { setup: 'echo 2 >jobs; : >busy' });
  pool.write('jobs', '0');
  await pool.until(() => linesWith(pool, 'asked').length > 0);
  expect((await pool.exec('restart', '--timeout', '200ms')).code).toBe(0);
  expect((await instancesOf(pool, 'run')).filter((run) => run <= 2)).toEqual([]);
  expect(linesWith(pool, 'done')).toEqual([]);
});

test('a success that is held at the top of a file lets a sidecar run in the next container', async () => {
  const programs = [once('job'), server('sidecar', { essential: false })];
  const top = { hold: 'success', stateDir: 'state' };
  const first = startPod(programs, top, { files: { 'job.go': '0' } });
  await Promise.all([first.logged('held'), first.noted('sidecar up')]);
  const second = startPod(programs, top, { dir: (await first.stop()).dir });
  await second.noted('sidecar up', 2);
  expect([second.countOf('job up'), (await second.instance('job')).detail]).toEqual([1, 'held']);
});
