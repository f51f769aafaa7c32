import { expect, test } from 'vitest';
import { walkPools } from '../../support/pool-invariants.ts';
import { seeded } from '../../support/settings.ts';

const { seed: FIRST_SEED, numRuns: WALKS } = seeded(Number(process.env.WALKS ?? 600));
const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 1) }, (_, index) => FIRST_SEED + index);

test('on long walks the pool is as desired and tells the truth, and the walks get everywhere', {
  timeout: 3_600_000,
}, () => {
  const seen = SEEDS.flatMap((seed) => [...walkPools(WALKS, seed)]);
  const everything = `starting running recycling backoff throttled waiting-for paused held stopping finished failed scheduled
    restart pause scale reload backlog max-lifetime max-memory restart-on oom ready-timeout
    restart:done restart:failed restart:refused restart:progress pause:done pause:failed resume:done resume:failed scale:done
    scale:failed signal:done signal:refused reload:done reload:failed overlap.abandoned restart.stopped pool.resized
    schedule.skipped Completed RetriesExhausted WaitTimeout Stopped`;
  expect(everything.split(/\s+/).filter((each) => !seen.includes(each))).toEqual([]);
});
