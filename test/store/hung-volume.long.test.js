// A volume that hangs, as NFS does when its server has gone. Here it is FUSE, with a server that has been stopped.
import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { HEAD, links } from '../support/daemon.js';
import { needs } from '../support/needs.js';
import { Container, PATH, scratch, start, test } from '../support/product.js';

/** What is written to `volume` lands in `disk`. Give `place` to the container that is to see it. */
async function mountVolume(context, files) {
  needs(context, 'bindfs and /dev/fuse', 'command -v bindfs && [ -w /dev/fuse ]');
  const dir = scratch(files);
  const options = '-o attr_timeout=0,entry_timeout=0';
  // Those who enter its mounts need the /proc that we see.
  const server = new Container(['sh', '-c', `umount /proc; mkdir disk volume; exec bindfs -f ${options} disk volume`], {
    dir,
  });
  const pid = await server.pid();
  await server.until(() => readFileSync(`/proc/${pid}/mounts`, 'utf8').includes(`${dir}/volume `));
  const stateOf = (thread) => readFileSync(`/proc/${pid}/task/${thread}/stat`, 'utf8').split(' ')[2];
  return {
    place: { dir, within: ['nsenter', '-t', String(pid), '-m', `--wd=${dir}`] },
    async hang() {
      await server.signal('SIGSTOP');
      await server.until(() => readdirSync(`/proc/${pid}/task`).every((thread) => stateOf(thread) === 'T'));
    },
    mend: () => server.signal('SIGCONT'),
  };
}

const TICKING = `trap 'touch asked; exit 0' TERM; echo "run $RUNAGAIN_RUN"
  until rm again 2>/dev/null; do [ -e mended ] && echo later || echo tick; sleep 0.02; done`;

async function expectToStopWhileHung(worker, volume) {
  await volume.hang();
  await worker.signal('SIGTERM');
  await worker.logged('finished');
  expect(worker.has('asked')).toBe(true);
  await volume.mend();
  expect((await worker.ended).code).toBe(0);
}

for (const [what, flags] of [
  ['one command', ''],
  ['a pool', '--instances 1'],
]) {
  test(`${what} restarts and prints while its state directory hangs, and keeps its logs once that is over`, async (context) => {
    const volume = await mountVolume(context);
    const worker = start(`--state-dir volume/state ${flags}`, TICKING, volume.place);
    await worker.until(() => worker.read('disk/state/runagain.json'));
    await volume.hang();
    await worker.logged('state.failed');
    worker.write('again');
    await worker.printed('run 2\ntick\n');
    expect((await worker.status()).run).toBe(2);
    await volume.mend();
    worker.write('mended');
    await worker.until(async () => /the volume did not answer[^\0]*later/.test((await worker.exec('logs')).stdout));
    await worker.until(() => JSON.parse(worker.read('disk/state/runagain.json')).status.run === 2);
    expect(worker.warnings.map(({ msg }) => msg)).toEqual([expect.stringContaining('its volume does not answer')]);
    // The first run's log was to be closed while the volume hung.
    const open = await (await worker.enter(['sh', '-c', 'ls -l /proc/1/task/*/fd'])).ended;
    expect([/runagain\.1\./.test(open.stdout), /runagain\.2\./.test(open.stdout)]).toEqual([false, true]);

    await expectToStopWhileHung(worker, volume);
  });
}

test('a command restarts and stops while the volume of TMPDIR hangs', async (context) => {
  const volume = await mountVolume(context);
  const worker = start('', TICKING, { ...volume.place, env: { TMPDIR: `${volume.place.dir}/volume` } });
  await worker.until(() => worker.read(`disk/runagain-${process.getuid()}/runagain.json`));
  await volume.hang();
  await worker.logged('state.failed');
  worker.write('again');
  await worker.printed('run 2\ntick\n');
  await volume.mend();
  worker.write('mended');
  await worker.until(async () => (await worker.exec('logs')).stdout.includes('later'));

  await expectToStopWhileHung(worker, volume);
});

test('a pause says that it is not saved while the volume hangs, and is saved after', async (context) => {
  const volume = await mountVolume(context);
  const worker = start('--state-dir volume/state', TICKING, volume.place);
  await worker.printed('tick');
  await volume.hang();
  const { stdout, stderr } = await worker.exec('pause');
  expect(stdout + stderr).toContain('its volume does not answer');
  await volume.mend();
  await worker.until(() => worker.has('disk/state/runagain.pauses'));
});

test('a start waits for the state directory, and a stop ends that wait', async (context) => {
  const volume = await mountVolume(context);
  await volume.hang();
  const worker = start('--state-dir volume/state', 'touch ran', volume.place);
  const pid = await worker.pid();
  const waitOf = (thread) => readFileSync(`/proc/${pid}/task/${thread}/wchan`, 'utf8');
  await worker.until(() => readdirSync(`/proc/${pid}/task`).some((thread) => /request_wait|fuse/.test(waitOf(thread))));
  await worker.stop();
  expect([worker.reason, worker.has('ran')]).toEqual(['Stopped', false]);
});

test('as supervisord, it rereads, restarts and stops while a log volume hangs', async (context) => {
  const volume = await mountVolume(context, {
    'supervisord.conf': `${HEAD}[program:a]\ncommand=sh a.sh\nstartsecs=0\nstdout_logfile=volume/a.log\n`,
    'a.sh': `trap 'echo >>asked; exit' TERM; echo >>started; while :; do echo tick; sleep 0.02; done`,
  });
  const worker = new Container(['supervisord', '-n'], { ...volume.place, env: { PATH: `${links()}:${PATH}` } });
  const ctl = async (...words) => (await (await worker.enter(['supervisorctl', ...words])).ended).stdout;
  await worker.until(() => worker.read('disk/a.log'));
  await volume.hang();
  expect(await ctl('reread')).toBe('No config updates to processes\n');
  expect(await ctl('restart', 'a')).toBe('a: stopped\na: started\n');
  await worker.until(() => worker.read('started').length === 2);
  await worker.signal('SIGTERM');
  await worker.until(() => worker.read('asked').length === 2);
  await volume.mend();
  expect((await worker.ended).code).toBe(0);
});
