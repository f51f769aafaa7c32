// Exit 0 says that the work is done.
import { expect, test } from 'vitest';
import { successToRemember } from '../../../src/core/pool/success.ts';
import { asked, exit, planWith, running, settle, World } from '../../support/world.ts';

const PAUSE = { name: 'pause', targets: [] } as const;
const RESTART = { name: 'restart', targets: [] } as const;
const JOB = { restart: 'on-failure' } as const;
const SUCCESS = { result: { reason: 'Completed', exitCode: 0 }, programs: ['p0'] } as const;

test.for(['never', 'on-failure'] as const)('--restart %s: a stop after a pause is no success', (restart) => {
  const [drained, draining] = [running({ settings: { restart } }), running({ settings: { restart } })];
  for (const world of [drained, draining]) world.command(PAUSE);
  exit(drained, 0, 0).signal(15);
  draining.signal(15);
  exit(draining, 0, 0);
  expect([...drained.finishes, ...draining.finishes]).toEqual(Array(2).fill({ reason: 'Stopped', exitCode: 143 }));
});

test('a worker that is stopped exits 0, paused or not, and so does a command that runs once and obeys', () => {
  const [paused, once] = [running({ instances: 2 }), running({ settings: { restart: 'never' } })];
  paused.command({ name: 'pause', targets: ['0'] });
  exit(paused, 0, 0).signal(15);
  once.signal(15);
  expect([...exit(paused, 1, 0).finishes, ...exit(once, 0, 0).finishes]).toEqual(
    Array(2).fill({ reason: 'Stopped', exitCode: 0 }),
  );
});

test('a job that was paused all along is unfinished, though another ends in time', () => {
  const plan = planWith(true, { instances: 2, settings: JOB });
  const world = settle(new World(plan, [{ program: 'p0', instance: 1, paused: true }]));
  world.slot(0).exit({ exitCode: 0, signal: null });
  world.signal(15);
  expect(settle(world).finishes).toEqual([{ reason: 'Stopped', exitCode: 143 }]);
});

test('a restart that no run can follow is refused, from a command and from a signal', () => {
  const [last, once] = [
    running({ settings: { ...JOB, maxRuns: 1 } }),
    running({ settings: { restart: 'never', restartOn: [1] } }),
  ];
  once.signal(1);
  expect(last.command(RESTART)).toEqual([{ kind: 'refused', message: expect.stringContaining('--max-runs 1') }]);
  expect(once.notices.at(-1)).toEqual({ event: 'restart.refused', why: expect.stringContaining('--restart never') });
  expect([asked(last), asked(once), once.command(RESTART)[0]?.kind]).toEqual([[], [], 'accepted']);
});

test.for([
  [{ ...JOB, maxRuns: 1, maxLifetime: 500 }, 'Failed', 143],
  [{ restart: 'never', maxMemory: { bytes: 1 } }, 'Failed', 143],
  [{ restart: 'never', maxLifetime: 500 }, 'Completed', 0],
  [{ maxRuns: 1, maxMemory: { bytes: 1 } }, 'Completed', 0],
] as const)('a last run that is recycled under %j ends as %s', ([settings, reason, exitCode]) => {
  const world = running({ settings });
  world.memoryOf = () => 2;
  world.pass(1000);
  expect(exit(world, 0, 0).finishes).toEqual([{ reason, exitCode }]);
});

test('an overlap starts no run beyond --max-runs', () => {
  const world = running({ settings: { overlap: true, maxRuns: 2, maxLifetime: 5000, jitter: 0 } });
  world.pass(5000);
  settle(world).pass(1000);
  exit(world, 0, 0).pass(10_000);
  expect([world.spawned, asked(world)]).toEqual([[1, 2], [1]]);
});

test('only a success is remembered, and never a stop that exits 0', () => {
  const [stopped, done] = [
    running({ settings: { hold: 'success' } }),
    running({ settings: { ...JOB, hold: 'success' } }),
  ];
  stopped.signal(15);
  expect([exit(stopped, 0, 0).finishes, successToRemember(stopped.state)]).toEqual([
    [{ reason: 'Stopped', exitCode: 0 }],
    null,
  ]);
  expect(successToRemember(exit(done, 0, 0).state)).toEqual(SUCCESS);
});

test('a success is remembered only if every essential instance has one', () => {
  const settings = { ...JOB, hold: 'always', maxRetries: 0 } as const;
  const world = running({ instances: 2, settings });
  expect(successToRemember(exit(world, 0, 0).state)).toBeNull();
  expect(successToRemember(exit(world, 1, 1).state)).toBeNull();
});

