// What somebody on call does, with real processes.
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { execAs, instancesOf, linesWith, startWorkers, WORKER } from '../../../support/control.js';
import { needsRoot } from '../../../support/needs.js';
import { awaitFile, Container, RUNAGAIN, scratch, start, test } from '../../../support/product.js';

const withFile = (name, text, files = {}) =>
  new Container([RUNAGAIN, '--config', name], { dir: scratch({ [name]: text, worker: WORKER, ...files }) });

test('a dead program from a supervisord file reads failed, fails readiness, and start brings it back', async (context) => {
  const crash = 'echo "PHP Fatal error:  Class Mail not found" >&2; exit 255';
  const file = '[supervisord]\n[program:web]\ncommand=sh worker\n[program:mail]\ncommand=sh mail\nstartretries=0\n';
  const pod = withFile('s.conf', file, { mail: `[ -e fixed ] && exec sh worker; ${crash}` });
  await Promise.all([pod.logged('instance.finished'), pod.ready('web')]);
  const [text, ready, web] = await Promise.all([
    pod.exec('status'),
    pod.exec('status', '--check', 'ready'),
    pod.exec('status', '--check', 'ready', 'web'),
  ]);
  expect(text.stdout).toMatch(/^mail:0 +failed .* on runagain start mail:0/m);
  expect(text.stdout).toMatch(/^mail:0 +PHP Fatal error: +Class Mail not found$/m);
  expect([ready.code, ready.stdout, web.code]).toEqual([
    1,
    'not ready: mail:0 has failed for good (RetriesExhausted, code 255)\n',
    0,
  ]);
  expect(JSON.parse((await pod.exec('status', '--json', 'mail')).stdout).instances).toMatchObject([
    { detail: 'failed', failed: true },
  ]);
  expect(await pod.exec('start', 'mail')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Class Mail not found'),
  });
  needsRoot(context);
  expect((await execAs(pod, 1234, 'status')).stdout).toMatch(/^(?!.*Class Mail).*failed/s);
  pod.write('fixed');
  expect(await pod.exec('start', 'mail')).toMatchObject({ code: 0, stdout: 'started mail:0\n' });
});

test('--timeout is the way out of a hung worker, and costs no retry', async () => {
  const pool = await startWorkers(2, '--instances 2 --max-retries 0 --ready-after 0');
  pool.write('busy');
  const stuck = await pool.enter([RUNAGAIN, 'restart', '0']);
  await pool.printed('asked 1');
  expect(await pool.exec('restart', '--timeout', '10ms', '0')).toMatchObject({ code: 0, stdout: 'restarted main:0\n' });
  expect(await pool.exec('stop', '--timeout', '10ms', '1')).toMatchObject({ code: 0, stdout: 'stopped main:1\n' });
  expect([(await stuck.ended).code, await instancesOf(pool, 'detail')]).toEqual([0, ['running', 'paused']]);
  expect(pool.runs).toMatchObject(Array(2).fill({ outcome: 'recycled', exitCode: 137 }));
});

test('signal reaches only its targets, and mistakes are named', async () => {
  const pool = start(
    '--instances 2',
    'trap \'echo "got $RUNAGAIN_INSTANCE"\' USR1; echo up; while :; do sleep 1000 & wait $!; done',
  );
  await pool.until(() => pool.lines.length === 2);
  expect(await pool.exec('signal', 'usr1', '1')).toMatchObject({ code: 0, stdout: 'signalled main:1\n' });
  await pool.printed('got 1');
  await pool.exec('stop', '0');
  const results = await Promise.all(
    [
      ['signal', 'USR1', '0'],
      ['signal', 'NOPE'],
      ['stop'],
      ['pause', '--timeout', 'soon'],
      ['status', 'mail'],
      ['reload'],
    ].map((args) => pool.exec(...args)),
  );
  expect(results.map(({ code, stderr }) => [code, stderr])).toEqual([
    [1, expect.stringContaining('none of those instances has a run')],
    [125, expect.stringContaining('is not a signal')],
    [125, expect.stringContaining("missing required argument 'TARGET'")],
    [125, expect.stringContaining("'soon'")],
    [1, expect.stringContaining('"mail" names no instance')],
    [1, expect.stringContaining('nothing to read again')],
  ]);
  expect(linesWith(pool, 'got')).toEqual(['got 1']);
});

