import { mkdirSync, readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { cli, RUNAGAIN, scratch, test } from '../support/product.js';

test('install --as-supervisord makes both links, and says what each replaced', async () => {
  const dir = scratch({ supervisord: '#!/usr/bin/python3\n' });
  symlinkSync('/nowhere', join(dir, 'supervisorctl'));
  const install = () => cli(['install', '--as-supervisord', dir], { env: { PATH: dir } });
  expect(await install()).toMatchObject({
    code: 0,
    stderr: '',
    lines: [
      `${dir}/supervisord -> ${RUNAGAIN} (replaced a file of 19 bytes)`,
      `${dir}/supervisorctl -> ${RUNAGAIN} (replaced a link to /nowhere)`,
    ],
  });
  expect(readdirSync(dir).map((name) => readlinkSync(join(dir, name)))).toEqual([RUNAGAIN, RUNAGAIN]);
  expect((await install()).stdout.match(/as it was/g)).toHaveLength(2);
});

test('it warns where PATH leads to another supervisord first', async () => {
  const earlier = scratch({ supervisord: '' });
  const dir = join(scratch(), 'new/bin');
  const { code, stdout, stderr } = await cli(['install', '--as-supervisord', dir], {
    env: { PATH: `${earlier}:${dir}` },
  });
  expect([code, stdout.match(/\(new\)/g).length]).toEqual([0, 2]);
  expect(stderr).toBe(
    `runagain: warning: PATH leads to ${earlier}/supervisord, and not to the link. Run this again with --as-supervisord ${earlier}\n`,
  );
});

test('it changes nothing if a directory is in the way, or with --standalone', async () => {
  const dir = scratch();
  mkdirSync(join(dir, 'supervisorctl'));
  expect(await cli(['install', '--as-supervisord', dir])).toMatchObject({
    code: 125,
    stderr: expect.stringMatching(/supervisorctl is a directory/),
  });
  expect(await cli(['install', '--as-supervisord', '--standalone', dir])).toMatchObject({
    code: 125,
    stderr: expect.stringMatching(/copies nothing/),
  });
  expect(readdirSync(dir)).toEqual(['supervisorctl']);
});
