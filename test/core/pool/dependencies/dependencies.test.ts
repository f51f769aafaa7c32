// dependsOn and schedules in the core. Random graphs are in pool-walk.test.ts.
import { expect, test } from 'vitest';
import { statusText } from '../../../../src/report/status-text.ts';
import {
  asked,
  exit,
  planWith,
  type ProgramChanges,
  proven,
  running,
  settle,
  statusIn,
  World,
} from '../../../support/world.ts';

const TASK = { restart: 'on-failure', maxRetries: 0 } as const;
const afterTask = { dependsOn: [{ program: 'p0', condition: 'completed' }] } as const;
const SCHEDULED = { schedule: { expression: '* * * * *', zone: 'UTC' } };
const textOf = (world: World) => statusText(statusIn(world), [], [], 0);

function due(world: World, program = 'p0'): World {
  world.send({ type: 'due', program });
  return settle(world);
}

test('status names the dependency that is awaited or has failed, and the cure that it gives works', () => {
  const world = running(
    { settings: { ...TASK, essential: false } },
    { ...afterTask, settings: { essential: false } },
    {},
  );
  expect(textOf(world)).toContain('once p0 has completed');
  expect(textOf(exit(world, 0, 3))).toContain('on runagain start p0 p1:0');
  expect(statusIn(world).instances[1]?.notReady).toContain('p0, which it depends on, has failed');
  const replies = world.command({ name: 'resume', targets: ['p0', 'p1:0'] });
  expect(settle(world).spawned).toHaveLength(3);
  exit(world, 0, 0).pass(10_000);
  expect([world.spawned.length, replies.at(-1)?.kind]).toEqual([4, 'done']);
});

test('a program stops before all that it depends on, even through one that has finished', () => {
  const on = (program: string, condition: 'ready' | 'completed') => ({ dependsOn: [{ program, condition }] });
  const world = running({}, { ...on('p0', 'ready'), settings: TASK }, on('p1', 'completed'));
  exit(world, 1, 0).signal(15);
  expect([asked(world), asked(exit(world, 2, 0))]).toEqual([[2], [0]]);
});

test('restart --together starts a dependent only once its dependency is ready again', () => {
  const world = running({ settings: { readyAfter: 500 } }, { dependsOn: [{ program: 'p0', condition: 'ready' }] });
  world.pass(500);
  settle(world).command({ name: 'restart', targets: [], together: true });
  expect([asked(world), asked(exit(world, 1, 0))]).toEqual([[1], [0]]);
  exit(world, 0, 0).pass(499);
  expect(world.spawned).toHaveLength(3);
  world.pass(1);
  expect(world.spawned).toHaveLength(4);
});

test.for([0, 3])('a reload restarts a dependent only after its changed migration has ended with 0, here %i', (code) => {
  const world = exit(running({ settings: TASK }, afterTask), 0, 0);
  const plan = planWith(true, { settings: { ...TASK, backoff: 7 } }, { ...afterTask, settings: { backoff: 7 } });
  const replies = world.command({ name: 'reload', plan });
  settle(world).pass(5000);
  expect(asked(world)).toEqual([]);
  exit(world, 0, code);
  expect([asked(world), replies.at(-1)?.kind === 'failed', world.stopped]).toEqual([
    code === 0 ? [1] : [],
    code !== 0,
    false,
  ]);
});

/** The same programs, each of them changed. */
const release = (...programs: ProgramChanges[]) =>
  planWith(true, ...programs.map((each) => ({ ...each, settings: { ...each.settings, backoff: 7 } })));
const atWork = (world: World) =>
  [...settle(world).slots.values()].flatMap(({ name, process }) => (process ? name : []));
const failure = (text: string) => ({ kind: 'failed', message: expect.stringContaining(text) });

test('a migration that is changed during a pause runs on resume, before its dependents', () => {
  const world = exit(running({ settings: TASK }, afterTask), 0, 0);
  world.command({ name: 'pause', targets: [] });
  exit(world, 1, 0).command({ name: 'reload', plan: release({ settings: TASK }, afterTask) });
  expect(atWork(world)).toEqual([]);
  world.command({ name: 'resume', targets: [] });
  expect([atWork(world), atWork(exit(world, 0, 0))]).toEqual([['p0:0'], ['p1:0']]);
});

test('a changed schedule runs its new command only once its changed migration has completed', () => {
  const programs = [{ settings: TASK }, { ...afterTask, settings: SCHEDULED }];
  const world = exit(running(...programs), 0, 0);
  const replies = world.command({ name: 'reload', plan: release(...programs) });
  const isNewWhenDue = () => due(world, 'p1').slot(1).process?.program.settings.backoff === 7;
  expect(isNewWhenDue()).toBe(false);
  exit(world, 0, 0);
  expect([replies.at(-1)?.kind, asked(world)]).toEqual(['progress', []]);
  expect(exit(world, 1, 0) && replies.at(-1)?.kind).toBe('done');
  expect(isNewWhenDue()).toBe(true);
});

