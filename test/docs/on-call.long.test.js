// Each symptom of docs/guides/on-call.md, and the cure that the page gives. test/vm has those for the OOM killer.
import { describe, expect } from 'vitest';
import { needs } from '../support/needs.js';
import { Container, IDLE, RUNAGAIN, run, scratch, start, test } from '../support/product.js';

const WORKER = `trap 'exit 0' TERM; ${IDLE}`;
const DEAF = `trap '' TERM; ${IDLE}`;
const BROKEN = `[ -e mended ] || { echo "no database" >&2; exit 7; }; ${WORKER}`;

const sh = (script) => ['sh', '-c', script];
const fileOf = (programs) => JSON.stringify({ readyAfter: '100ms', programs });
const startPrograms = (programs) =>
  new Container([RUNAGAIN, '--config', 'file.json'], { dir: scratch({ 'file.json': fileOf(programs) }) });

/** Resolves to the status once its table shows this word for the instance. */
const shows = (pod, word, instance = 'main:0') =>
  pod.until(async () => {
    const { stdout } = await pod.exec('status');
    return new RegExp(`^${instance} +${word} `, 'm').test(stdout) && stdout;
  });

/** Runs a subcommand that must succeed, and resolves to what it printed. */
async function cure(pod, ...args) {
  const { code, stdout, stderr } = await pod.exec(...args);
  expect(code, stderr).toBe(0);
  return stdout;
}

describe('the pod is not ready', () => {
  test('waiting-for names the service, and work resumes once it is up and the run has proved itself', async () => {
    const dir = scratch();
    const pod = start(['--wait-for', `${dir}/service`, '--ready-cmd', 'test -e booted'], WORKER, { dir });
    expect(await shows(pod, 'waiting-for')).toContain(`${dir}/service`);
    pod.write('service');
    await pod.printed('ready');
    expect(await shows(pod, 'starting')).toMatch(/^Ready: +no\b.*--ready-cmd/m);
    pod.write('booted');
    await pod.ready();
  });

  test('restart cuts a backoff short', async () => {
    const pod = start('--backoff 1h --backoff-max 1h --ready-cmd true', BROKEN);
    await shows(pod, 'backoff');
    pod.write('mended');
    expect(await cure(pod, 'restart', 'main')).toMatch(/restarted/);
    await shows(pod, 'running');
  });

  test('resume undoes the pause of an earlier container', async () => {
    const first = start('--instances 2 --state-dir state', WORKER);
    await first.ready();
    await cure(first, 'pause');
    await first.stop();
    const pod = start('--instances 2 --state-dir state', WORKER, { dir: first.dir });
    expect(await shows(pod, 'paused')).toMatch(/^Ready: +no/m);
    await cure(pod, 'resume');
    await pod.ready();
  });

  for (const [word, keys] of Object.entries({ failed: { essential: false }, held: { hold: 'failure' } })) {
    test(`logs --failed explains a ${word} instance, and start brings it back`, async () => {
      const pod = startPrograms({
        web: { command: sh(WORKER) },
        mail: { command: sh(BROKEN), maxRetries: 0, ...keys },
      });
      await shows(pod, word, 'mail:0');
      expect(await cure(pod, 'logs', '--failed', 'mail')).toBe('no database\n');
      pod.write('mended');
      await cure(pod, 'start', 'mail');
      await shows(pod, 'running', 'mail:0');
    });
  }
});

describe('jobs are not moving', () => {
  test('restart --timeout replaces a hung worker', async () => {
    const pod = start('--max-retries 0 --ready-after 100ms', DEAF);
    await pod.printed('ready');
    await cure(pod, 'restart', '--timeout', '100ms', 'main');
    expect(await pod.status()).toMatchObject({ run: 2, ready: true, consecutiveFailures: 0 });
  });

  test('a run that a watch has found hung shows as hung until it is killed', async () => {
    const pod = start('--silence-timeout 100ms --stop-signal WINCH --stop-timeout 100ms', IDLE);
    await pod.logged('run.ended');
    expect(pod.runs[0]).toMatchObject({ exitCode: 124, signal: 'SIGKILL' });
    await shows(start('--silence-timeout 100ms --stop-signal WINCH', IDLE), 'hung');
  });

  test('restart --timeout also ends a recycle that drags on', async () => {
    const pod = start('--max-retries 0 --ready-after 100ms --restart-on HUP', DEAF);
    await pod.printed('ready');
    await pod.signal('SIGHUP');
    await shows(pod, 'recycling');
    await cure(pod, 'restart', '--timeout', '100ms', 'main');
    expect(await pod.status()).toMatchObject({ ready: true, instances: [{ detail: 'running' }] });
  });

  test('logs --previous shows why a command is throttled', async () => {
    const pod = start('--min-uptime 1h', 'echo "down for maintenance"');
    await shows(pod, 'throttled');
    expect(await cure(pod, 'logs', '--previous')).toBe('down for maintenance\n');
  });

  test('start runs a finished program, and a scheduled one, now', async () => {
    const pod = startPrograms({
      web: { command: sh(WORKER) },
      warm: { command: sh('echo >>warmed'), restart: 'on-failure' },
      report: { command: sh('echo >>reported'), schedule: '0 0 29 2 *' },
    });
    await shows(pod, 'finished', 'warm:0');
    await shows(pod, 'scheduled', 'report:0');
    await cure(pod, 'start', 'warm', 'report');
    await pod.until(() => pod.read('warmed') === '\n\n' && pod.read('reported') === '\n');
    expect(await shows(pod, 'scheduled', 'report:0')).toMatch(/^Ready: +yes/m);
  });

  test('scale grows a fixed pool, and reload raises the maximum of one that follows its backlog', async () => {
    const programs = (instances) => ({
      fixed: { command: sh(WORKER) },
      mail: { command: sh(WORKER), instances, backlogCmd: 'echo 100' },
    });
    const pod = startPrograms(programs('1-2'));
    await shows(pod, 'running', 'mail:1');
    await cure(pod, 'scale', 'fixed', '2');
    pod.write('file.json', fileOf(programs('1-3')));
    await cure(pod, 'reload');
    expect(await shows(pod, 'running', 'mail:2')).toMatch(/^fixed:1 +running /m);
  });
});