test('restart --together starts no new code while old code is at work', async () => {
  const pool = await startWorkers(3, '--instances 3 --ready-after 0');
  pool.write('busy');
  const restart = await pool.enter([RUNAGAIN, 'restart', '--together']);
  await pool.until(() => linesWith(pool, 'asked').length === 3);
  rmSync(pool.path('busy'));
  await pool.until(() => restart.code === 0 && linesWith(pool, 'up').length === 6);
  expect(pool.lines.map((line) => line.split(' ')[0]).slice(6)).toEqual(['done', 'done', 'done', 'up', 'up', 'up']);
});

test('with --ready-cmd, a crash late in the boot fails the restart', async () => {
  const boot = `[ ! -e late ] || { ${awaitFile('crash')}; exit 3; }; : >up.$RUNAGAIN_RUN; ${WORKER}`;
  const pool = start(
    ['--instances', '2', '--backoff', '1h', '--ready-cmd', 'echo >>tries.$RUNAGAIN_RUN; test -e up.$RUNAGAIN_RUN'],
    boot,
  );
  await pool.until(async () => linesWith(pool, 'up').length === 2 && (await pool.status()).ready);
  pool.write('late');
  const restart = await pool.enter([RUNAGAIN, 'restart']);
  await pool.until(() => pool.read('tries.3').length >= 3);
  expect((await pool.status()).notReady).toBe('main:0 has not passed --ready-cmd yet');
  pool.write('crash');
  expect([(await restart.ended).code, await instancesOf(pool, 'detail'), pool.events('hook.failed')]).toEqual([
    1,
    ['backoff', 'running'],
    [],
  ]);
});

test("reload follows a ConfigMap's swapped link, and a file with a mistake changes nothing", async () => {
  const dir = scratch({ worker: WORKER });
  let version = 0;
  const publish = (programs, top = '') => {
    mkdirSync(`${dir}/..${++version}`);
    writeFileSync(
      `${dir}/..${version}/c.yaml`,
      `readyAfter: 0\n${top}programs:\n${programs.map((each) => `  ${each}\n`).join('')}`,
    );
    symlinkSync(`..${version}`, `${dir}/..next`);
    renameSync(`${dir}/..next`, `${dir}/..data`);
  };
  const program = (name, more = '') => `${name}: {command: sh worker${more}}`;
  publish(['same', 'scaled', 'changed', 'gone'].map((name) => program(name)));
  symlinkSync('..data/c.yaml', `${dir}/c.yaml`);
  const pod = new Container([RUNAGAIN, '--config', 'c.yaml'], { dir });
  await pod.until(() => linesWith(pod, 'up').length === 4);

  for (const mistake of [', maxRetries: many', ', user: nobody-at-all']) {
    publish([program('same', mistake)]);
    expect(await pod.exec('reload')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/nothing was changed:\n.*(many|nobody-at-all)/),
    });
  }
  publish(
    [
      program('same'),
      program('scaled', ', instances: 2'),
      "changed: {command: sh -c 'echo new code; exec sh worker'}",
      program('added'),
    ],
    'keepRuns: 3\n',
  );
  const difference = ['added: added', 'changed: changed', 'scaled: scaled to 2', 'removed: gone'];
  expect([(await pod.exec('reload', '--dry-run')).lines, pod.runs]).toEqual([difference, []]);
  expect(await pod.exec('reload')).toMatchObject({
    code: 0,
    lines: [...difference, 'reloaded'],
    stderr: expect.stringContaining('--keep-runs has changed, which needs a new container'),
  });
  await pod.printed('new code');
  expect(await instancesOf(pod, 'program')).toEqual(['same', 'scaled', 'scaled', 'changed', 'added']);
  expect([(await instancesOf(pod, 'run')).slice(0, 2), (await pod.exec('reload')).lines]).toEqual([
    [1, 2],
    ['no program has changed'],
  ]);
});

