import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { awaitFile, Container, IDLE, run, start, test } from '../support/product.js';

const volume = (options) => `mkdir state; mount -t tmpfs -o ${options} none state`;
const FILL = 'cat /dev/zero >state/filler 2>/dev/null || true';
const TICKS = 'echo first; while :; do [ -e freed ] && echo later || echo tick; sleep 0.02; done';
// Only an absolute path leads through the container's own mounts.
const inside = async (worker, script) => (await worker.enter(['sh', '-c', `cd ${worker.dir}; ${script}`])).ended;
const events = ({ warnings }) => warnings.map(({ event }) => event);

for (const [what, options, script] of [
  ["the run's own log", '', 'head -c 3000000 /dev/zero'],
  ["a pool's logs", '--instances 3', 'seq 200000'],
  ['the command', '', `seq 10000; sleep 0.1; ${FILL}`],
]) {
  test(`a held success is saved though ${what} filled the volume`, async () => {
    const life = `$R --state-dir state --restart on-failure --hold success ${options} sh -c 'echo >>work; ${script}' >/dev/null`;
    const worker = new Container([
      'sh',
      '-c',
      `${volume('size=1m')}; ${life} & ${awaitFile('go')}; kill -9 $!; wait; ${life}`,
    ]);
    await worker.logged('held');
    await worker.status();
    const work = worker.read('work');
    worker.write('go');
    await worker.until(() => worker.stderr.includes('already succeeded') || worker.read('work') !== work);
    expect([worker.read('work'), work.length > 0]).toEqual([work, true]);
  });
}

test('old clean runs give way to the state before a failure does', async () => {
  const script = `case $RUNAGAIN_RUN in 1) echo the clue; exit 1;; 5) sleep 0.2; ${FILL};; *) seq 5000;; esac`;
  const worker = start('--state-dir state --backoff 0 --max-runs 5 --hold success', script, {
    setup: volume('size=1m'),
  });
  await worker.logged('held');
  expect((await worker.exec('logs', '--failed')).stdout).toBe('the clue\n');
  expect((await inside(worker, 'cat state/runagain.json')).stdout).toContain('"state":"held"');
});

test("a failure's last lines are not given up for the news of a later run", async () => {
  const script = `case $RUNAGAIN_RUN in 1) echo the clue; exit 1;; 2) sleep 0.2; ${FILL}; exit;; esac; ${IDLE}`;
  const worker = start('--state-dir state --backoff 0', script, { setup: volume('size=1m') });
  await worker.printed('ready');
  await worker.until(async () => Date.now() - Date.parse((await worker.status()).runStartedAt) > 200);
  expect([(await worker.exec('logs', '--failed')).stdout, events(worker)]).toEqual(['the clue\n', ['state.failed']]);
});

for (const [when, setup, command] of [
  ['during a run', volume('size=256k'), `sleep 0.1; ${FILL}; seq 5000; ${TICKS}`],
  ['at start', `${volume('size=256k')}; ${FILL}`, TICKS],
  ['of inodes at start', `${volume('nr_inodes=8')}; seq -f state/filler%g 20 | xargs touch 2>/dev/null || true`, TICKS],
]) {
  test(`on a volume that is full ${when}, status works, and logs and state resume in the same run`, async () => {
    const worker = start('--state-dir state', command, { setup });
    await worker.logged('state.failed');
    await worker.printed('tick');
    for (const where of [[], ['--state-dir', worker.path('state')]]) {
      expect(await worker.exec('status', '--check', 'live', ...where)).toMatchObject({ code: 0, stdout: 'live\n' });
    }
    await inside(worker, 'rm state/filler*; touch freed');
    await worker.until(async () => (await worker.exec('logs')).stdout.includes('later'));
    expect((await worker.exec('logs')).stdout).toMatch(/^[^\0]*the disk was full[^\0]*later\n$/);
    expect(JSON.parse((await inside(worker, 'cat state/runagain.json')).stdout).status.state).toBe('running');
    expect([events(worker), worker.runs]).toEqual([['state.failed'], []]);
  });
}

test('status does not take an old state for the truth when a new one cannot be saved', async () => {
  const setup = `${volume('size=64k')}; $R --state-dir state --restart never true; rm state/*.log; ${FILL}`;
  const worker = start('--state-dir state', IDLE, { setup });
  await worker.printed('ready');
  const { stdout } = await worker.exec('status', '--json', '--state-dir', worker.path('state'));
  expect(JSON.parse(stdout)).toMatchObject({ live: true, state: 'running', run: 2 });
});

for (const [options, size] of [
  ['', 1024 * 1024],
  ['--log-max-size 8Mi', 4 * 1024 * 1024],
]) {
  test(`on tmpfs under a limit of 64 MiB, a run's log grows to ${size} bytes, given "${options}"`, async (context) => {
    needs(context, 'a cgroup file system', 'grep -qE " - cgroup2 | - cgroup .*memory" /proc/self/mountinfo');
    // Covers the machine's cgroups, in this mount namespace only, with files that state a limit.
    const setup = `mounts=$(awk '/ - cgroup2? /{print $5}' /proc/self/mountinfo); mount -t tmpfs none /sys/fs/cgroup
      for each in $mounts; do mkdir -p $each; echo 67108864 | tee $each/memory.max >$each/memory.limit_in_bytes; done
      ${volume('size=32m')}; exec >/dev/null`;
    const script = 'head -c 10000000 /dev/zero; stat -c %s state/runagain.1.log >size';
    expect(Number((await run(`--state-dir state --restart never ${options}`, script, { setup })).read('size'))).toBe(
      size,
    );
  });
}
