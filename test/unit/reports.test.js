import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prune } from '../../src/core/retention.ts';
import { initialState } from '../../src/core/instance/state.ts';
import { terminationMessage } from '../../src/report/termination.ts';
import { DEFAULTS, seeded } from '../support/settings.js';

test('whatever goes into a termination message, it is well-formed, within 3,072 bytes, and starts with the reason', () => {
  const text = fc.tuple(fc.string({ unit: 'binary' }), fc.nat(600)).map(([piece, times]) => piece.repeat(times));
  const parts = fc.record({ stdout: text, stderr: text, commandMessage: text, error: text, program: text });
  const reason = `ExitRule_${'N'.repeat(119)}`;
  fc.assert(
    fc.property(
      parts,
      fc.constantFrom('text', 'json'),
      ({ stdout, stderr, commandMessage, error, program }, terminationFormat) => {
        const record = {
          run: 2 ** 40,
          outcome: 'failed',
          exitCode: 127,
          signal: 'SIGRTMIN+30',
          startedAt: 0,
          durationMs: 1e11,
          cause: 'start',
          rule: reason,
          error,
        };
        const state = {
          ...initialState({ runNumber: 1, recentRuns: Array(10).fill(record), lastFailure: record }),
          phase: { name: 'finished', result: { reason, exitCode: 1 } },
        };
        const message = terminationMessage({ settings: { ...DEFAULTS, terminationFormat }, program }, state, {
          tails: { stdout, stderr },
          commandMessage,
        });
        expect(Buffer.byteLength(message)).toBeLessThanOrEqual(3072);
        expect(message.isWellFormed()).toBe(true);
        expect(terminationFormat === 'json' ? JSON.parse(message).reason : message.split(':')[0]).toBe(reason);
      },
    ),
    seeded(500),
  );
});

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
      expect(cleanLeft && drop.some((run) => chosen[run].failed)).toBe(false);
    }),
    seeded(2000),
  );
});

test('a large log that has been trimmed is not trimmed again for the next small one', () => {
  const small = (run) => ({ record: { run, outcome: 'clean' }, size: 100 });
  const trimOf = (size, ...runs) =>
    prune(DEFAULTS, [{ record: { run: 1, outcome: 'failed' }, size }, ...runs.map(small)], { first: 1, last: 1 }, true)
      .trim;
  const [{ size }] = trimOf(DEFAULTS.logMaxSize / 2, 2);
  expect(trimOf(size, 2, 3, 4)).toEqual([]);
});