test('a remembered success outlives a supervisor that runs nothing, and spares the run', () => {
  const held = new World(planWith(false, { settings: { ...JOB, hold: 'success' } }), [], SUCCESS);
  const paused = new World(planWith(false, { startsPaused: true }));
  paused.signal(15);
  expect([held.spawned, successToRemember(held.state), successToRemember(paused.state)]).toEqual([
    [],
    SUCCESS,
    'as before',
  ]);
});

const HELD_JOB = { settings: { ...JOB, hold: 'success' } } as const;

test('a remembered success spares no instance that is added later', () => {
  const world = new World(planWith(true, HELD_JOB), [], SUCCESS);
  world.command({ name: 'scale', program: 'p0', count: 2 });
  expect([world.spawned, successToRemember(settle(world).state)]).toEqual([[1], null]);
});

test('a remembered success ends no schedule that went on beside the hold', () => {
  const schedule = { expression: '* * * * *', zone: 'UTC' };
  const plan = planWith(true, HELD_JOB, { settings: { hold: 'success', essential: false, schedule } });
  const world = new World(plan, [], SUCCESS);
  world.send({ type: 'due', program: 'p1' });
  expect(world.spawned).toEqual([1]);
});

test('a success is not remembered for an instance that scale has cut short', () => {
  const world = exit(running({ ...HELD_JOB, instances: 2 }), 0, 0);
  world.command({ name: 'scale', program: 'p0', count: 1 });
  expect(successToRemember(exit(world, 1, 0).state)).toBeNull();
});

test('a success is not remembered for a changed job that has yet to run', () => {
  const jobs = (backoff: number) => [
    { settings: { ...JOB, essential: false, backoff } },
    { settings: { ...HELD_JOB.settings, backoff }, dependsOn: [{ program: 'p0', condition: 'completed' }] as const },
  ];
  const world = exit(exit(running(...jobs(1)), 0, 0), 1, 0);
  expect(successToRemember(world.state)).toEqual({ ...SUCCESS, programs: ['p0', 'p1'] });
  world.command({ name: 'reload', plan: planWith(true, ...jobs(2)) });
  expect(successToRemember(settle(world).state)).toBeNull();
});

test('a program that is not essential does not decide the code of a stop', () => {
  const waitFor = [{ name: '/socket', path: '/socket' }];
  const world = running(
    {},
    { settings: { essential: false, backoff: 60_000 } },
    { settings: { essential: false, waitFor }, startsPaused: true },
  );
  exit(world, 1, 9).signal(15);
  expect(exit(world, 0, 0).finishes).toEqual([{ reason: 'Stopped', exitCode: 0 }]);
});

test('a failure that a bad release was spared still keeps a job from exiting 0', () => {
  const world = running({ instances: 2, settings: { restart: 'never' } });
  world.command(RESTART);
  exit(exit(world, 0, 0), 0, 3);
  expect(world.finishes).toEqual([]);
  world.signal(15);
  expect(exit(world, 1, 0).finishes).toEqual([{ reason: 'Failed', exitCode: 3 }]);
});

test('a stop turns off the watches of a program that is asked later', () => {
  const watched = { timeout: 100, healthCmd: 'health', healthInterval: 50, maxLifetime: 100 };
  const world = running({ priority: 1, settings: watched }, { priority: 2 });
  world.signal(15);
  world.slot(0).send({ type: 'sampled', run: 1, sample: { printed: 0, taken: 0, pipeFull: false, heartbeat: null } });
  world.pass(60_000);
  expect([asked(world), world.slot(0).timers.size, world.slot(0).hooks.size]).toEqual([[1], 0, 0]);
  expect(exit(exit(world, 1, 0), 0, 0).finishes).toEqual([{ reason: 'Stopped', exitCode: 0 }]);
});

test('a run that dies of its stop signal has stopped in order only where the file says so', () => {
  const codes = [true, false].flatMap((stopSignalIsClean) =>
    [15, 9].map((stopSignal) => {
      const world = running({ settings: { stopSignalIsClean, stopSignal } });
      world.signal(15);
      world.slot().exit({ exitCode: 128 + stopSignal, signal: stopSignal });
      return settle(world).finishes[0]?.exitCode;
    }),
  );
  expect(codes).toEqual([0, 0, 143, 137]);
});
