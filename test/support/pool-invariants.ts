// What must hold of a pool on any walk. It is judged by what the world has seen, not by the core's own records.
import fc from 'fast-check';
import { expect } from 'vitest';
import { runsAlike } from '../../src/config/plan/difference.ts';
import type { Plan } from '../../src/config/plan/plan.ts';
import type { ControlCommand, Reply } from '../../src/core/control.ts';
import { type Instance, resultOf } from '../../src/core/instance/instance.ts';
import { isJob } from '../../src/core/instance/verdict.ts';
import { isActive, stayingOf } from '../../src/core/pool/blocks.ts';
import { pausesToRemember } from '../../src/core/pool/desired.ts';
import { MOST_RUNS_AT_ONCE } from '../../src/core/pool/scheduled-runs.ts';
import { allOf, currentOf, groupsOf } from '../../src/core/pool/state.ts';
import { commandFor, somePlan, someWalk } from './pool-walk.ts';
import { seeded } from './settings.ts';
import { settle, statusIn, World } from './world.ts';

interface Sent {
  readonly command: ControlCommand;
  /** The runs that had been spawned. */
  readonly before: readonly number[];
  /** The instances that were on a schedule, which a restart passes over unless it names them. */
  readonly scheduled: readonly string[];
}

const slotsOf = (world: World, name: string) => [...world.slots.values()].filter((slot) => slot.name === name);
export const liveRuns = (world: World) =>
  [...world.slots.values()].flatMap(({ name, process }) => (process ? { name, ...process } : []));

function expectSlotsAsWanted(world: World): void {
  const { state } = world;
  // Scheduled runs that later ones overlap come on top.
  const earlier = allOf(state).filter(({ retiredFor }) => retiredFor === 'schedule');
  for (const { name } of world.slots.values()) {
    const overlapped = earlier.filter(({ key }) => key === name).length;
    expect(slotsOf(world, name).length - overlapped).toBeLessThanOrEqual(2);
    expect(overlapped).toBeLessThanOrEqual(MOST_RUNS_AT_ONCE);
  }
  for (const { desired, instances } of world.stopped ? [] : groupsOf(state).values()) {
    const staying = instances.map(({ name }) => name.instance).filter((number) => desired.numbers.has(number));
    expect(new Set(instances.map(({ key }) => key)).size).toBe(instances.length);
    if (!desired.program.range || desired.isRemoved) expect(staying).toEqual([...Array(desired.count).keys()]);
    else expect(desired.count).toBeLessThanOrEqual(desired.program.range.max);
  }
  const shown = statusIn(world).instances.flatMap((each) => [each, each.oldRun, ...(each.earlierRuns ?? [])]);
  expect(shown.map((each) => each?.run)).toEqual(expect.arrayContaining(liveRuns(world).map(({ run }) => run)));
}

/** A command that exits 0 has left no old run. */
function expectTrue(world: World, { command, before, scheduled }: Sent, [accepted]: readonly Reply[]): void {
  const names = accepted?.kind === 'accepted' ? accepted.instances : [];
  const runs = liveRuns(world).filter(({ name }) => names.includes(name));
  const old = liveRuns(world).filter(({ run }) => before.includes(run));
  if (command.name === 'pause') {
    const lingering = [...world.lingering.values()].filter(({ program, instance }) =>
      names.includes(`${program.name}:${instance}`),
    );
    expect([runs, lingering]).toEqual([[], []]);
  }
  if (command.name === 'restart') {
    const isTarget = ({ name, program }: (typeof old)[number]) =>
      names.includes(name) || (command.targets.length === 0 && !program.settings.schedule && !scheduled.includes(name));
    expect(old.filter(isTarget)).toEqual([]);
  }
  if (command.name === 'reload') {
    const isInFile = ({ program }: (typeof old)[number]) =>
      command.plan.programs.some((each) => each.name === program.name && runsAlike(each, program));
    expect(old.filter((run) => !isInFile(run))).toEqual([]);
  }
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
    const isCurrent = world.state.desired.get(instance.name.program)?.program === instance.program;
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
export function calmDown(world: World): void {
  for (let round = 0; round < 120 && world.state.commands.length > 0; round++) {
    for (const slot of world.slots.values()) {
      const { process, settings } = slot;
      const endsByItself =
        settings.schedule !== null ||
        world.plan.programs.some(({ dependsOn }) =>
          dependsOn.some((each) => each.condition === 'completed' && each.program === slot.program.name),
        );
      if (process?.isQuiet) slot.activity = { busy: false, isQuiet: true };
      if (process?.started && (process.asked.length > 0 || process.killed || endsByItself))
        slot.exit({ exitCode: 0, signal: null });
      for (const id of slot.hooks.keys()) if (slot.hooks.delete(id)) slot.send({ type: 'hookEnded', id, exitCode: 0 });
      if (slot.congested) slot.send({ type: 'uncongested' });
    }
    for (const run of world.lingering.keys()) world.endLingering(run);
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
      const scheduled = stayingOf(world.state).flatMap(({ key, program }) => (program.settings.schedule ? key : []));
      sent.set(world.replies.size + 1, { command, before: [...world.spawned], scheduled });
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
    for (const { program, ready, schedule } of status.programs ?? [])
      if (ready && !schedule) expect(world.mayHaveWorked).toContain(program);
  }
}

/** Nothing is left hanging: a command ends, and a pause or a removal does ask its run to end. */
function expectAllSeenThrough(world: World): void {
  calmDown(world);
  // A dependency that is recycled again and again may never become ready.
  const mayChurn = ({ program: { settings } }: Instance) =>
    settings.maxLifetime !== null || settings.maxMemory !== null;
  const hasDependents = [...world.state.desired.values()].some(({ awaits }) => awaits.length > 0);
  if (!hasDependents || !allOf(world.state).some(mayChurn)) expect(world.state.commands).toEqual([]);
  for (const { key, slot, program } of world.stopped ? [] : allOf(world.state)) {
    const { process } = world.slot(slot);
    const current = currentOf(world.state, key);
    if (current && !isActive(world.state, current) && process && !program.settings.schedule)
      expect(process.killed || process.isQuiet || process.asked.length > 0).toBe(true);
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

/** Takes this many walks, and returns all that they have seen. */
export function walkPools(walks: number, seed = seeded(walks).seed): ReadonlySet<unknown> {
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

        const earlier = [...world.state.desired.values()].filter(({ isRemoved }) => !isRemoved);
        world = new World(world.plan, earlier.flatMap(pausesToRemember));
        const { instances } = statusIn(world);
        for (const { program, mode } of earlier.filter(({ exceptions }) => exceptions.size === 0))
          for (const { detail } of instances.filter((each) => each.program === program.name))
            expect(detail === 'paused').toBe(mode !== 'run');
      }
    }),
    { seed, numRuns: walks, endOnFailure: true }, // shrinking such a walk takes minutes
  );
  return seen;
}
