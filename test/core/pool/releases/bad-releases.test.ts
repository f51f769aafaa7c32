// Where a release that fails meets reloads, backlogs, dependencies and overlaps.
import { expect, test } from 'vitest';
import { planOf } from '../../../support/settings.ts';
import { asked, exit, settle, statusIn, World } from '../../../support/world.ts';

function plan(programs: object) {
  const read = planOf({ file: JSON.stringify({ programs }) });
  expect(read.problems).toEqual([]);
  return read.plan;
}
const start = (programs: object) => {
  const world = settle(new World(plan(programs)));
  world.pass(2000);
  return world;
};
const reload = (world: World, programs: object) => world.command({ name: 'reload', plan: plan(programs) });
const slotOf = (world: World, key: string) => world.state.instances.findIndex((i) => i?.key === key && !i.retiredFor);
const end = (world: World, key: string, code: number) => exit(world, slotOf(world, key), code);
const jobs = (world: World, n: number, program = 'w') => {
  world.send({ type: 'backlogRead', program, jobs: n });
  return settle(world);
};
const show = (world: World) =>
  statusIn(world).instances.map((i) => `${i.program}:${i.instance} ${i.detail}${i.failed ? ' failed' : ''}`);
const RESTART = { name: 'restart', targets: [] } as const;
const WORKER = { command: 'old', maxRetries: 0 };
const RANGE = { ...WORKER, instances: '0-8', backlog: 'list:q' };

test('a reload with a dead waitFor costs one worker, and is not ready', () => {
  const world = start({ w: { ...WORKER, instances: 3 } });
  reload(world, { w: { ...WORKER, instances: 3, waitFor: ['typo:6379'] } });
  for (let i = 0; i < 3; i++) {
    for (const slot of asked(world)) {
      world.slot(slot).exit({ exitCode: 0, signal: null });
      while (world.state.instances[slot]?.run) world.slot(slot).answers(1)[0]?.();
      world.send({ type: 'probed', slot, id: world.slot(slot).probe ?? 0, down: ['typo:6379'] });
    }
    world.pass(31_000);
  }
  expect([show(world), statusIn(world).ready]).toEqual([['w:0 waiting-for', 'w:1 running', 'w:2 running'], false]);
});

test('the same bad reload, sent again, costs no second worker', () => {
  const world = start({ w: { ...WORKER, instances: 3 } });
  const bad = { w: { ...WORKER, instances: 3, command: 'bad' } };
  reload(world, bad);
  end(world, 'w:0', 0);
  end(world, 'w:0', 3);
  reload(world, { ...bad, other: { command: 'x' } });
  expect(asked(world)).toEqual([]);
});

test('growth after a failed reload does not end the container', () => {
  const world = jobs(start({ w: { ...RANGE, overlap: true } }), 2);
  world.pass(2000);
  const replies = reload(world, { w: { ...RANGE, overlap: true, command: 'bad' } });
  end(settle(world), 'w:0', 3);
  expect(replies.at(-1)?.kind).toBe('failed');
  end(jobs(world, 3), 'w:2', 3);
  expect([world.stopped, asked(world)]).toEqual([false, []]);
});

test('scale after a failed restart does not end the container', () => {
  const world = start({ w: { ...WORKER, instances: 3 } });
  world.command(RESTART);
  end(world, 'w:0', 0);
  end(world, 'w:0', 3);
  world.command({ name: 'scale', program: null, count: 4 });
  end(settle(world), 'w:3', 3);
  expect([world.stopped, asked(world)]).toEqual([false, []]);
});

test('after a given-up overlap, the old run exiting clean does not lift the protection', () => {
  const world = start({ w: { ...WORKER, instances: 3, overlap: true } });
  const replies = world.command(RESTART);
  end(settle(world), 'w:0', 3);
  expect(replies.at(-1)?.kind).toBe('failed');
  end(world, 'w:0', 0);
  end(world, 'w:0', 3);
  expect([world.stopped, asked(world)]).toEqual([false, []]);
});

const MIGRATE = { command: 'm1', restart: 'on-failure' };
const AFTER = { dependsOn: { migrate: 'completed' } };
test('a reload that changes the migration and the count starts no new code before it completes', () => {
  const world = start({ migrate: MIGRATE, w: { ...WORKER, ...AFTER, instances: 1 } });
  end(world, 'migrate:0', 0).pass(2000);
  reload(world, { migrate: { ...MIGRATE, command: 'm2' }, w: { ...WORKER, ...AFTER, command: 'new', instances: 2 } });
  expect(show(settle(world))).toEqual(['migrate:0 running', 'w:0 running', 'w:1 waiting-for']);
});

