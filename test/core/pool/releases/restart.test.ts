// Bad releases, poison jobs and hung workers.
import { expect, test } from 'vitest';
import { asked, exit, proven, running, settle, statusIn, type World } from '../../../support/world.ts';

const RESTART = { name: 'restart', targets: [] } as const;
const QUICK = { backoff: 0, maxRetries: 1, restartOn: [1] };

function answerCheck(world: World, slot: number, exitCode: number): World {
  const model = world.slot(slot);
  for (const id of model.hooks.keys()) if (model.hooks.delete(id)) model.send({ type: 'hookEnded', id, exitCode });
  return world;
}

test.for(['command', 'signal'])('a bad release by %s costs one worker, and a good one brings it back', (how) => {
  const world = proven({ instances: 3, settings: { ...QUICK, jitter: 0 } });
  if (how === 'signal') world.signal(1);
  else world.command(RESTART);
  exit(exit(exit(world, 0, 0), 0, 3), 0, 3);
  expect([world.stopped, asked(world), world.slot(0).timers.get('delay')?.due]).toEqual([false, [], 70_000]);
  expect(statusIn(world).notReady).toBe(
    'p0:0 is failing, and is in backoff after 2 failures in a row, the last with code 3',
  );
  expect(world.notices.some(({ event }) => event === 'restart.stopped')).toBe(how === 'signal');

  world.command(RESTART);
  expect(asked(settle(world))).toEqual([]);
  world.pass(10_000);
  expect(asked(world)).toEqual([1]);
  // It has proved itself, so it is spared no longer.
  expect(exit(world, 0, 3).stopped).toBe(true);
});

test('a bad release ends the container when no other instance is doing well', () => {
  const world = proven({ settings: QUICK }, { settings: { backoff: 60_000 } });
  exit(world, 1, 3);
  world.command({ name: 'restart', targets: ['p0'] });
  expect(exit(exit(exit(world, 0, 0), 0, 3), 0, 3).stopped).toBe(true);
});

test('with --overlap a bad replacement is given up, even with no retry, and the next release gets its own trial', () => {
  const world = proven({ settings: { overlap: true, maxRetries: 0, maxLifetime: 50_000, jitter: 0 } });
  const bad = world.command(RESTART);
  exit(settle(world), 1, 3).pass(5000);
  expect([bad.at(-1)?.kind, world.slots.size, asked(world), statusIn(world).ready]).toEqual(['failed', 1, [], true]);
  expect(world.slot(0).timers.get('lifetime')?.due).toBe(50_000);
  const good = world.command(RESTART);
  settle(world).pass(10_000);
  expect([asked(world), good.at(-1)?.kind]).toEqual([[0], 'accepted']);
  expect(exit(world, 0, 0) && good.at(-1)?.kind).toBe('done');
});

test('--ready-cmd decides a restart and readiness, however long the run has lasted', () => {
  const world = running({ settings: { readyCmd: 'ready', healthCmd: 'health' } });
  expect([statusIn(world).notReady, world.slot().timers.has('health')]).toEqual([
    'p0:0 has not passed --ready-cmd yet',
    false,
  ]);
  expect([statusIn(answerCheck(world, 0, 0)).ready, world.slot().timers.has('health')]).toEqual([true, true]);
  const bad = world.command(RESTART);
  answerCheck(exit(world, 0, 0), 0, 1).pass(2000);
  expect([statusIn(world).ready, exit(world, 0, 3) && bad.at(-1)?.kind]).toEqual([false, 'failed']);
  const good = world.command(RESTART);
  expect(answerCheck(settle(world), 0, 0) && good.at(-1)?.kind).toBe('done');
});

test('a run that is not ready within --ready-timeout fails with 124', () => {
  const world = running({ settings: { readyCmd: 'ready', readyTimeout: 500, restart: 'never' } });
  world.pass(499);
  expect(asked(world)).toEqual([]);
  world.pass(1);
  expect(statusIn(world).instances).toMatchObject([{ hung: 'ready-timeout' }]);
  expect(exit(world, 0, 0).finishes).toEqual([{ reason: 'Failed', exitCode: 124 }]);
});

