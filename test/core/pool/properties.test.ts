import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Program } from '../../../src/config/plan/plan.ts';
import { one } from '../../support/arbitraries.ts';
import { seeded } from '../../support/settings.ts';
import { planWith, World } from '../../support/world.ts';

/** Runs that are at work: started or starting, and not asked to end. */
const workingIn = (world: World) =>
  [...world.slots.values()].filter(({ process }) => process?.asked.length === 0 && !process.killed);

test('a stop asks a priority to end only once every higher one has drained', () => {
  fc.assert(
    fc.property(
      fc.array(fc.nat(3), { minLength: 2, maxLength: 5 }),
      fc.array(fc.nat(), { minLength: 40, maxLength: 40 }),
      (priorities, order) => {
        const world = new World(planWith(true, ...priorities.map((priority) => ({ priority, instances: 2 }))));
        const priorityOf = ({ program }: { program: Program }) => program.priority;
        while (
          world.spawned.length < 2 * priorities.length ||
          workingIn(world).some(({ process }) => !process?.started)
        ) {
          const starting = workingIn(world).filter(({ process }) => !process?.started);
          expect(new Set(starting.map(priorityOf)).size).toBe(1);
          starting[0]?.answers(1)[0]?.();
        }
        world.signal(15);
        for (const pick of order) {
          const left = [...world.slots.values()].filter(({ isEmpty }) => !isEmpty);
          const highest = Math.max(...left.map(priorityOf));
          for (const slot of left)
            if (slot.process) expect(slot.process.asked).toEqual(priorityOf(slot) === highest ? [15] : []);
          const draining = left.filter((slot) => priorityOf(slot) === highest);
          draining[pick % draining.length]?.answers(1)[0]?.();
        }
        expect(world.finishes).toEqual([{ reason: 'Stopped', exitCode: 0 }]);
      },
    ),
    seeded(200),
  );
});

test('planned recycles keep three quarters of a pool at work, all of it with --overlap, and reach every instance', () => {
  const drains = fc.array(fc.nat(3000), { minLength: 1, maxLength: 20 });
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 20 }),
      fc.boolean(),
      one('lifetime', 'signal', 'command'),
      drains,
      (instances, overlap, how, drainMs) => {
        const settings = { overlap, restartOn: [1], maxLifetime: how === 'lifetime' ? 60_000 : null };
        const world = new World(planWith(true, { instances, settings }));
        const exitsAt = new Map<number, number>();
        const work = () => {
          for (const slot of world.slots.values()) {
            const { process } = slot;
            if (process?.asked.length && !exitsAt.has(process.run))
              exitsAt.set(process.run, world.now + (drainMs[process.run % drainMs.length] ?? 0));
            if (!process?.started || world.now >= (exitsAt.get(process.run) ?? Infinity)) slot.answers(1)[0]?.();
          }
        };
        work();
        if (how === 'signal') world.signal(1);
        const replies = how === 'command' ? world.command({ name: 'restart', targets: [] }) : [{ kind: 'done' }];
        const hasFirstRun = () => [...world.slots.values()].some(({ process }) => process && process.run <= instances);
        let fewest = instances;
        const count = () =>
          (fewest = Math.min(
            fewest,
            new Set(workingIn(world).flatMap(({ name, process }) => (process?.started ? name : []))).size,
          ));
        while (world.now < 300_000 && (hasFirstRun() || replies.at(-1)?.kind !== 'done')) {
          world.pass(250, count);
          work();
          count();
        }
        expect([hasFirstRun(), replies.at(-1)?.kind]).toEqual([false, 'done']);
        expect(instances - fewest).toBeLessThanOrEqual(overlap ? 0 : Math.max(1, Math.floor(instances / 4)));
      },
    ),
    seeded(100),
  );
});
