// What `docker run IMAGE COMMAND` does under each ENTRYPOINT of the manual.
import { expect } from 'vitest';
import { Container, RUNAGAIN, scratch, test } from '../support/product.js';

const FILES = {
  artisan: '#!/bin/sh\necho ran\n',
  job: '#!/bin/sh\necho ran; exit 3\n',
  'c.yaml': 'instances: 2\nhold: always\nprograms: {worker: {command: sleep 1000}}',
};

const dockerRun = (line, env) => new Container([RUNAGAIN, ...line.split(' ')], { dir: scratch(FILES), env }).ended;

for (const [line, env, code, why] of [
  ['-- ./artisan migrate', {}, 0, /artisan runs once, because it is a framework's migration.*--once=false/],
  ['-- ./artisan migrate', { RUNAGAIN_INSTANCES: '4' }, 0, /migration/],
  ['--config c.yaml -- ./artisan app:import', {}, 0, /takes the place of the file's programs/],
  ['-- ./job', { RELEASE_COMMAND: '1' }, 3, /release command/],
  ['-- --restart never ./job', {}, 3, null],
  ['-- --once ./job', { RUNAGAIN_INSTANCES: '4', RUNAGAIN_SCHEDULE: '@yearly', RUNAGAIN_HOLD: 'always' }, 3, null],
]) {
  test(`${JSON.stringify([line, env])} runs one copy once`, async () => {
    const ended = await dockerRun(line, env);
    expect([ended.lines, ended.code, ended.warnings]).toEqual([['ran'], code, []]);
    expect(ended.events('one-off').map(({ msg }) => msg)).toEqual(why ? [expect.stringMatching(why)] : []);
  });
}

test("an app's own command runs again, and so does a migration with --once=false", async () => {
  const lines = ['--max-runs 2 -- ./artisan app:migrate', '--max-runs 2 -- --once=false ./artisan migrate'];
  const ended = await Promise.all(lines.map((line) => dockerRun(line)));
  expect(ended.map(({ stdout }) => stdout)).toEqual(['ran\nran\n', 'ran\nran\n']);
});
