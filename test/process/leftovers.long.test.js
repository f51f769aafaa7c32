// What becomes of a leftover 30 s after its run.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { awaitFile, scratch, start, test } from '../support/product.js';

const FILES = {
  // As some workers do, it ignores the signal once it has had it.
  drains: `#!/bin/sh\ntrap 'trap "" TERM; echo asked' TERM; : >up; ${awaitFile('go')}; echo done`,
  ignores: `#!/bin/sh\ntrap '' TERM; : >up; ${awaitFile('go')}; echo done`,
};

async function outcomeOf([options, leftover, exitCode]) {
  const first = `./${leftover} & ${awaitFile('up')}; exit ${exitCode}`;
  const script = `[ $RUNAGAIN_RUN = 1 ] && { ${first}; }; trap 'exit 0' TERM; echo next; ${awaitFile('never')}`;
  // Horizon's Redis is a socket that does not exist, so that the machine's own is never asked.
  const container = start(options, script, { dir: scratch(FILES), env: { REDIS_HOST: '/none' } });
  await container.printed('next');
  // The point is that time passes, beyond any deadline of 30 s.
  await sleep(options.includes('horizon') ? 33_000 : 3000);
  await container.signal('SIGTERM');
  container.write('go');
  const { lines, code } = await container.ended;
  const signals = container
    .events('leftover.ended')
    .filter(({ run }) => run === 1)
    .map(({ signal }) => signal);
  return `${lines.toSorted().join(' ')}, ${[...new Set(signals)].join(' ')}, exit ${code}`;
}

test('after a clean exit, a leftover that handles the signal finishes, and any other is killed', async () => {
  const cases = [
    ['', 'drains', 0, 'asked done next, SIGTERM, exit 0'],
    ['--instances 1', 'drains', 0, 'asked done next, SIGTERM, exit 0'],
    ['--worker horizon', 'drains', 0, 'asked done next, SIGTERM, exit 0'],
    ['--stop-timeout 31s', 'drains', 0, 'asked next, SIGTERM SIGKILL, exit 0'],
    ['', 'drains', 3, 'asked next, SIGTERM SIGKILL, exit 0'],
    ['', 'ignores', 0, 'next, SIGTERM SIGKILL, exit 0'],
    ['--worker horizon', 'ignores', 0, 'next, SIGTERM SIGKILL, exit 0'],
  ];
  const outcomes = await Promise.all(cases.map(outcomeOf));
  expect(cases.map((each, at) => [...each.slice(0, 3), outcomes[at]])).toEqual(cases);
});