describe('it keeps restarting', () => {
  test('the status names the limit that recycles the runs', async () => {
    const pod = start('--max-lifetime 100ms', WORKER);
    await pod.logged('run.ended');
    expect(await cure(pod, 'status')).toMatch(/ recycled .*--max-lifetime/);
  });

  test('after a bad deploy, the old code and a restart bring every worker back', async () => {
    const dir = scratch({ mended: '' });
    const pod = start('--instances 3 --ready-after 300ms --max-retries 0', BROKEN, { dir });
    await pod.ready();
    await (await pod.enter(['rm', 'mended'])).ended;
    expect((await pod.exec('restart')).code).toBe(1);
    pod.write('mended');
    await cure(pod, 'restart');
    expect((await pod.status()).instances.map(({ detail }) => detail)).toEqual(['running', 'running', 'running']);
  });

  test('-e makes a code harmless, and --min-ready keeps a poison job from ending the pod', async () => {
    expect((await run('-e 12 --max-runs 2 --max-retries 0', 'exit 12')).reason).toBe('Completed');
    const poisoned = `if [ $RUNAGAIN_INSTANCE = 0 ]; then sleep 0.2; exit 7; fi; ${WORKER}`;
    const pod = start('--instances 2 --min-ready 1 --max-retries 0 --backoff 10ms --backoff-max 10ms', poisoned);
    await Promise.all([pod.logged('run.ended', 3), pod.ready()]);
    expect(pod.code).toBeUndefined();
  });

  test('a watch catches a hang with code 124, and PYTHONUNBUFFERED keeps what Python printed', async (context) => {
    needs(context, 'python3');
    const python = ['python3', '-c', 'import time; print("stuck here"); open("up", "w"); time.sleep(1000)'];
    const hang = (env) =>
      run(['--max-retries=0', '--health-cmd=! test -e up', '--health-interval=50ms'], python, { env });
    const [buffered, unbuffered] = await Promise.all([hang({}), hang({ PYTHONUNBUFFERED: '1' })]);
    expect([buffered.code, buffered.stdout, unbuffered.stdout]).toEqual([124, '', 'stuck here\n']);
  });

  test('a command that cannot be started is named', async () => {
    const pod = await run('', ['/app/worker']);
    expect([pod.code, pod.message]).toEqual([127, expect.stringContaining('/app/worker')]);
  });
});

describe('it will not stop', () => {
  test('stop.stalled names a shell that keeps the signal, and exec or -g cures it', async () => {
    const dir = scratch({ worker: `#!/bin/sh\n${WORKER}` });
    const wrapper = (prefix) => `trap : TERM; ${prefix} ./worker`;
    const pods = [start('', `${wrapper('')}; :`, { dir }), start('-g', `${wrapper('')}; :`, { dir })];
    pods.push(start('', wrapper('exec'), { dir }));
    for (const pod of pods) await pod.printed('ready').then(() => pod.signal('SIGTERM'));
    const [stalled, ...cured] = pods;
    await stalled.logged('stop.stalled');
    for (const pod of cured) expect((await pod.ended).code).toBe(0);
  });

  test('a worker that ignores the signal shows its pid, and --stop-signal reaches it', async () => {
    const worker = `trap 'exit 0' USR1; ${DEAF}`;
    const [stuck, cured] = [start('', worker), start('--stop-signal USR1', worker)];
    for (const pod of [stuck, cured]) await pod.printed('ready').then(() => pod.signal('SIGTERM'));
    expect(await shows(stuck, 'stopping')).toMatch(/^main:0 +stopping +1 +\d+ /m);
    expect((await cured.ended).code).toBe(0);
    await stuck.until(() => stuck.message.startsWith('Stopping'));
    expect((await stuck.stop('SIGKILL')).message).toMatch(/^Stopping: .*grace period/);
  });

  test('a leftover that ignores the signal shows no pid, and --stop-timeout ends it', async () => {
    const parent = `trap 'exit 0' TERM; (${DEAF}) & wait`;
    const [stuck, cured] = [start('', parent), start('--stop-timeout 100ms', parent)];
    for (const pod of [stuck, cured]) await pod.printed('ready').then(() => pod.signal('SIGTERM'));
    await shows(stuck, 'stopping +1 +-');
    expect((await cured.ended).reason).toBe('StopTimeout');
  });

  test("--stop-on makes the image's STOPSIGNAL a stop", async () => {
    const pod = start('--stop-on TERM,INT,QUIT,WINCH', `trap 'exit 0' WINCH; ${IDLE}`);
    await pod.printed('ready');
    expect((await pod.stop('SIGWINCH')).reason).toBe('Stopped');
  });
});