test('with --min-ready a poison job is retried at --backoff-max, until too few are ready', () => {
  const world = proven({ instances: 3, settings: { minReady: 2, maxRetries: 0, backoffMax: 9000, jitter: 0 } });
  exit(world, 0, 3);
  expect([statusIn(world).ready, world.slot(0).timers.get('delay')?.due]).toEqual([true, 19_000]);
  expect(exit(world, 1, 3).stopped).toBe(true);
});

test('--timeout kills a run that was already draining, and costs no retry and no backoff', () => {
  const world = running({ settings: { maxRetries: 0, stopTimeout: 200 } });
  const first = world.command(RESTART);
  const second = world.command({ ...RESTART, timeoutMs: 500 });
  world.command({ ...RESTART, timeoutMs: 900 });
  world.pass(499);
  expect(world.slot().process).toMatchObject({ asked: [15], killed: false });
  world.pass(1);
  expect(world.slot().process?.killed).toBe(true);
  world.slot().exit({ exitCode: 137, signal: 9 });
  settle(world).pass(10_000);
  expect([first.at(-1)?.kind, second.at(-1)?.kind, world.state.totals]).toEqual([
    'done',
    'done',
    { clean: 0, failed: 0, recycled: 1 },
  ]);
});

test('--timeout counts from the turn of each run, and is forgotten by those that a failure spares', () => {
  const world = running({ instances: 2 });
  world.command({ ...RESTART, timeoutMs: 100 });
  exit(exit(world, 0, 0), 0, 3).pass(500);
  world.command({ name: 'pause', targets: ['1'] });
  world.pass(5000);
  expect(world.slot(1).process).toMatchObject({ asked: [15], killed: false });
});

test.for([
  { name: 'pause', targets: [] },
  { name: 'scale', program: null, count: 1 },
] as const)('$name takes --timeout too', (command) => {
  const world = running({ instances: 2 });
  world.command({ ...command, timeoutMs: 100 });
  world.pass(100);
  expect(world.slot(1).process?.killed).toBe(true);
});

test('restart --together starts nothing until all have drained, even with --overlap', () => {
  const world = running({ instances: 3, settings: { overlap: true } });
  const replies = world.command({ ...RESTART, together: true });
  expect(asked(world)).toEqual([0, 1, 2]);
  expect(exit(exit(world, 0, 0), 2, 0).spawned).toEqual([1, 2, 3]);
  exit(world, 1, 0).pass(10_000);
  expect([world.spawned.length, replies.at(-1)?.kind]).toEqual([6, 'done']);
});

test('start runs what has failed, finished or is in backoff, and fails if that run does', () => {
  const ends = { essential: false, restart: 'never' } as const;
  const world = running({ settings: { backoff: 60_000 } }, { settings: ends }, { settings: ends });
  exit(exit(exit(world, 0, 1), 1, 1), 2, 0);
  expect(world.command({ name: 'resume', targets: [] })[0]).toEqual({ kind: 'accepted', instances: [] });
  const all = world.command({ name: 'resume', targets: ['all'] });
  const named = world.command({ name: 'resume', targets: ['p2'] });
  exit(settle(world), 1, 4).pass(10_000);
  expect([all[0], all.at(-1), named.at(-1)]).toMatchObject([
    { instances: ['p0:0', 'p1:0'] },
    { kind: 'failed', run: { exitCode: 4 } },
    { kind: 'done' },
  ]);
});

