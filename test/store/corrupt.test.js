import { truncateSync } from 'node:fs';
import { expect } from 'vitest';
import { logs, NAMED } from '../support/named-state.js';
import { cli, run, start, test } from '../support/product.js';

const events = ({ warnings }) => warnings.map(({ event }) => event);
const threeRuns = () => run(`${NAMED} --max-runs 3`, 'echo run $RUNAGAIN_RUN; [ $RUNAGAIN_RUN != 2 ]');

function edit(worker, change) {
  const stored = JSON.parse(worker.read('state/runagain.json'));
  change(stored);
  worker.write('state/runagain.json', JSON.stringify(stored));
}

for (const [what, damage] of [
  ['is cut short', (worker) => truncateSync(worker.path('state/runagain.json'), 100)],
  ['is 600 MB long', (worker) => truncateSync(worker.path('state/runagain.json'), 600_000_000)],
  [
    'has an object for a signal',
    (worker) => edit(worker, ({ status }) => (status.recentRuns[2].signal = { toString: 1 })),
  ],
  ['has an object for a version', (worker) => edit(worker, (stored) => (stored.version = { toString: 1, valueOf: 1 }))],
  ['has an object for a reason', (worker) => edit(worker, ({ status }) => (status.reason = { toString: 1 }))],
]) {
  test(`a state that ${what} costs one warning, and no log`, async () => {
    const first = await threeRuns();
    const { dir } = first;
    damage(first);
    expect((await cli('status --state-dir state', { dir })).stderr).toMatch(/^runagain: .* is corrupt.*\n$/);
    const next = () => run(`${NAMED} --max-runs 1`, 'echo run $RUNAGAIN_RUN', { dir });
    const [second, third] = [await next(), await next()];
    expect([second.code, events(second), events(third), third.lines]).toEqual([0, ['state.corrupt'], [], ['run 5']]);
    expect([(await logs(dir, '--run 1')).stdout, (await logs(dir, '--list')).lines.length]).toEqual(['run 1\n', 6]);
  });
}

test('logs whose records were lost are still pruned', async () => {
  const first = await threeRuns();
  first.write('state/runagain.json', '');
  const { dir } = await run(`${NAMED} --max-runs 1 --keep-runs 2`, ['true'], { dir: first.dir });
  expect((await logs(dir, '--list')).stdout).toMatch(/^RUN .*\n3 .*unknown +\?\n4 .*clean +0\n$/);
});

test('the latest failure and a held success survive damage elsewhere in the state', async () => {
  const life = async (options) => {
    const script = 'echo run $RUNAGAIN_RUN; [ $RUNAGAIN_RUN != 1 ]';
    const worker = start(`${NAMED} --restart on-failure --hold success`, script, options);
    await worker.logged('held');
    return worker.stop();
  };
  const first = await life();
  edit(first, (stored) => (stored.status = 7));
  const second = await life({ dir: first.dir });
  expect([second.lines, events(second)]).toEqual([[], ['state.corrupt']]);
  expect((await logs(first.dir, '--failed')).stdout).toBe('run 1\n');
});

test('a corrupt list of pauses costs one warning', async () => {
  const first = await threeRuns();
  first.write('state/runagain.pauses', '[{"program":7}]');
  const second = await run(`${NAMED} --max-runs 1`, 'echo ran', { dir: first.dir });
  expect([second.lines, events(second)]).toEqual([['ran'], ['state.corrupt']]);
});