test('a reload that is tried again names the program that the first one broke', async () => {
  const file = 'programs:\n  web: {command: sh worker}\n';
  const pod = withFile('c.yaml', file);
  await pod.printed('up');
  pod.write('c.yaml', `${file}  mail: {command: sh -c 'exit 3', maxRetries: 0}\n`);
  expect((await pod.exec('reload')).code).toBe(1);
  expect(await pod.exec('reload')).toMatchObject({
    stdout: 'no program has changed\n',
    stderr: expect.stringContaining('mail:0 is failing, and this reload changes nothing for it'),
  });
});

test('an [include] pattern that is too long for any path matches nothing, and a reload survives it', async () => {
  const file = '[program:web]\ncommand=sh worker\n';
  const pod = withFile('s.conf', file);
  await pod.printed('up');
  pod.write('s.conf', `${file}[include]\nfiles=${'a'.repeat(70_000)}*\n`);
  expect(await pod.exec('reload')).toMatchObject({ code: 0, stdout: 'no program has changed\n' });
});

test("with --overlap, a master's next run does not wait for the workers that it left to drain, and a stop does", async () => {
  const master = `[ $RUNAGAIN_RUN != 1 ] || { sh worker & ${awaitFile('leave')}; exit 0; }; exec sh other`;
  const pool = start('--overlap', master, {
    dir: scratch({ worker: WORKER, other: 'echo next; exec sleep 1000', busy: '' }),
  });
  await pool.printed('up 1');
  pool.write('leave');
  await pool.printed('next');
  await pool.signal('SIGTERM');
  await pool.logged('run.ended');
  expect([pool.code, linesWith(pool, 'done')]).toEqual([undefined, []]);
  rmSync(pool.path('busy'));
  expect(linesWith(await pool.ended, 'done')).toEqual(['done 1']);
});

test('with a file for each run, a hung old run is ended although its replacement beats', async () => {
  const script = `trap '' TERM; while :; do [ -e hang.$RUNAGAIN_RUN ] || touch beat.$RUNAGAIN_RUN; sleep 0.05; done`;
  const pool = start('--overlap --ready-after 0 --heartbeat-file beat.$(RUNAGAIN_RUN) --heartbeat-timeout 2s', script);
  await pool.until(() => pool.has('beat.1'));
  pool.write('hang.1');
  await pool.exec('restart', '--no-wait');
  await pool.logged('run.hung');
  expect([pool.events('run.hung'), (await pool.status()).instances]).toMatchObject([
    [{ run: 1 }],
    [{ run: 2, oldRun: { run: 1 }, heartbeatAgeMs: expect.any(Number) }],
  ]);
});

test('a paused pool comes back paused at its full size, and an evicted job that was paused does not exit 0', async () => {
  const options = '--instances 4 --restart never --state-dir s';
  const first = await startWorkers(4, options);
  for (const args of [['scale', '2'], ['pause']]) await first.exec(...args);
  expect((await first.stop()).code).toBe(143);
  const second = start(options, WORKER, { dir: first.dir });
  await second.until(async () => (await second.exec('status', '--check', 'live')).code === 0);
  expect(await instancesOf(second, 'detail')).toEqual(Array(4).fill('paused'));
});

test('pause says so when the state directory cannot remember it', async () => {
  const pool = await startWorkers(1, '--state-dir s', { setup: 'mkdir s; mount -t tmpfs -o ro none s' });
  expect(await pool.exec('pause')).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/it was not saved: .*state directory/),
  });
});
