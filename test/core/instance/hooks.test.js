import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { needsRoot } from '../../support/needs.js';
import { awaitFile, childrenOf, IDLE, run, start, test } from '../../support/product.js';
import { statusField } from '../../support/reader.js';

const withHooks = (options, hooks) => [
  ...options.split(' '),
  ...Object.entries(hooks).flatMap(([name, script]) => [`--${name}`, script]),
];
const ownLines = ({ stderr }) => stderr.split('\n').filter((line) => line && !line.startsWith('{'));

test("hooks run around each run, with the command's environment, and print to stderr", async () => {
  const hooks = {
    'before-run': 'echo before $RUNAGAIN_RUN $RUNAGAIN_FAILURES $KEY >/dev/stdout',
    'after-run': 'sleep 0.05; echo after $RUNAGAIN_RUN $RUNAGAIN_EXIT_CODE $RUNAGAIN_OUTCOME',
  };
  const result = await run(
    withHooks('--max-runs 2 --backoff 0', hooks),
    'echo run >&2; exit $((RUNAGAIN_RUN == 1 ? 5 : 0))',
    { env: { KEY: 'value' } },
  );
  expect(ownLines(result)).toEqual([
    'before 1 0 value',
    'run',
    'after 1 5 failed',
    'before 2 1 value',
    'run',
    'after 2 0 clean',
  ]);
  expect([result.stdout, result.code]).toEqual(['', 0]);
});

test("a hook has a clean signal state, and none of the launcher's variables", async () => {
  const result = await run(
    withHooks('--restart never', {
      'before-run': "grep -E 'Sig(Blk|Ign)' /proc/self/status; env | grep -E '^LD_|LAUNCH|OPENSSL'; :",
    }),
    ['true'],
  );
  expect(ownLines(result)).toEqual(['SigBlk:\t0000000000000000', 'SigIgn:\t0000000000000000']);
});

test('a failing before-run is a failed run, and its output is in the message', async () => {
  const result = await run(
    withHooks('--max-retries 1 --backoff 0', { 'before-run': 'echo no database; exit 6' }),
    'echo ran',
  );
  expect([result.code, result.reason, result.stdout, result.runs.length]).toEqual([6, 'RetriesExhausted', '', 2]);
  expect(result.message).toMatch(/--before-run failed with code 6[^]*Last output:\nno database/);
});

for (const script of ['kill -40 $$', 'kill -40 0']) {
  test(`a before-run that dies of a real-time signal (${script}) has not succeeded`, async () => {
    const result = await run(withHooks('--restart never', { 'before-run': script }), 'echo ran');
    expect([result.stdout, result.reason]).toEqual(['', 'Failed']);
  });
}

test('a failing or hanging after-run never changes the result', async () => {
  const result = await run(
    withHooks('--max-runs 2 --hook-timeout 500ms', { 'after-run': '[ $RUNAGAIN_RUN = 1 ] && exit 9; sleep 1000' }),
    ['true'],
  );
  expect([result.code, result.events('hook.failed').map(({ exitCode }) => exitCode)]).toEqual([0, [9, 124]]);
});

test("a timeout ends the hook's whole tree", async () => {
  const hook = '[ $RUNAGAIN_RUN = 2 ] && exit; trap "" TERM; setsid sleep 1000 & (setsid sleep 1000 &); sleep 1000';
  const worker = start(
    withHooks('--backoff 0 --hook-timeout 500ms', { 'before-run': hook }),
    'echo ready; exec sleep 1000',
  );
  await worker.printed('ready');
  expect([childrenOf(await worker.pid()).length, worker.runs[0].exitCode]).toEqual([1, 124]);
});

test('a stop interrupts before-run, and starts nothing more', async () => {
  const worker = start(
    withHooks('--hook-timeout 1h', {
      'before-run': `trap 'echo interrupted; exit 0' TERM; ${IDLE}`,
      'after-run': 'echo after',
    }),
    'echo ran',
  );
  await worker.until(() => worker.stderr.includes('ready'));
  expect([(await worker.stop()).code, worker.stdout, ownLines(worker).filter((line) => line !== 'Terminated')]).toEqual(
    [143, '', ['ready', 'interrupted']],
  );
});