test('growth waits for a migration that a reload has added', () => {
  const world = start({ w: RANGE });
  jobs(jobs(world, 1), 0).pass(31_000);
  end(world, 'w:0', 0);
  reload(world, { migrate: MIGRATE, w: { ...RANGE, ...AFTER, command: 'new' } });
  expect(show(jobs(settle(world), 1))).toEqual(['migrate:0 running', 'w:0 waiting-for']);
});

test('pause and resume after a failed restart of a dependency do not end the container', () => {
  const world = start({ fpm: { ...WORKER, instances: 3 }, nginx: { command: 'nginx', dependsOn: ['fpm'] } });
  settle(world).pass(2000);
  world.command({ name: 'restart', targets: ['fpm'] });
  end(world, 'fpm:0', 0);
  end(world, 'fpm:0', 3);
  world.command({ name: 'pause', targets: [] });
  for (const key of ['nginx:0', 'fpm:1', 'fpm:2']) end(world, key, 0);
  expect(world.stopped).toBe(false);
  world.command({ name: 'resume', targets: [] });
  end(settle(world), 'fpm:0', 3).pass(1000);
  expect(show(settle(world))).toEqual(['fpm:0 backoff', 'fpm:1 running', 'fpm:2 running', 'nginx:0 running']);
});

test('restart --timeout reaches the old half of an overlap that is still on trial', () => {
  const world = start({ w: { ...WORKER, instances: 1, overlap: true } });
  world.command(RESTART);
  settle(world).pass(500);
  world.command({ ...RESTART, timeoutMs: 5000 });
  world.pass(600_000);
  expect(world.slot(0).process?.killed).toBe(true);
});

test('restart is not done while the old half of an overlap lives', () => {
  const world = start({ w: { command: 'old', instances: 1, overlap: true, maxLifetime: '10s', jitter: 0 } });
  world.pass(8000);
  end(settle(world), 'w:0', 3);
  const replies = world.command({ ...RESTART, timeoutMs: 1000 });
  settle(world).pass(11_000);
  expect([replies.at(-1)?.kind, world.slot(0).process?.killed]).toEqual(['accepted', true]);
});

test('a restart among long jobs risks half of the workers at most, until a replacement is ready', () => {
  const world = start({ w: { ...WORKER, instances: 4 } });
  world.command(RESTART);
  world.pass(600_000);
  expect(asked(world)).toEqual([0, 1]);
});

test('with --ready-cmd, a release that exits 0 before it is ready is not "restarted"', () => {
  const world = new World(plan({ w: { ...WORKER, instances: 1, overlap: true, readyCmd: 'ready' } }));
  settle(world);
  for (const id of world.slot(0).hooks.keys()) {
    world.slot(0).hooks.delete(id);
    world.slot(0).send({ type: 'hookEnded', id, exitCode: 0 });
  }
  world.command(RESTART);
  end(settle(world), 'w:0', 0);
  expect(asked(world)).not.toContain(0);
});

test('a range is refused --max-runs, which would strand its jobs', () => {
  const { problems } = planOf({ file: JSON.stringify({ programs: { w: { ...RANGE, maxRuns: 1 } } }) });
  expect(problems).toEqual([expect.stringContaining('would leave the jobs of the range 0-8 undone')]);
});

test('restart --together starts nothing while a shrinking instance drains', () => {
  const world = jobs(start({ w: RANGE }), 2);
  jobs(world, 0).pass(31_000);
  end(world, 'w:0', 0);
  jobs(world, 1);
  world.command({ ...RESTART, together: true });
  end(world, 'w:0', 0);
  expect(show(world)).toEqual(['w:0 recycling', 'w:1 stopping']);
});

const pass = (world: World, key: string) => {
  const slot = world.slot(slotOf(world, key));
  for (const id of slot.hooks.keys()) {
    slot.hooks.delete(id);
    slot.send({ type: 'hookEnded', id, exitCode: 0 });
  }
};
test('a range with MIN 1 whose only instance has not passed --ready-cmd is not ready', () => {
  const world = start({ w: { ...RANGE, maxRetries: 5, backoff: '20s', instances: '1-4', readyCmd: 'ready' } });
  pass(world, 'w:0');
  pass(jobs(world, 2), 'w:1');
  jobs(world, 1).pass(25_000);
  end(world, 'w:0', 3).pass(6000);
  expect(show(world)).toEqual(['w:1 running']);
  world.command({ name: 'pause', targets: [] });
  end(world, 'w:1', 0);
  world.command({ name: 'resume', targets: [] });
  expect([show(settle(world)), statusIn(world).ready]).toEqual([['w:1 starting'], false]);
});

