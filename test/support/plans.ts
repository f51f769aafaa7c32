// Plans for the tests of the core.
import { strict as assert } from 'node:assert';
import type { Settings } from '../../src/config/options/options.ts';
import type { Plan, Program } from '../../src/config/plan/plan.ts';
import { DEFAULTS, planOf } from './settings.ts';

const { plan: SINGLE } = planOf({ words: ['worker'] });

export type ProgramChanges = Partial<Omit<Program, 'settings'>> & { readonly settings?: Partial<Settings> };

/** The programs are called p0, p1 and so on. The first one's settings are the supervisor's too. */
export function planWith(isPool: boolean, ...changes: readonly ProgramChanges[]): Plan {
  const [main] = SINGLE.programs;
  assert.ok(main);
  const programs = changes.map((each, index) => ({
    ...main,
    name: `p${index}`,
    ...each,
    settings: { ...DEFAULTS, ...each.settings },
  }));
  return { ...SINGLE, isPool, programs, settings: programs[0]?.settings ?? DEFAULTS };
}

/** Its runs show their activity, and go quiet before their stop signal. */
export const SIDEKIQ: Program['worker'] = {
  name: 'sidekiq',
  title: 'Sidekiq',
  redisUrl: null,
  keyPrefixes: null,
  activity: 'sidekiq-title',
  interruptsAfterMs: 25_000,
};
