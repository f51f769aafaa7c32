// Settings and walks for the property tests of the core.
import fc from 'fast-check';
import type { Settings } from '../../src/config/options/options.ts';
import { DEFAULTS, read } from './settings.ts';

const { rules } = read({
  file: `rules:
  - {name: Fatal, action: Fail, onExitCodes: 78}
  - {name: Done, action: Succeed, onExitCodes: 12}
  - {name: Down, action: Ignore, onOutput: refused}
  - {name: Again, action: Restart, onExitCodes: 2}
  - {name: Odd, action: Count, onExitCodes: {operator: NotIn, values: [1]}}`,
}).settings;

export const one = <const T>(...values: T[]): fc.Arbitrary<T> => fc.constantFrom(...values);
export const someSettings: fc.Arbitrary<Settings> = fc
  .record({
    restart: one('always', 'always', 'on-failure', 'never'),
    maxRetries: one(0, 1, 3, Infinity),
    maxRuns: one(null, null, 1, 4),
    resetAfter: one(Infinity, 500),
    backoff: one(0, 1000),
    restartDelay: one(0, 50),
    hold: one('never', 'success', 'failure', 'always'),
    rules: fc.shuffledSubarray([...rules]),
    stopTimeout: one(null, 0, 100),
    stopExitCode: one(null, 75),
    restartOn: one<readonly number[]>([], [1]),
    rewrite: one<Settings['rewrite']>([], [{ from: 2, to: 0 }]),
    keepLeftovers: fc.boolean(),
    maxLifetime: one(null, 300),
    maxMemory: one(null, { bytes: 100 }),
    timeout: one(null, null, 30),
    silenceTimeout: one(null, null, 20),
    heartbeatFile: one(null, null, 'beat'),
    heartbeatTimeout: one(20),
    healthCmd: one(null, 'health'),
    beforeRun: one(null, 'before'),
    afterRun: one(null, 'after'),
  })
  .map((chosen) => ({ ...DEFAULTS, ...chosen }));
export const someChoices = fc.array(fc.tuple(fc.nat(1000), fc.nat(10_000)), { maxLength: 150, size: 'max' });
