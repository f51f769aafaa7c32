// What one run's end means, and how a run is asked to end. A wrong answer here costs a job or hides a failure.
import { expect, test } from 'vitest';
import type { Settings } from '../../../src/config/options/options.ts';
import { FRESH_STREAK, NO_TAILS } from '../../../src/core/instance/state.ts';
import { type Ending, judge } from '../../../src/core/instance/verdict.ts';
import type { ProcessView } from '../../../src/core/instance/wrappers.ts';
import { DEFAULTS, read } from '../../support/settings.ts';
import { asked, exit, planWith, running, settle, World } from '../../support/world.ts';

const { rules } = read({ file: 'rules: [More:2:Restart, Down:3:Ignore, Bad:4:Fail, Done:5:Succeed]' }).settings;
const SCHEDULE = { expression: '* * * * *', zone: 'UTC' };
const MISSING = { exitCode: 127, signal: null, startError: { message: 'gone', transient: false } };
const code = (exitCode: number, signal: number | null = null) => ({ exit: { exitCode, signal } });
const NEVER = { restart: 'never' } as const;
const LAST_TRY = { maxRetries: 1 };
const LARAVEL = { ...LAST_TRY, jobTimeoutCode: 137 };
const KILLED_LATE = { ...code(137, 9), durationMs: 1000 };

const CASES: readonly [string, Partial<Settings>, Partial<Ending>, string][] = [
  ['a failure past the cap', LAST_TRY, code(1), 'failed RetriesExhausted 1'],
  ['the same after a long run', LAST_TRY, { ...code(1), durationMs: 1e9 }, 'failed again'],
  [
    'the same after a long hang',
    LAST_TRY,
    { ...code(0), durationMs: 1e9, cause: 'timeout' },
    'failed RetriesExhausted 124',
  ],
  [
    'a late failure under supervisord',
    { maxRetries: 0, countsOnlyEarlyFailures: true },
    { ...code(1), durationMs: 1e9 },
    'failed again',
  ],
  ["a job's timeout", LARAVEL, KILLED_LATE, 'recycled at once'],
  ["a job's timeout during a restart", LARAVEL, { ...KILLED_LATE, cause: 'restart' }, 'recycled at once'],
  ["a job's timeout in the only run", { ...LARAVEL, ...NEVER }, KILLED_LATE, 'failed Failed 137'],
  ["a job's timeout during a stop", LARAVEL, { ...KILLED_LATE, cause: 'stop' }, 'failed RetriesExhausted 137'],
  ['a SIGKILL at boot', LARAVEL, { ...KILLED_LATE, durationMs: 999 }, 'failed RetriesExhausted 137'],
  ['our own SIGKILL', LARAVEL, { ...KILLED_LATE, cause: 'restart', killed: true }, 'failed RetriesExhausted 137'],
  ['a SIGKILL of another worker', LAST_TRY, KILLED_LATE, 'failed RetriesExhausted 137'],
  [
    "the OOM killer's SIGKILL",
    LARAVEL,
    { ...KILLED_LATE, cause: 'oom', exit: { ...KILLED_LATE.exit, oom: { limit: null } } },
    'failed RetriesExhausted 137',
  ],
  ['a hang that a command has killed', LAST_TRY, { ...code(137, 9), cause: 'timeout', forced: true }, 'failed again'],
  ['a recycle that took SIGKILL', NEVER, { ...code(137, 9), cause: 'max-lifetime' }, 'failed Failed 137'],
  ['a stop whose leftovers were killed', NEVER, { ...code(0), cause: 'stop', killed: true }, 'failed Failed 137'],
  ['a forced kill during a stop', NEVER, { ...code(137, 9), cause: 'stop', forced: true }, 'failed Failed 137'],
  [
    'any code at an orderly stop',
    { ...NEVER, stopSignalIsClean: true },
    { ...code(1), cause: 'stop', askedWith: 15 },
    'clean Completed 0',
  ],
  [
    'a SIGKILL from elsewhere at an orderly stop',
    { ...NEVER, stopSignalIsClean: true },
    { ...code(137, 9), cause: 'stop', askedWith: 15 },
    'failed Failed 137',
  ],
  [
    'an unlisted 0 at an orderly stop',
    { ...NEVER, stopSignalIsClean: true, zeroIsClean: false },
    { ...code(0), cause: 'stop' },
    'clean Completed 0',
  ],
  [
    'a failing before-run with a clean code',
    { ...NEVER, cleanExitCodes: [{ from: 7, to: 7 }] },
    { ...code(7), cause: 'before-run' },
    'failed Failed 7',
  ],
  ['a missing command', {}, { exit: MISSING, cause: 'start', neverStarted: true }, 'failed StartError 127'],
  [
    'the same, where that is retried',
    { ...NEVER, retriesStartErrors: true },
    { exit: MISSING, cause: 'start', neverStarted: true },
    'failed again',
  ],
  [
    'the same, on a schedule',
    { schedule: SCHEDULE },
    { exit: MISSING, cause: 'start', neverStarted: true },
    'failed at once',
  ],
  ['a crash, where only start errors are retried', { ...NEVER, retriesStartErrors: true }, code(1), 'failed Failed 1'],
  ['an early failure under the name supervisord', { ...NEVER, retriesEarlyFailures: true }, code(1), 'failed again'],
  ['a late one', { ...NEVER, retriesEarlyFailures: true }, { ...code(1), durationMs: 1e9 }, 'failed Failed 1'],
  ['an early success', { ...NEVER, retriesEarlyFailures: true }, code(0), 'clean Completed 0'],
  [
    'SIGHUP under supervisord',
    { ...NEVER, signalOverridesNever: true },
    { ...code(0), cause: 'restart-on' },
    'recycled at once',
  ],
  ['a Restart rule', { ...NEVER, rules }, code(2), 'clean at once'],
  ['an Ignore rule', { ...LAST_TRY, ...NEVER, rules }, code(3), 'failed again'],
  ['a Fail rule', { rules }, code(4), 'failed ExitRule_Bad 4'],
  ['a Fail rule on a schedule', { rules, schedule: SCHEDULE }, code(4), 'failed at once'],
  ['a Succeed rule', { rules }, code(5), 'clean ExitRule_Done 0'],
  ['a Succeed rule at a stop', { ...NEVER, rules }, { ...code(5), cause: 'stop' }, 'failed Failed 5'],
  ['a failure in a range', LAST_TRY, { ...code(1), followsBacklog: true }, 'failed RetriesExhausted 1'],
  ['a run before --max-runs', { maxRuns: 3 }, code(0), 'clean at once'],
  ['the run of --max-runs', { maxRuns: 2 }, code(0), 'clean Completed 0'],
  ...(['pause', 'scale', 'backlog', 'reload'] as const).map((cause): (typeof CASES)[number] => [
    `a last run drained for ${cause}`,
    { ...NEVER, maxRuns: 1 },
    { ...code(0), cause },
    'recycled at once',
  ]),
];