test('a stop interrupts a health check, and after-run still runs for the last run', async () => {
  const hooks = {
    'health-cmd': 'trap "" TERM; echo checking; sleep 1000',
    'after-run': 'echo after $RUNAGAIN_EXIT_CODE',
  };
  const worker = start(withHooks('--hook-timeout 1h --health-interval 10ms', hooks), IDLE);
  await worker.until(() => worker.stderr.includes('checking'));
  expect([(await worker.stop()).code, ownLines(worker)]).toEqual([143, ['checking', 'after 143']]);
});

test("a health check's output is no sign of life", async () => {
  const result = await run(
    withHooks('--silence-timeout 500ms --health-interval 20ms --restart never', { 'health-cmd': 'echo fine' }),
    IDLE,
  );
  expect(result.runs[0].cause).toBe('silence-timeout');
});

test("no hook's exit is lost among orphans", async () => {
  const orphans = 'for i in 1 2 3 4; do (true &); done';
  const result = await run(
    withHooks('--max-runs 100 --min-uptime 0', { 'before-run': orphans, 'after-run': 'exit 7' }),
    orphans,
  );
  expect(result.events('hook.failed').map(({ exitCode }) => exitCode)).toEqual(Array(100).fill(7));
});

test('hooks still run once the working directory has been deleted', async () => {
  const options = withHooks('--max-runs 2 --termination-log none', {
    'before-run': 'echo before',
    'after-run': 'echo after',
  });
  const result = await run(options, '[ $RUNAGAIN_RUN = 2 ] || rmdir "$PWD"', { setup: 'mkdir work; cd work' });
  expect([result.code, ownLines(result).filter((line) => !line.includes('getcwd'))]).toEqual([
    0,
    ['before', 'after', 'before', 'after'],
  ]);
});

test('the deadline of a recycle holds while a health check is going on', async () => {
  const options = '--restart never --max-lifetime 500ms --stop-timeout 500ms --health-interval 100ms';
  const result = await run(withHooks(options, { 'health-cmd': 'sleep 1000' }), `trap '' TERM; ${IDLE}`);
  expect([result.code, result.runs[0].cause]).toEqual([137, 'max-lifetime']);
});

test("a hook has the command's environment bytes, limits and descriptors", async () => {
  const probe = `(tr '\\0' '\\n' </proc/$$/environ | grep -av '^_='; ulimit -Sn; umask; echo inherited >&7) >$0.seen`;
  const setup = `ulimit -Sn 99; umask 027; exec 7>>seven; set -- env a.b=1 "bad=$(printf '\\377')" "$@"`;
  const result = await run(
    withHooks('--restart never', { 'before-run': probe.replace('$0', 'hook') }),
    probe.replace('$0', 'run'),
    { setup },
  );
  const [hook, command] = ['hook.seen', 'run.seen'].map((name) => readFileSync(result.path(name), 'latin1'));
  expect([hook, result.read('seven')]).toEqual([command, 'inherited\ninherited\n']);
  expect(hook).toMatch(/a\.b=1\nbad=\xff\n[^]*\n99\n0027\n/);
});

test('hooks run where the working directory may not be searched', async (context) => {
  needsRoot(context);
  const setup = 'mkdir -m 700 private; cd private; set -- setpriv --reuid 65534 --regid 65534 --clear-groups "$@"';
  const result = await run(
    withHooks('--restart never --termination-log none', { 'before-run': 'echo before' }),
    'echo ran',
    { setup },
  );
  expect([result.code, result.lines, ownLines(result)]).toEqual([0, ['ran'], ['before']]);
});

test('a pause of the container does not fail a hook', async () => {
  const worker = start(
    withHooks('--restart never --hook-timeout 4s', { 'before-run': `: >begun; ${awaitFile('go')}` }),
    'echo ran',
  );
  await worker.until(() => worker.has('begun'));
  await worker.status();
  await worker.signal('SIGSTOP');
  await sleep(4200); // the point is that time passes
  await worker.signal('SIGCONT');
  await worker.status();
  worker.write('go');
  expect([(await worker.ended).code, worker.lines]).toEqual([0, ['ran']]);
});

test('frequent health checks do not grow the supervisor', async () => {
  const worker = start(withHooks('--health-interval 1ms', { 'health-cmd': 'printf . >>checks' }), IDLE);
  const sizeAfter = async (checks) => {
    await worker.until(() => worker.read('checks').length >= checks);
    return statusField(await worker.pid(), 'RssAnon');
  };
  const before = await sizeAfter(100);
  expect((await sizeAfter(1000)) - before).toBeLessThan(5 * 1024);
});
