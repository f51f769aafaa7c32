import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { needs } from '../../support/needs.js';
import { childrenOf, IDLE, readOrEmpty, run, start, test } from '../../support/product.js';
import { Reader } from '../../support/reader.js';

const DRAINS = `trap 'echo drained; exit 0' TERM; ${IDLE}`;
const field = (result, name) => result.runs.map((line) => line[name]);

test('--max-lifetime recycles gracefully, at once, and never as a failure', async () => {
  const result = await run(
    '--max-lifetime 500ms --max-runs 2 --max-retries 0',
    `trap 'echo drained; exit 9' TERM; ${IDLE}`,
  );
  expect(result.runs).toMatchObject([
    { outcome: 'recycled', cause: 'max-lifetime', delayMs: 0 },
    { outcome: 'recycled' },
  ]);
  expect([result.code, result.reason, result.lines]).toEqual([
    0,
    'Completed',
    ['ready', 'drained', 'ready', 'drained'],
  ]);
});

test('a recycle that takes SIGKILL is a failure', async () => {
  const result = await run('--max-lifetime 500ms --stop-timeout 10ms --max-retries 0', `trap '' TERM; ${IDLE}`);
  expect([result.code, field(result, 'outcome')]).toEqual([137, ['failed']]);
});

test('--max-memory recycles a worker whose orphaned grandchild leaks', async () => {
  const leak =
    'const kept = []; setTimeout(() => setInterval(() => kept.length < 40 && kept.push(Buffer.alloc(5e6, 1)), 10), 1500)';
  const result = await run('--max-memory 100Mi --max-runs 1', `(setsid node -e '${leak}' &); ${DRAINS}`);
  expect([result.runs[0].cause, result.lines, result.warnings]).toEqual(['max-memory', ['ready', 'drained'], []]);
});

test('--max-memory counts pages that forked workers share once, and no page cache', async (context) => {
  needs(context, 'perl');
  const forker = 'my $shared = "x"; $shared x= 60e6; fork or last for 1..5; sleep 3';
  const script = `head -c 200M /dev/zero >big; cat big >/dev/null; perl -e '${forker}'; rm big`;
  const [roomy, tight] = await Promise.all(
    ['150Mi', '40Mi'].map((limit) => run(`--max-memory ${limit} --max-runs 1`, script)),
  );
  expect([roomy.runs[0].outcome, tight.runs[0].outcome]).toEqual(['clean', 'recycled']);
});

test('a command that is over the limit from the start is slowed, with one warning', async () => {
  const result = await run('--max-memory 1Ki --max-runs 3 --min-uptime 200ms', DRAINS);
  expect(field(result, 'delayMs')).toEqual([200, 200, null]);
  expect(result.warnings.map(({ msg }) => msg)).toEqual([
    expect.stringMatching(/as soon as it starts, over --max-memory/),
  ]);
});

test('a percentage with no limit on the container is a clear error at start', async () => {
  const result = await run('--max-memory 80%', 'echo ran', { setup: 'mount -t tmpfs none /sys/fs/cgroup' });
  expect([result.code, result.stdout, result.message]).toEqual([
    125,
    '',
    expect.stringMatching(/80% .*limit, and there is none/),
  ]);
});

test("a percentage is of the cgroup's limit", async (context) => {
  needs(context, 'a cgroup file system', 'grep -qE " - cgroup2 | - cgroup .*memory" /proc/self/mountinfo');
  // Covers the machine's cgroups, in this mount namespace only, with files that state a limit.
  const setup = `mounts=$(awk '/ - cgroup2? /{print $5}' /proc/self/mountinfo); mount -t tmpfs none /sys/fs/cgroup
    for each in $mounts; do mkdir -p $each; echo 2000 | tee $each/memory.max >$each/memory.limit_in_bytes; done`;
  expect((await run('--max-memory 50% --max-runs 1', DRAINS, { setup })).warnings[0].limit).toBe(1000);
});

