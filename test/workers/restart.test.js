// `runagain restart` comes during a long job.
import { expect, test } from 'vitest';
import { RUNAGAIN } from '../support/product.js';
import { openCell } from './cell.js';
import { NAMES } from './known.js';

test.for(NAMES)('%s finishes its job in a restart, and the new run does the rest', async (name, context) => {
  const cell = await openCell(context, name);
  await cell.send('1:wait');
  // With this, Sidekiq would start the job over a second after its stop signal.
  const container = cell.start({
    options: '--log-level debug',
    command: `${cell.worker.work} ${name === 'sidekiq' ? '-t 1' : ''}`,
  });
  await cell.took(1);
  const restart = await container.enter([RUNAGAIN, 'restart']);
  await container.logged('run.recycling');
  const [{ pid }] = (await container.status()).instances;
  if (name === 'sidekiq') {
    const title = async () => (await (await container.enter(['cat', `/proc/${pid}/cmdline`])).ended).stdout;
    await container.until(async () => /\[1 of \d+ busy\] stopping/.test(await title()));
    expect(container.stdout).not.toContain('Shutting down');
  }
  await cell.send(2, 3);
  cell.letJobsFinish();
  expect((await restart.ended).code, restart.stderr).toBe(0);
  await cell.done(1, 2, 3);
  cell.expectEachOnce(1, 2, 3);
  expect(container.runs).toMatchObject([{ outcome: 'recycled', cause: 'restart', exitCode: 0 }]);
});

test('with a --timeout, Sidekiq puts its job back before it would be killed', async (context) => {
  const cell = await openCell(context, 'sidekiq');
  await cell.send('1:wait');
  const container = cell.start({ command: `${cell.worker.work} -t 1` });
  await cell.took(1);
  await container.enter([RUNAGAIN, 'restart', '--timeout', '8s']);
  await cell.until(() => cell.counts('took')[1] === 2);
  expect([container.runs, container.events('run.killing')]).toMatchObject([[{ exitCode: 0 }], []]);
});
