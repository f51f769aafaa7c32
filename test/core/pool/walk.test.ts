import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runsAlike } from '../../../src/config/plan/difference.ts';
import type { Plan } from '../../../src/config/plan/plan.ts';
import type { ControlCommand, Reply } from '../../../src/core/control.ts';
import { type Instance, resultOf } from '../../../src/core/instance/instance.ts';
import { isJob } from '../../../src/core/instance/verdict.ts';
import { allOf, byProgram, stayingOf } from '../../../src/core/pool/state.ts';
import { pausesToRemember, wishFor } from '../../../src/core/pool/wanted.ts';
import { commandFor, somePlan, someWalk } from '../../support/pool-walk.ts';
import { seeded } from '../../support/settings.ts';
import { settle, statusIn, World } from '../../support/world.ts';

interface Sent {
  readonly command: ControlCommand;
  /** The runs that had been spawned. */
  readonly before: readonly number[];
}

const slotsOf = (world: World, name: string) => [...world.slots.values()].filter((slot) => slot.name === name);
const liveRuns = (world: World) =>
  [...world.slots.values()].flatMap(({ name, process }) => (process ? { name, ...process } : []));

function expectSlotsAsWanted(world: World): void {
  const { state } = world;
  for (const { name } of world.slots.values()) expect(slotsOf(world, name).length).toBeLessThanOrEqual(2);
  for (const [name, instances] of world.stopped ? [] : byProgram(state)) {
    const wanted = state.wanted.get(name);
    const staying = instances.filter(({ removedFor }) => !removedFor);
    expect(new Set(instances.map(({ key }) => key)).size).toBe(instances.length);
    if (!wanted?.program.range || wanted.isGone)
      expect(staying.map((each) => each.name.instance)).toEqual([...Array(wanted?.count).keys()]);
    else expect(wanted.count).toBeLessThanOrEqual(wanted.program.range.max);
    for (const each of staying) expect(each.paused).toBe(wanted && wishFor(wanted, each.name.instance) !== 'run');
  }
  const shown = statusIn(world).instances.flatMap(({ run, oldRun }) => [run, oldRun?.run]);
  expect(shown).toEqual(expect.arrayContaining(liveRuns(world).map(({ run }) => run)));
}

/** A command that has returned is true. */
function expectTrue(world: World, { command, before }: Sent, [accepted]: readonly Reply[]): void {
  const names = accepted?.kind === 'accepted' ? accepted.instances : [];
  const runs = liveRuns(world).filter(({ name }) => names.includes(name));
  if (command.name === 'pause') expect(runs).toEqual([]);
  // A run of before may still be draining only because a later command has paused or removed its instance.
  const isOld = ({ run, asked, killed, program }: (typeof runs)[number]) =>
    before.includes(run) && asked.length === 0 && !killed && !program.settings.schedule;
  if (command.name === 'restart') expect(runs.filter(isOld)).toEqual([]);
  if (command.name === 'scale') {
    const beyond = runs.filter(({ name, run }) => Number(name.split(':')[1]) >= command.count && before.includes(run));
    expect(beyond).toEqual([]);
  }
}

function expectNoSuccessForUnfinishedWork(world: World): void {
  const [result] = world.finishes;
  if (result?.exitCode !== 0) return;
  for (const instance of stayingOf(world.state)) {
    const { settings } = instance.program;
    const isCurrent = world.state.wanted.get(instance.name.program)?.program === instance.program;
    if (!isCurrent || !settings.essential || !isJob(settings) || instance.program.range || settings.stopExitCode === 0)
      continue;
    expect([instance.key, resultOf(instance)?.exitCode, instance.lastRun?.outcome]).toEqual([instance.key, 0, 'clean']);
  }
}

function expectDependenciesFirst(world: World, hasRun: Set<string>, hasReloaded: boolean): void {
  for (const { program } of liveRuns(world)) hasRun.add(program.name);
  for (const { program } of hasReloaded ? [] : liveRuns(world)) {
    const awaited = program.dependsOn.map((each) => world.plan.programs.find(({ name }) => name === each.program));
    for (const other of awaited)
      if (other && !other.range && !other.settings.schedule) expect(hasRun).toContain(other.name);
  }
}

/** Lets all that is going on come to its end, with every run that is asked to end obeying. */
function calmDown(world: World): void {
  for (let round = 0; round < 120 && world.state.requests.length + world.state.drains.length > 0; round++) {
    for (const slot of world.slots.values()) {
      const { process, settings } = slot;
      const endsByItself =
        settings.schedule !== null ||
        world.plan.programs.some(({ dependsOn }) =>
          dependsOn.some((each) => each.condition === 'completed' && each.program === slot.program.name),
        );
      if (process?.started && (process.asked.length > 0 || process.killed || endsByItself))
        slot.exit({ exitCode: 0, signal: null });
      for (const id of slot.hooks.keys()) if (slot.hooks.delete(id)) slot.send({ type: 'hookEnded', id, exitCode: 0 });
      if (slot.congested) slot.send({ type: 'uncongested' });
    }
    settle(world).pass(round < 60 ? 250 : 5000);
  }
}