test.for(CASES)('after one failure, %s', ([, settings, ending, expected]) => {
  const ordinary = { ...code(0), cause: null, killed: false, durationMs: 500, tails: NO_TAILS, neverStarted: false };
  const before = { ...FRESH_STREAK, runs: 1, failures: 1, counted: 1 };
  const { outcome, next } = judge({ ...DEFAULTS, ...settings }, before, { ...ordinary, ...ending }, 0);
  const follows =
    'result' in next ? `${next.result.reason} ${next.result.exitCode}` : next.delayMs > 0 ? 'again' : 'at once';
  expect(`${outcome} ${follows}`).toBe(expected);
});

const signalsOf = (world: World) => world.slot().process?.asked;

test('a draining run gets no second SIGTERM from a stop or a watch, but a repeated stop is passed on', () => {
  const [stopped, hung] = [running({}), running({ settings: { timeout: 10 } })];
  for (const world of [stopped, hung]) world.command({ name: 'restart', targets: [] });
  stopped.signal(15);
  for (const now of [0, 10]) {
    hung.now = now;
    hung.slot().send({ type: 'sampled', run: 1, sample: { printed: 0, taken: 0, pipeFull: false, heartbeat: null } });
  }
  expect([signalsOf(stopped), signalsOf(hung), hung.slot().timers.has('kill')]).toEqual([[15], [15], true]);
  for (const world of [stopped, hung]) world.signal(15);
  expect([signalsOf(stopped), hung.slot().timers.has('kill')]).toEqual([[15, 15], true]);
});

test.for([
  ['handles it', [3, 15], false, [3]],
  ['handles only SIGTERM', [15], false, [15]],
  ['is draining, and handles only SIGTERM', [15], true, [15]],
  ['is draining, and has dropped its handlers', [], true, [15]],
  ['is draining, and handles it', [3], true, [15, 3]],
] as const)('SIGQUIT to a worker that %s', ([, catches, isDraining, expected]) => {
  const world = running({});
  const worker: ProcessView = {
    pid: 2,
    parent: 1,
    name: 'w',
    catches,
    ignores: [],
    isShell: false,
    isPhpWorker: false,
    isBufferedPython: false,
  };
  world.slot().views = [worker];
  if (isDraining) world.command({ name: 'pause', targets: [] });
  world.signal(3);
  expect(signalsOf(world)).toEqual(expected);
});

