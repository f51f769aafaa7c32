import { readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { logFiles, logs } from '../support/named-state.js';
import { scratch, start, test } from '../support/product.js';
import { seededRandom } from '../support/random.js';

const OPTIONS = '--state-dir state --instances 4 --min-uptime 0 --backoff 0 --max-retries 1000 --log-max-size 64Ki';
// Instance 0's run lasts until the kill, and the others come and go around it.
const SCRIPT = `[ $RUNAGAIN_INSTANCE = 0 ] && { echo lasting $RUNAGAIN_RUN; exec sleep 1000; }
  seq $((RUNAGAIN_RUN % 7 * 900)); exit $((RUNAGAIN_RUN % 5 == 0))`;

test('after each of 60 SIGKILLs of a pool, the directory opens, stays within bounds, and has the run that was cut off', async () => {
  const random = seededRandom(2718);
  const dir = scratch();
  let cutOff = null;
  for (let round = 0; round < 60; round++) {
    const pool = start(OPTIONS, SCRIPT, { dir });
    const lasting = await pool.until(() => /lasting (\d+)\n/.exec(pool.stdout)?.[1]);
    await pool.until(() => JSON.parse(pool.read('state/runagain.json') || '{}').status?.run >= Number(lasting));
    await sleep(random() * 150);
    await pool.stop('SIGKILL');
    expect(pool.warnings.map(({ event }) => event)).toEqual(round === 0 ? [] : ['supervisor.vanished']);

    const { kept } = JSON.parse(readFileSync(`${dir}/state/runagain.json`, 'utf8'));
    if (cutOff !== null) {
      expect(kept.find(({ run }) => run === Number(cutOff))).toMatchObject({ cause: 'vanished', instance: 0 });
      expect((await logs(dir, '0 --failed')).stdout).toBe(`lasting ${cutOff}\n`);
    }
    cutOff = lasting;
    const log = await logs(dir, `${1 + (round % 3)} --previous`);
    const numbers = log.lines.slice(1, -1).map(Number);
    expect([numbers.every((number, index) => number === numbers[0] + index), log.stderr]).toEqual([
      true,
      expect.not.stringContaining('corrupt'),
    ]);
    const sizes = logFiles(`${dir}/state`).map((name) => statSync(`${dir}/state/${name}`).size);
    expect(sizes.length).toBeLessThanOrEqual(24);
    expect(sizes.reduce((sum, size) => sum + size, 0)).toBeLessThanOrEqual(96 * 1024);
  }
});