function live(
  world: World,
  plans: readonly Plan[],
  walk: readonly (readonly [number, number])[],
  seen: Set<unknown>,
): void {
  const sent = new Map<number, Sent>();
  const hasRun = new Set<string>();
  let hasReloaded = false;
  world.onReply = (id, reply) => {
    const command = sent.get(id);
    seen.add(`${command?.command.name}:${reply.kind}`);
    if (command && reply.kind === 'done') expectTrue(world, command, world.replies.get(id) ?? []);
  };
  for (const [which, pick] of walk) {
    if (which % 12 === 0) {
      const command = commandFor(pick, plans);
      hasReloaded ||= command.name === 'reload';
      sent.set(world.replies.size + 1, { command, before: [...world.spawned] });
      world.command(command);
    } else {
      const possibilities = world.possibilities(pick);
      possibilities[which % possibilities.length]?.();
    }
    expectDependenciesFirst(world, hasRun, hasReloaded);
    if (which % 4 > 0) continue;
    expectSlotsAsWanted(world);
    const status = statusIn(world);
    for (const { detail, ready, notReady } of status.instances)
      expect([seen.add(detail) && ready]).toEqual([!notReady]);
    expect(status.ready).toBe(!status.notReady);
  }
}

/** Nothing is left hanging: a command ends, and a pause or a removal does ask its run to end. */
function expectAllSeenThrough(world: World): void {
  calmDown(world);
  // A dependency that is recycled again and again may never become ready.
  const mayChurn = ({ program: { settings } }: Instance) =>
    settings.maxLifetime !== null || settings.maxMemory !== null;
  if (!world.state.hasDependents || !allOf(world.state).some(mayChurn)) expect(world.state.requests).toEqual([]);
  for (const { paused, removedFor, slot, program } of world.stopped ? [] : allOf(world.state)) {
    const { process } = world.slot(slot);
    if ((paused || removedFor) && process && !program.settings.schedule)
      expect(process.killed || process.asked.length > 0).toBe(true);
  }
}

function expectAccountedFor(world: World, seen: Set<unknown>): void {
  expect(world.finishes).toHaveLength(1);
  const records = world.records.filter((record) => record !== 'fresh start');
  const ended = records.filter(({ cause }) => cause !== 'before-run').map(({ run }) => run);
  expect(ended.toSorted((one, other) => one - other)).toEqual(world.spawned.toSorted((one, other) => one - other));
  const { clean, failed, recycled } = world.state.totals;
  expect(clean + failed + recycled).toBe(records.length);
  for (const replies of world.replies.values())
    expect(replies.map(({ kind }) => kind).join(' ')).toMatch(/^(refused|accepted( progress)* (done|failed))$/);
  for (const { cause } of records) seen.add(cause);
  for (const { event } of world.notices) seen.add(event);
  seen.add(world.finishes[0]?.reason);
}

test('in any order of events, commands, reloads and new containers, the pool is what is wanted and tells the truth', () => {
  const seen = new Set<unknown>();
  fc.assert(
    fc.property(somePlan, somePlan, someWalk, fc.boolean(), (plan, other, walk, calmsDown) => {
      let world = new World(plan);
      for (const steps of [walk, walk.slice(0, 40).toReversed()]) {
        live(world, [plan, other], steps, seen);
        if (calmsDown) expectAllSeenThrough(world);
        world.end();
        expectAccountedFor(world, seen);
        expectNoSuccessForUnfinishedWork(world);

        const earlier = [...world.state.wanted.values()].filter(({ isGone }) => !isGone);
        world = new World(world.plan, earlier.flatMap(pausesToRemember));
        for (const { program, wish, exceptions } of earlier) {
          const present = byProgram(world.state).get(program.name) ?? [];
          if (wish !== 'run' && exceptions.size === 0) expect(present.filter(({ paused }) => !paused)).toEqual([]);
          if (wish === 'run' && exceptions.size === 0) expect(present.filter(({ paused }) => paused)).toEqual([]);
        }
      }
    }),
    { ...seeded(Number(process.env.WALKS ?? 300)), endOnFailure: true }, // shrinking such a walk takes minutes
  );
  // The walk is worth something only if it gets everywhere.
  const everything = `starting running recycling backoff throttled waiting-for paused held stopping finished scheduled
    restart pause scale reload backlog max-lifetime max-memory restart-on oom ready-timeout
    restart:done restart:failed restart:refused restart:progress pause:done pause:failed resume:done resume:failed scale:done
    scale:failed signal:done signal:refused reload:done reload:failed overlap.abandoned restart.stopped pool.resized
    schedule.skipped Completed RetriesExhausted WaitTimeout Stopped`;
  expect([...seen]).toEqual(expect.arrayContaining(everything.split(/\s+/)));
});

test('once a reload has returned, every instance that is at work runs what the file says', () => {
  let returned = 0;
  fc.assert(
    fc.property(somePlan, somePlan, (plan, other) => {
      const world = settle(new World(plan));
      const replies = world.command({ name: 'reload', plan: other });
      calmDown(world);
      if (replies.at(-1)?.kind !== 'done' || world.stopped) return;
      returned++;
      for (const { program, asked } of liveRuns(world).filter((each) => !each.program.settings.schedule)) {
        const wanted = world.plan.programs.find(({ name }) => name === program.name);
        if (asked.length === 0) expect(wanted && runsAlike(wanted, program)).toBe(true);
      }
    }),
    { ...seeded(200), endOnFailure: true },
  );
  expect(returned).toBeGreaterThan(50);
});
