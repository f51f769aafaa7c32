import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newInstance } from '../../src/core/instance/instance.ts';
import type { RunRecord } from '../../src/core/instance/state.ts';
import { initialState, type Pool } from '../../src/core/pool/state.ts';
import { terminationMessage } from '../../src/report/termination.ts';
import { seeded } from '../support/settings.ts';
import { planWith } from '../support/world.ts';

test('whatever goes into a termination message, it is well-formed, within 3,072 bytes, and starts with the reason', () => {
  const text = fc.tuple(fc.string({ unit: 'binary' }), fc.nat(600)).map(([piece, times]) => piece.repeat(times));
  const parts = fc.record({ stdout: text, stderr: text, commandMessage: text, error: text, program: text });
  const reason = `ExitRule_${'N'.repeat(119)}` as const;
  const name = { program: 'p'.repeat(64), instance: 255 };
  fc.assert(
    fc.property(
      parts,
      fc.constantFrom('text', 'json'),
      fc.boolean(),
      ({ stdout, stderr, commandMessage, error, program }, terminationFormat, isPool) => {
        const record: RunRecord = {
          ...(isPool && name),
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
        const plan = planWith(isPool, { name: name.program, settings: { terminationFormat } });
        const state: Pool = {
          ...initialState(plan, {
            runNumber: 1,
            recentRuns: Array(10).fill(record),
            lastFailure: record,
            streakEnds: null,
          }),
          phase: { name: 'finished', result: { reason, exitCode: 1 } },
          instances: plan.programs.map((each) => ({ ...newInstance(0, name, each, 1), lastRun: record })),
          decidedBy: 0,
        };
        const message = terminationMessage({ plan, commandNames: [program] }, state, {
          tails: { stdout, stderr, hooks: '' },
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
