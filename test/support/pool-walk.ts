// Random pools, and random walks through their events, commands, reloads and restarts of the container.
import fc from 'fast-check';
import type { Plan } from '../../src/config/plan/plan.ts';
import type { ControlCommand } from '../../src/core/control.ts';
import { one, someSettings } from './arbitraries.ts';
import { planWith, type ProgramChanges, SIDEKIQ } from './world.ts';

const EVERY_MINUTE = { expression: '* * * * *', zone: 'UTC' };

const someProgram: fc.Arbitrary<ProgramChanges & { readonly needs: number }> = fc
  .tuple(
    someSettings,
    fc.record({
      overlap: fc.boolean(),
      essential: one(true, false, false),
      maxRetries: one(0, 1, 3, Infinity, Infinity),
      readyAfter: one(null, 0, 200),
      readyCmd: one(null, null, 'ready'),
      readyTimeout: one(900),
      minReady: one(null, null, 1, 2),
      maxMemory: one(null, { bytes: 300 }, { percent: 50 }),
      waitFor: one([], [], [], [{ name: '/socket', path: '/socket' }]),
      waitTimeout: one(null, 700),
      scaleDownAfter: one(0, 300),
      rewrite: one([]),
      busyFile: one(null, 'busy'),
    }),
    fc.record({
      instances: fc.integer({ min: 1, max: 4 }),
      priority: one(1, 2),
      startsPaused: one(false, false, false, true),
      needs: fc.nat(15),
      worker: one(null, null, SIDEKIQ),
    }),
    one('fixed', 'fixed', 'fixed', 'range', 'schedule'),
  )
  .map(([settings, more, program, kind]) => ({
    ...program,
    ...(kind === 'range' && { instances: program.instances % 2, range: { min: program.instances % 2, max: 3 } }),
    settings: {
      ...settings,
      ...more,
      ...(kind === 'range' && { backlogCmd: 'count' }),
      ...(kind === 'schedule' && { schedule: EVERY_MINUTE }),
    },
  }));

/** Each program may depend on any before it, as a file that passes `check` may. Two bits of `needs` decide for each. */
export const somePlan: fc.Arbitrary<Plan> = fc.array(someProgram, { minLength: 1, maxLength: 3 }).map((programs) =>
  planWith(
    true,
    ...programs.map(({ needs, ...program }, index) => ({
      ...program,
      dependsOn: programs.slice(0, index).flatMap((other, place) => {
        const bits = (needs >> (2 * place)) & 3;
        const canComplete = other.settings?.restart !== 'always' && !other.range && !other.settings?.schedule;
        if (bits < 2 || (other.priority ?? 0) > (program.priority ?? 0)) return [];
        return { program: `p${place}`, condition: bits === 3 && canComplete ? 'completed' : 'ready' } as const;
      }),
    })),
  ),
);

export const someWalk = fc.array(fc.tuple(fc.nat(1000), fc.nat(100_000)), { maxLength: 300, size: 'max' });

export function commandFor(pick: number, plans: readonly Plan[]): ControlCommand {
  const targets = [[], [], ['all'], ['p0'], ['p1:0'], ['1'], ['0', 'p1']][pick % 7] ?? [];
  const timeoutMs = [undefined, undefined, 0, 400, undefined][pick % 5];
  const commands: readonly ControlCommand[] = [
    { name: 'restart', targets, timeoutMs },
    { name: 'restart', targets, timeoutMs },
    { name: 'restart', targets, timeoutMs, together: true },
    { name: 'pause', targets, timeoutMs },
    { name: 'resume', targets },
    { name: 'resume', targets, runsNow: true },
    { name: 'scale', program: `p${pick % 2}`, count: 1 + (pick % 3), timeoutMs },
    { name: 'scale', program: 'p0', count: 1 + (pick % 5) },
    { name: 'signal', signal: 10, targets },
    ...plans.map((plan) => ({ name: 'reload', plan }) as const),
  ];
  return commands[pick % commands.length] ?? { name: 'pause', targets };
}