test('a dead program fails readiness where its file says so, until it is stopped on purpose', () => {
  const dies = { essential: false, restart: 'never' } as const;
  const world = proven({}, { settings: dies }, { settings: { ...dies, failureMakesUnready: true } });
  expect([statusIn(exit(world, 1, 1)).ready, statusIn(exit(world, 2, 1)).notReady]).toEqual([
    true,
    'p2:0 has failed for good (Failed, code 1)',
  ]);
  world.command({ name: 'pause', targets: ['p2'] });
  expect(statusIn(world).ready).toBe(true);
});

test('a paused worker is named as the cause, and not a dead program that readiness does without', () => {
  const world = exit(running({}, { settings: { essential: false, restart: 'never' } }), 1, 1);
  world.command({ name: 'pause', targets: ['p0'] });
  expect(statusIn(exit(world, 0, 0)).notReady).toBe('p0:0 is paused');
});

test('signal is refused where there is no run', () => {
  const world = running({}, { startsPaused: true });
  const kinds = ['p0', 'p1'].map(
    (target) => world.command({ name: 'signal', signal: 10, targets: [target] }).at(-1)?.kind,
  );
  expect(kinds).toEqual(['done', 'refused']);
});

test("with --overlap the next run does not wait for the last one's leftovers, but a stop does", () => {
  const [overlapping, plain] = [running({ settings: { overlap: true } }), running({})];
  for (const world of [overlapping, plain]) {
    world.slot().exit({ exitCode: 0, signal: null });
    world.pass(100);
  }
  expect([overlapping.spawned, plain.spawned]).toEqual([[1, 2], [1]]);
  overlapping.slot(1).answers(1)[0]?.();
  overlapping.signal(15);
  overlapping.slot(1).exit({ exitCode: 0, signal: null });
  overlapping.slot(1).answers(1)[0]?.();
  expect(overlapping.finishes).toEqual([]);
  expect([settle(overlapping).finishes, overlapping.state.totals.clean]).toEqual([
    [{ reason: 'Stopped', exitCode: 0 }],
    2,
  ]);
});

test('a hang-up of the terminal is one stop, and Ctrl-C says who is awaited', () => {
  const [hungUp, interrupted] = [running({ settings: { restartOn: [1] } }), running({ instances: 2 })];
  for (const _twice of [1, 2]) hungUp.send({ type: 'terminalHungUp' });
  interrupted.signal(2);
  exit(interrupted, 0, 0).pass(500);
  expect([hungUp.stopped, hungUp.slot().process?.asked]).toEqual([true, [15]]);
  expect(interrupted.notices.at(-1)).toEqual({ event: 'stop.waiting', instances: ['p0:1'] });
});

test('a restart that came as a bad replacement was ending gets a trial of its own', () => {
  const world = running({ settings: { overlap: true } });
  world.command(RESTART);
  settle(world).slot(1).exit({ exitCode: 3, signal: null });
  const replies = world.command(RESTART);
  exit(settle(world), 1, 0).pass(10_000);
  expect([asked(world), exit(world, 0, 0) && replies.at(-1)?.kind]).toEqual([[0], 'done']);
});

test('with --min-ready, a poison job does not end the container while the others start again after a pause', () => {
  const world = running({ instances: 2, settings: { minReady: 1, maxRetries: 0, readyAfter: 500 } });
  world.command({ name: 'pause', targets: [] });
  exit(exit(world, 0, 0), 1, 0).command({ name: 'resume', targets: [] });
  expect([exit(settle(world), 0, 3).stopped, exit(world, 1, 3).stopped]).toEqual([false, true]);
});

test.for([
  ['restart', 0],
  ['restart', 3],
  ['resume', 0],
  ['resume', 3],
] as const)('%s runs a job again that has ended with %i and is in --after-run', ([name, exitCode]) => {
  const world = running({ settings: { restart: 'never', hold: 'always', afterRun: 'report' } });
  world.slot().exit({ exitCode, signal: null });
  world.slot().answers(1)[0]?.();
  expect(world.state.instances[0]?.phase.name).toBe('after-run');
  world.command({ name, targets: ['p0'] });
  expect(settle(world).spawned).toEqual([1, 2]);
});