test('only a second SIGINT kills, and that is no success', () => {
  const world = running({});
  for (const signal of [15, 2, 15]) world.signal(signal);
  expect(world.slot().process?.killed).toBe(false);
  world.signal(2);
  expect(world.slot().process?.killed).toBe(true);
  world.slot().exit({ exitCode: 137, signal: 9 });
  expect(settle(world).finishes).toEqual([{ reason: 'StopTimeout', exitCode: 137 }]);
});

test('a run that ends well just as it is killed has ended well', () => {
  const world = running({ settings: { stopTimeout: 10 } });
  world.signal(15);
  world.pass(10);
  expect(exit(world, 0, 0).finishes).toEqual([{ reason: 'Stopped', exitCode: 0 }]);
});

test("a stop keeps a command's --timeout, and shortens it to --stop-timeout", () => {
  const deadlines = [null, 50].map((stopTimeout) => {
    const world = running({ settings: { stopTimeout } });
    world.command({ name: 'pause', targets: [], timeoutMs: 900 });
    world.signal(15);
    return world.slot().timers.get('kill')?.due;
  });
  expect(deadlines).toEqual([900, 50]);
});

test('a scheduled run is signalled by a restart, and by a pause only if its program names a signal', () => {
  const askedBy = (name: 'pause' | 'restart', origins: object) => {
    const world = running({ settings: { schedule: SCHEDULE }, origins });
    world.send({ type: 'due', program: 'p0' });
    settle(world).command({ name, targets: ['p0'] });
    return asked(world).length;
  };
  expect([askedBy('pause', {}), askedBy('pause', { stopSignal: '--stop-signal' }), askedBy('restart', {})]).toEqual([
    0, 1, 1,
  ]);
});

test('a stop exits with the code of a scheduled run that it waited for, and of no earlier one', () => {
  const codes = [true, false].map((isGoingOn) => {
    const world = running({ settings: { schedule: SCHEDULE } });
    world.send({ type: 'due', program: 'p0' });
    if (isGoingOn) settle(world).signal(15);
    exit(settle(world), 0, 3).signal(15);
    return world.finishes[0]?.exitCode;
  });
  expect(codes).toEqual([3, 0]);
});

test('no run starts after a before-run that failed, or during which a pause came', () => {
  const spawned = [
    [0, false],
    [1, false],
    [0, true],
  ].map(([exitCode, pauses]) => {
    const world = new World(planWith(true, { settings: { beforeRun: 'before' } }));
    if (pauses) world.command({ name: 'pause', targets: [] });
    const [id = 0] = world.slot().hooks.keys();
    world.slot().hooks.delete(id);
    world.slot().send({ type: 'hookEnded', id, exitCode: Number(exitCode) });
    return world.spawned.length;
  });
  expect(spawned).toEqual([1, 0, 0]);
});

test('a stop before --max-runs is reached is no success, and a job that had just ended keeps its result', () => {
  const [counted, job] = [running({ settings: { maxRuns: 5 } }), running({ settings: { restart: 'on-failure' } })];
  counted.signal(15);
  job.slot().exit({ exitCode: 0, signal: null });
  job.signal(15);
  expect([...exit(counted, 0, 0).finishes, ...settle(job).finishes]).toEqual([
    { reason: 'Stopped', exitCode: 143 },
    { reason: 'Completed', exitCode: 0 },
  ]);
});

test('a finished task does not end a pool that can get more work', () => {
  const task = { settings: { restart: 'on-failure', essential: false } } as const;
  const standIn = settle(new World({ ...planWith(true, task), staysWhenIdle: true }));
  const ranged = running(task, {
    instances: 0,
    range: { min: 0, max: 2 },
    settings: { backlogCmd: 'count', scaleDownAfter: 0, essential: false },
  });
  for (const jobs of [1, 0]) ranged.send({ type: 'backlogRead', program: 'p1', jobs });
  expect([exit(standIn, 0, 0).stopped, exit(exit(ranged, 1, 0), 0, 0).stopped]).toEqual([false, false]);
});

test('a signal that is rewritten to 0 is dropped, and any other is only forwarded', () => {
  const world = running({
    settings: {
      rewrite: [
        { from: 2, to: 0 },
        { from: 10, to: 12 },
      ],
    },
  });
  for (const signal of [2, 10, 1]) world.signal(signal);
  expect([world.stopped, asked(world), world.slot().forwarded]).toEqual([false, [], [12, 1]]);
});