test('a reload during --before-run costs no scheduled time', () => {
  const program = { settings: { ...SCHEDULED, beforeRun: 'prepare' } };
  const world = running(program);
  world.send({ type: 'due', program: 'p0' });
  world.command({ name: 'reload', plan: release(program) });
  for (let round = 0; round < 2; round++) {
    const slot = world.slot();
    for (const id of slot.hooks.keys()) if (slot.hooks.delete(id)) slot.send({ type: 'hookEnded', id, exitCode: 0 });
    slot.answers(1)[0]?.();
  }
  expect(world.spawned).toEqual([2]);
});

const CHAIN: ProgramChanges[] = [
  { settings: TASK },
  { ...afterTask, settings: TASK },
  { dependsOn: [{ program: 'p1', condition: 'completed' }] },
];

test.for(['resume', 'restart'] as const)(
  '%s fails where it would wait for a paused dependency, however far',
  (name) => {
    const world = new World(planWith(true, ...CHAIN), [{ program: 'p0', instance: 0, paused: true }]);
    expect(world.command({ name, targets: ['p2'] }).at(-1)).toMatchObject(
      failure('p0, which it depends on, is paused'),
    );
    world.command({ name: 'resume', targets: ['p0'] });
    expect(atWork(exit(exit(settle(world), 0, 0), 1, 0))).toEqual(['p2:0']);
  },
);

test('such a restart first replaces every run that it can', () => {
  const world = running({ settings: TASK, startsPaused: true }, afterTask, { instances: 2 });
  const replies = world.command({ name: 'restart', targets: [] });
  for (const slot of [2, 3]) {
    expect(asked(world)).toEqual([slot]);
    exit(world, slot, 0).pass(10_000);
  }
  expect(replies.at(-1)).toMatchObject(failure('is paused'));
});

test('after a reload that failed halfway, a dependent still waits for the changed job that has not run', () => {
  const world = exit(exit(running(...CHAIN), 0, 0), 1, 0);
  const plan = release(...CHAIN);
  world.command({ name: 'reload', plan });
  exit(settle(world), 0, 3).command({ name: 'resume', targets: ['p0'] });
  const restarted = exit(settle(world), 0, 0).command({ name: 'restart', targets: ['p2'] });
  expect(restarted.at(-1)).toMatchObject(failure('p1, which it depends on, has not run since it was changed'));
  world.command({ name: 'reload', plan });
  expect([asked(settle(world)), asked(exit(world, 1, 0))]).toEqual([[], [2]]);
});

test('a job has not completed while the old half of its overlap still runs', () => {
  const world = running({ settings: { ...TASK, overlap: true } }, afterTask);
  world.command({ name: 'restart', targets: ['p0'] });
  expect([atWork(exit(settle(world), 2, 0)), atWork(exit(world, 0, 0))]).toEqual([['p0:0'], ['p1:0']]);
});

test('restart replaces a run that was waiting to drain and is brought back', () => {
  const programs = [{}, { dependsOn: [{ program: 'p0', condition: 'ready' }] } as const, {}];
  const world = running(...programs);
  const plan = planWith(true, ...programs);
  world.command({ name: 'reload', plan: { ...plan, programs: plan.programs.slice(2) } });
  world.command({ name: 'restart', targets: ['p0'] });
  world.command({ name: 'reload', plan });
  expect(asked(world)).toEqual([0, 1]);
});

test('restart --timeout kills a scheduled run that scale has left to finish', () => {
  const world = due(running({ instances: 2, settings: SCHEDULED }));
  world.command({ name: 'scale', program: 'p0', count: 1 });
  world.command({ name: 'restart', targets: [], timeoutMs: 100 });
  world.pass(100);
  expect([0, 1].map((slot) => world.slot(slot).process?.killed)).toEqual([false, true]);
});

test('a schedule runs only when due, never over itself, and its failures end nothing', () => {
  const world = running({ settings: { ...SCHEDULED, maxRetries: 0, restart: 'never' } });
  expect([world.spawned, due(due(world)).spawned, world.notices.at(-1)?.event]).toEqual([[1], [1], 'schedule.skipped']);
  exit(world, 0, 3).pass(600_000);
  expect([world.spawned, world.stopped, statusIn(world).ready]).toEqual([[1], false, true]);
  due(world).signal(15);
  expect([asked(world), exit(world, 0, 0).finishes]).toEqual([[], [{ reason: 'Stopped', exitCode: 0 }]]);
});

test('a paused schedule neither runs nor keeps the others from being ready, and only start runs it at once', () => {
  const world = proven({ settings: SCHEDULED }, {});
  const counts = [false, true].map((runsNow) => {
    world.command({ name: 'pause', targets: ['p0'] });
    expect(statusIn(due(world)).ready).toBe(true);
    world.command({ name: 'resume', targets: ['p0'], runsNow });
    return world.spawned.length;
  });
  expect(counts).toEqual([1, 2]);
});
