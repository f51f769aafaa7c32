// Groups that come and go, where runagain's own keys and commands meet supervisorctl's.
import { expect } from 'vitest';
import { callOf, idle, program, test } from '../support/supervisord-pair.js';

// The migration goes on until the test lets it end.
const migrate = (version) =>
  program('migrate', `sh -c "until [ -e go${version} ]; do sleep 0.02; done"`, 'startsecs=0');
const app = (version) => idle('app', `environment=VERSION=${version}`, 'depends_on=migrate:completed');

test('after reload and update, a program waits for the new run of its dependency, and is removed before it', async (pair) => {
  pair.write('go1', '');
  await pair.start(migrate(1));
  await pair.reach('migrate EXITED');
  for (const [version, command] of [
    [2, 'reload'],
    [3, 'update'],
  ]) {
    pair.configure(migrate(version), app(version));
    await pair.ctl(command);
    await pair.reach('migrate RUNNING');
    expect(await pair.states(), command).toEqual(['app STOPPED', 'migrate RUNNING']);
    pair.write(`go${version}`, '');
    await pair.reach('app RUNNING');
  }
  pair.configure(migrate(3), app(3), idle('web', 'depends_on=app'));
  await pair.ctl('update');
  pair.configure();
  expect((await pair.ctl('update')).stdout.match(/\w+(?=: removed)/g)).toEqual(['web', 'app', 'migrate']);
});

test('a program added without its dependency says so, and starts when that is added', async (pair) => {
  await pair.start();
  pair.configure(idle('db'), idle('web', 'depends_on=db'), idle('later', 'depends_on=db', 'autostart=false'));
  await pair.script('reread; add web later');
  const why = 'depends on db, which has not been added';
  expect((await pair.ctl('status web')).stdout).toContain(`STOPPED   ${why}`);
  expect(await pair.ctl('start web later')).toMatchObject({
    code: 1,
    stdout: `web: ERROR (FAILED: ${why})\nlater: ERROR (FAILED: ${why})\n`,
  });
  await pair.ctl('add db');
  await pair.reach('web RUNNING');
});

test('update moves a program to a group that it would otherwise replace first', async (pair) => {
  const file = (a, b) => [idle('x'), idle('y'), idle('z'), `[group:a]\nprograms=${a}\n[group:b]\nprograms=${b}`];
  await pair.start(...file('x', 'y,z'));
  pair.configure(...file('x,y', 'z'));
  expect(await pair.ctl('update')).toMatchObject({ code: 0 });
  expect((await pair.ctl('status')).stdout.match(/^\S+/gm)).toEqual(['a:x', 'a:y', 'b:z']);
});

test('a start that waits is answered when its group is removed', async (pair) => {
  await pair.start(idle('db', 'autostart=false'), idle('web', 'depends_on=db'));
  const start = () => pair.request(callOf('supervisor.startProcess', '<param><value>web</value></param>'));
  const starts = [start(), start()];
  expect((await Promise.race(starts)).text).toContain('ALREADY_STARTED');
  await pair.ctl('remove web');
  expect((await Promise.all(starts)).map(({ text }) => text).join()).toContain('ABNORMAL_TERMINATION');
});