for (const [options, cause] of [
  ['--timeout 500ms', 'timeout'],
  ['--heartbeat-file beat --heartbeat-timeout 500ms', 'heartbeat-timeout'],
  ['--silence-timeout 500ms', 'silence-timeout'],
  ['--health-cmd false --health-interval 150ms', 'health-cmd'],
]) {
  test(`${options} fails a hung run with 124, which counts although it was long`, async () => {
    const result = await run(`${options} --max-retries 1 --backoff 0 --reset-after 100ms --state-dir state`, DRAINS);
    expect(result.runs).toMatchObject([1, 2].map(() => ({ outcome: 'failed', exitCode: 124, cause })));
    expect([result.code, result.reason, result.lines[1]]).toEqual([124, 'RetriesExhausted', 'drained']);
    expect(result.message.split('\n')[0]).toContain(`--${cause}`);
    expect(JSON.parse(result.read('state/runagain.json')).status.lastRun.cause).toBe(cause);
  });
}

test('a hung run that ignores the signal gets SIGKILL', async () => {
  const result = await run('--timeout 500ms --stop-timeout 50ms --restart never', `trap '' TERM; ${IDLE}`);
  expect([result.code, result.runs[0].signal]).toEqual([124, 'SIGKILL']);
});

test('signs of life keep a run alive, even with heartbeats dated in another century', async () => {
  const options =
    '--heartbeat-file beat --heartbeat-timeout 2s --silence-timeout 2s --health-interval 50ms --restart never';
  const flaky = 'echo >>checks; [ $(($(wc -l <checks) % 3)) = 0 ]';
  const script = 'for i in $(seq 40); do touch -d @$((i % 2 * 9999999999)) beat; echo . >&2; sleep 0.1; done';
  expect((await run([...options.split(' '), '--health-cmd', flaky], script)).code).toBe(0);
});

test('a heartbeat dated in the future does not hide a hang', async () => {
  expect(
    (await run('--heartbeat-file beat --heartbeat-timeout 300ms --restart never', `touch -d @9999999999 beat; ${IDLE}`))
      .code,
  ).toBe(124);
});

test('a paused container is not a hang', async () => {
  const options = '--timeout 4s --silence-timeout 3s --heartbeat-file beat --heartbeat-timeout 3s --restart never';
  const worker = start(options, 'echo ready; until [ -e go ]; do touch beat; echo .; sleep 0.05; done');
  await worker.printed('ready');
  const pids = [await worker.pid(), ...childrenOf(await worker.pid())];
  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  await sleep(4500); // the pause itself
  // The supervisor wakes first, and so sees no sign of life yet.
  process.kill(pids[0], 'SIGCONT');
  await worker.status();
  worker.write('go');
  process.kill(pids[1], 'SIGCONT');
  expect((await worker.ended).code).toBe(0);
});

test('a stalled reader that blocks the command is not a hang', async () => {
  const reader = new Reader();
  const options = '--timeout 2s --silence-timeout 1s --heartbeat-file beat --heartbeat-timeout 1s --restart never';
  const worker = start(options, ': >up; seq 500000', { setup: `exec >${reader.path}` });
  await worker.until(() => worker.has('up'));
  await sleep(3000); // the stall itself
  const draining = setInterval(() => reader.take(), 1);
  await worker.ended;
  clearInterval(draining);
  expect(worker.code).toBe(0);
});

test('with no watch set, no thread of an idle supervisor wakes', async () => {
  const worker = start('', IDLE);
  await worker.printed('ready');
  const pid = await worker.pid();
  const switches = () =>
    readdirSync(`/proc/${pid}/task`)
      .map((task) => readOrEmpty(`/proc/${pid}/task/${task}/status`).match(/.*ctxt_switches.*/g))
      .join();
  // V8 tidies its heap once or twice after starting. A timer of ours would never allow a quiet spell.
  const quiet = await worker.until(async () => switches() === (await sleep(3000).then(switches)));
  expect(quiet).toBe(true);
});

test('a worker that wedges instead of draining for a recycle is still caught, and is signalled once', async () => {
  const options = '--max-lifetime 500ms --silence-timeout 1500ms --restart never';
  const worker = start(options, `trap 'echo TERM >>signals' TERM; trap 'exit 0' USR1; ${IDLE}`);
  await worker.logged('run.hung');
  expect([(await worker.stop('SIGUSR1')).code, worker.read('signals')]).toEqual([124, 'TERM\n']);
});