// These plans are what supervisord/api/groups.ts makes.
test('adding a group before the one that it depends on makes it wait', () => {
  const world = start({ web: WORKER });
  const read = plan({ web: WORKER, app: { ...WORKER, dependsOn: ['db'] }, db: WORKER });
  world.command({ name: 'reload', plan: { ...read, programs: read.programs.filter(({ name }) => name !== 'db') } });
  expect(show(world)).toEqual(['web:0 running', 'app:0 waiting-for']);
});

test('a circle made by updating one group does not hang a stop', () => {
  const world = start({ a: { ...WORKER, dependsOn: ['b'] }, b: WORKER });
  settle(world).pass(2000);
  const a = world.plan.programs.filter(({ name }) => name === 'a');
  const b = plan({ a: WORKER, b: { ...WORKER, dependsOn: ['a'] } }).programs.filter(({ name }) => name === 'b');
  world.command({ name: 'pause', targets: ['b'] });
  end(world, 'b:0', 0);
  world.command({ name: 'reload', plan: { ...world.plan, programs: a } });
  world.command({ name: 'reload', plan: { ...world.plan, programs: [...a, ...b] } });
  settle(world).signal(15);
  expect(asked(world)).toHaveLength(2);
});

test.each([
  [{ name: 'scale', program: null, count: 2 }, 'w:1'],
  [{ name: 'resume', targets: ['w'] }, 'w:0'],
] as const)('%j fails if the code on disk crashes 4 s into its boot', (command, key) => {
  const world = start({ w: { command: 'old', instances: 1 } });
  world.pass(10_000);
  if (command.name === 'resume') {
    world.command({ name: 'pause', targets: [] });
    end(world, 'w:0', 0);
  }
  const replies = world.command(command);
  settle(world).pass(4000);
  end(world, key, 3);
  expect(replies.at(-1)).toMatchObject({ kind: 'failed', message: `${key} failed before it was ready` });
});

test('pausing the good workers does not let a bad release end the container', () => {
  const world = start({ web: WORKER, mail: WORKER });
  reload(world, { web: WORKER, mail: { ...WORKER, command: 'bad' } });
  end(end(world, 'mail:0', 0), 'mail:0', 3);
  world.command({ name: 'pause', targets: ['web'] });
  end(world, 'web:0', 0);
  while (show(world).includes('mail:0 backoff')) world.pass(1000);
  end(settle(world), 'mail:0', 3);
  expect([world.stopped, show(world)]).toEqual([false, ['web:0 paused', 'mail:0 backoff']]);
});

function migrated() {
  const world = start({ migrate: { ...MIGRATE, maxRetries: 0 }, w: { ...WORKER, ...AFTER } });
  settle(end(world, 'migrate:0', 0)).pass(11_000);
  return world;
}

test('a migration that fails after restart --together ends the container, since no worker is left', () => {
  const world = migrated();
  world.command({ name: 'restart', targets: ['migrate', 'w'], together: true });
  end(settle(end(world, 'w:0', 0)), 'migrate:0', 3);
  expect(world.state.phase).toMatchObject({ result: { reason: 'RetriesExhausted', exitCode: 3 } });
});

test('a failed migration ends the container once the last old run that depends on it has exited', () => {
  const world = migrated();
  world.command({ name: 'restart', targets: ['migrate', 'w'] });
  end(settle(world), 'migrate:0', 3).pass(60_000);
  expect([world.stopped, asked(world)]).toEqual([false, []]);
  end(world, 'w:0', 0);
  expect(world.state.phase).toMatchObject({ result: { reason: 'RetriesExhausted', exitCode: 3 } });
});

test('a dependent that only waits does not keep its broken dependency from ending the container', () => {
  const world = start({ db: WORKER, w: { ...WORKER, dependsOn: ['db'] } });
  settle(world).pass(11_000);
  world.command({ ...RESTART, together: true });
  end(settle(end(end(world, 'w:0', 0), 'db:0', 0)), 'db:0', 3);
  expect(world.state.phase).toMatchObject({ result: { reason: 'RetriesExhausted', exitCode: 3 } });
});
