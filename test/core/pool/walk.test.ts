import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runsAlike } from '../../../src/config/plan/difference.ts';
import { calmDown, liveRuns, walkPools } from '../../support/pool-invariants.ts';
import { somePlan } from '../../support/pool-walk.ts';
import { seeded } from '../../support/settings.ts';
import { settle, World } from '../../support/world.ts';

// walk.long.test.ts takes many more, and checks that they get everywhere.
test('in any order of events, commands, reloads and new containers, the pool is as desired and tells the truth', () => {
  expect([...walkPools(40)]).toEqual(expect.arrayContaining(['running', 'restart:accepted', 'reload:accepted']));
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
      for (const { program } of liveRuns(world)) {
        const wanted = world.plan.programs.find(({ name }) => name === program.name);
        expect(wanted && runsAlike(wanted, program)).toBe(true);
      }
    }),
    { ...seeded(200), endOnFailure: true },
  );
  expect(returned).toBeGreaterThan(50);
});
