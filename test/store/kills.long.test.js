import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { cli, scratch, start, test } from '../support/product.js';
import { seededRandom } from '../support/random.js';

test('after each of 200 SIGKILLs at random moments, the directory opens and its logs are true', async () => {
  const random = seededRandom(4443);
  const dir = scratch();
  const options =
    '--state-dir state --min-uptime 0 --backoff 0 --log-max-size 16Ki --keep-runs 5 --termination-format json';
  let lastRun = 0;
  for (let round = 0; round < 200; round++) {
    const worker = start(
      options,
      'echo $RUNAGAIN_RUN >>numbers; seq $((RUNAGAIN_RUN % 7 * 900)); exit $((RUNAGAIN_RUN % 5 == 0))',
      { dir },
    );
    // Most kills land among the runs, and some while the directory is being opened.
    if (round === 0) await worker.logged('run.ended');
    else if (round % 5 !== 0) await worker.until(() => worker.stdout || worker.runs.length > 0);
    await sleep(random() * (round % 5 === 0 ? 60 : 25));
    await worker.stop('SIGKILL');
    expect(worker.warnings.filter(({ event }) => event !== 'supervisor.vanished')).toEqual([]);
    expect(JSON.parse(worker.message).reason).toBe('Running');

    const [status, log] = await Promise.all([
      cli('status --json --state-dir state', { dir }),
      cli('logs --previous --state-dir state', { dir }),
    ]);
    const { state, run } = JSON.parse(status.stdout);
    expect([state, run >= lastRun]).toEqual(['finished', true]);
    lastRun = run;
    const numbers = log.lines.slice(1, -1).map(Number);
    expect(numbers.every((number, index) => number === numbers[0] + index)).toBe(true);
    expect(log.stderr).not.toContain('corrupt');
  }
  expect(lastRun).toBeGreaterThan(200);
  expect(readdirSync(`${dir}/state`).length).toBeLessThan(12);
}, 400_000);
