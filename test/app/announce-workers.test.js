import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { run, scratch, shell, test } from '../support/product.js';

test("a known worker's first run does not wait for the logger", async (context) => {
  needs(context, 'strace');
  const dir = scratch({ artisan: '#!/bin/sh\n' });
  const traced = await shell('strace -f -e trace=openat,execve -o trace $R --once -- ./artisan queue:work', { dir });
  expect(traced.events('worker.recognised')).toHaveLength(1);
  expect(traced.read('trace').match(/execve\("\.\/artisan|pino\.js"/g)).toEqual(['execve("./artisan', 'pino.js"']);
});

test('the log says what was recognised before it tells of any run, even one that cannot start', async () => {
  const { log } = await run('', ['./artisan', 'queue:work']);
  expect(log.map(({ event }) => event)).toEqual(['worker.recognised', 'run.ended', 'finished']);
});
