import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { StreakEnds } from '../../src/core/instance/state.ts';
import { defaultSizeOnTmpfs } from '../../src/core/log-sizes.ts';
import { type Bounds, type KeptRecord, Retention } from '../../src/core/retention.ts';
import { DEFAULTS, seeded } from '../support/settings.ts';

interface Ended {
  readonly record: { readonly run: number; readonly outcome: string };
  readonly size: number;
}

/** What is pruned of a single command's runs. */
function prune(bounds: Bounds, kept: readonly Ended[], streak: StreakEnds, running: boolean) {
  const retention = new Retention(bounds, [{}]);
  for (const { record, size } of kept) retention.end({ record: record as KeptRecord, size }, streak);
  if (running) retention.start({ run: 1000 });
  const { drop, trim } = retention.prune();
  return { drop: drop.map(({ record }) => record.run), trim: trim.map(({ record: { run }, size }) => ({ run, size })) };
}

test('pruning keeps within half the size, keeps what is precious, and drops clean runs before failures', () => {
  const runs = fc.array(fc.record({ failed: fc.boolean(), size: fc.nat(5000) }), {
    minLength: 1,
    maxLength: 30,
    size: 'max',
  });
  fc.assert(
    fc.property(runs, fc.integer({ min: 1, max: 30 }), (chosen, keepRuns) => {
      const kept = chosen.map(({ failed, size }, run) => ({
        record: { run, outcome: failed ? 'failed' : 'clean' },
        size,
      }));
      const precious = [0, 1, kept.length - 1];
      const { drop, trim } = prune({ ...DEFAULTS, logMaxSize: 10_000, keepRuns }, kept, { first: 0, last: 1 }, true);
      const left = kept.filter(({ record }) => !drop.includes(record.run));
      const sizes = left.map(({ record, size }) => trim.find(({ run }) => run === record.run)?.size ?? size);
      expect(sizes.reduce((sum, size) => sum + size, 0)).toBeLessThanOrEqual(5000);
      expect(left.length + 1).toBeLessThanOrEqual(Math.max(keepRuns, precious.length + 1));
      expect([drop.filter((run) => precious.includes(run)), trim.filter(({ size }) => size < 625)]).toEqual([[], []]);
      const cleanLeft = left.some(({ record }) => record.outcome === 'clean' && !precious.includes(record.run));
      expect(cleanLeft && drop.some((run) => chosen[run]?.failed)).toBe(false);
    }),
    seeded(2000),
  );
});

test('a large log that has been trimmed is not trimmed again for the next small one', () => {
  const small = (run: number) => ({ record: { run, outcome: 'clean' }, size: 100 });
  const trimOf = (size: number, ...runs: number[]) =>
    prune(DEFAULTS, [{ record: { run: 1, outcome: 'failed' }, size }, ...runs.map(small)], { first: 1, last: 1 }, true)
      .trim;
  const { size } = trimOf(DEFAULTS.logMaxSize / 2, 2)[0]!;
  expect(trimOf(size, 2, 3, 4)).toEqual([]);
});

test('a pool stays within the size, and each instance keeps its previous run and its latest streak', () => {
  const step = fc.record({
    instance: fc.nat(11),
    ends: fc.boolean(),
    failed: fc.boolean(),
    fill: fc.constantFrom(0.001, 0.1, 1),
  });
  const steps = fc.array(step, { maxLength: 300, size: 'max' });
  const logMaxSize = 1_000_000;
  fc.assert(
    fc.property(steps, fc.boolean(), fc.integer({ min: 1, max: 60 }), (chosen, overlap, keepRuns) => {
      // It starts with two instances, and the others come as they would by `scale`.
      const retention = new Retention({ keepRuns, logMaxSize, overlap }, [{ instance: 0 }, { instance: 1 }]);
      const slots = Array.from({ length: 12 }, () => ({
        open: [] as { run: number; most: number }[],
        previous: 0,
        streak: null as StreakEnds | null,
      }));
      for (const [index, { instance, ends, failed, fill }] of chosen.entries()) {
        const slot = slots[instance]!;
        const ended = ends || slot.open.length > Number(overlap) ? slot.open.shift() : undefined;
        if (ended) {
          const { run, most } = ended;
          if (failed) slot.streak = { first: slot.streak?.last === slot.previous ? slot.streak.first : run, last: run };
          slot.previous = run;
          const record = { run, instance, outcome: failed ? 'failed' : 'clean' } as KeptRecord;
          retention.end({ record, size: Math.ceil(most * fill) }, slot.streak);
        } else slot.open.push({ run: index + 1, most: retention.start({ run: index + 1, instance }) });

        const { trim } = retention.prune();
        const { kept } = retention;
        const open = slots.flatMap((each) => each.open);
        const sizes = [...kept.map(({ size }) => size), ...open.map(({ most }) => most)];
        const needed = slots.flatMap(({ previous, streak }) => [previous, streak?.first, streak?.last]).filter(Boolean);
        expect({
          fits: sizes.reduce((sum, size) => sum + size, 0) <= logMaxSize,
          fewEnough: sizes.length <= Math.max(keepRuns, new Set(needed).size + slots.length + open.length),
          lost: needed.filter((run) => !kept.some(({ record }) => record.run === run)),
          cutTooDeep: trim.filter(({ size }) => size < 5000),
        }).toEqual({ fits: true, fewEnough: true, lost: [], cutTooDeep: [] });
      }
    }),
    seeded(150),
  );
});

test('scaling from 1 instance to 256 stays within the size', () => {
  const retention = new Retention(DEFAULTS, [{}]);
  const sizes = Array.from({ length: 256 }, (_none, instance) => retention.start({ run: instance + 1, instance }));
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(DEFAULTS.logMaxSize * 0.75);
  expect(Math.min(...sizes)).toBeGreaterThan(900);
});

test("an instance that has gone keeps no run beyond the bounds, unless it has the pool's latest failure", () => {
  const names = [0, 1, 2].map((instance) => ({ instance }));
  const retention = new Retention({ ...DEFAULTS, keepRuns: 1 }, names);
  for (const { instance } of names) {
    const run = instance + 1;
    retention.end({ record: { run, instance, outcome: 'failed' } as KeptRecord, size: 100 }, { first: run, last: run });
  }
  retention.setInstances(names.slice(0, 1));
  expect(retention.prune().drop.map(({ record }) => record.run)).toEqual([2]);
});

test('on tmpfs, the default size is a small share of a memory limit, and never more than usual', () => {
  const MiB = 1024 * 1024;
  const sizes = [128 * MiB, 4096 * MiB, undefined].map((limit) => defaultSizeOnTmpfs(16 * MiB, limit) / MiB);
  expect(sizes).toEqual([4, 16, 16]);
});
