import { expect } from 'vitest';
import { keptRuns, logs, NAMED } from '../support/named-state.js';
import { run, test } from '../support/product.js';

test('10,000 clean runs do not push out a failure', async () => {
  const script = '[ $RUNAGAIN_RUN = 2 ] && { echo the clue; exit 1; }; echo fine';
  const { dir } = await run(`${NAMED} --max-runs 10002 --min-uptime 0 --log-level error --keep-runs 5`, script);
  expect([keptRuns(dir), (await logs(dir, '--failed')).stdout]).toEqual([
    [2, 9999, 10_000, 10_001, 10_002],
    'the clue\n',
  ]);
});
