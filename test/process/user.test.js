import { expect } from 'vitest';
import { needsRoot } from '../support/needs.js';
import { run, scratch, test } from '../support/product.js';

const FILES = {
  passwd: 'root:x:0:0::/root:/bin/sh\r\napp:x:1500:1501:An app:/home/app:/bin/sh\r\n',
  group: 'root:x:0:\napp:x:1501:\nqueue:x:1600:other,app\nmail:x:1700:apple',
};
const ACCOUNTS = 'mount --bind passwd /etc/passwd; mount --bind group /etc/group';
const IDENTITY = `awk '/^(Uid|Gid|Groups|Cap(Inh|Prm|Eff|Amb)):/ { $1 = $1; print }' /proc/self/status; echo $HOME $USER >/dev/stdout`;
const NO_CAPABILITIES = ['Inh', 'Prm', 'Eff', 'Amb'].map((set) => `Cap${set}: 0000000000000000`);

const runAs = (options, command, through = 'setpriv --groups 0,4 --inh-caps +kill --ambient-caps +kill') =>
  run(['--restart', 'never', ...options], command, {
    dir: scratch(FILES),
    env: { HOME: '/root', USER: 'root' },
    setup: `${ACCOUNTS}; set -- ${through} "$@"`,
  });

for (const [options, uid, gid, groups, variables] of [
  ['--user app', 1500, 1501, '1501 1600', '/home/app app'],
  ['--user 1500 --instances 1', 1500, 1501, '1501 1600', '/home/app app'],
  ['--user app:mail', 1500, 1700, '1700', '/home/app app'],
  ['--user app:app', 1500, 1501, '1501', '/home/app app'],
  ['--user 4242:77', 4242, 77, '77', '/ 4242'],
  ['--user 4242', 4242, 4242, '4242', '/ 4242'],
]) {
  test(`with ${options}, the run and its hooks have that user's ids, groups and HOME, and nothing of root's`, async (context) => {
    needsRoot(context);
    const result = await runAs([...options.split(' '), '--before-run', IDENTITY], IDENTITY);
    const expected = [
      `Uid:${` ${uid}`.repeat(4)}`,
      `Gid:${` ${gid}`.repeat(4)}`,
      `Groups: ${groups}`,
      ...NO_CAPABILITIES,
      variables,
    ];
    expect([result.lines, result.stderr.split('\n').slice(0, expected.length)]).toEqual([expected, expected]);
  });
}

test('the supervisor stays root, and its descriptors stay open to root', async (context) => {
  needsRoot(context);
  const result = await runAs(
    ['--user', 'app'],
    'stat -c %u /proc/1/fd; awk "/^Uid/ { print \\$3 }" /proc/1/task/*/status | sort -u; kill -0 1',
  );
  expect([result.lines, result.code]).toEqual([['0', '0'], 1]);
});

for (const [user, through, message] of [
  ['ghost', 'env', /no user "ghost" in \/etc\/passwd/],
  ['app:ghosts', 'env', /no group "ghosts" in \/etc\/group/],
  ['app', 'setpriv --reuid 9 --regid 9 --clear-groups', /cannot become app: .*as root/],
  ['app', 'setpriv --bounding-set -setuid', /cannot become app: .*CAP_SETUID/],
]) {
  test(`--user ${user} under ${through} is InvalidConfig`, async (context) => {
    needsRoot(context);
    const result = await runAs(['--user', user], 'echo ran', through);
    expect([result.code, result.reason, result.stdout, result.message]).toEqual([
      125,
      'InvalidConfig',
      '',
      expect.stringMatching(message),
    ]);
  });
}

test('a container that already runs as that user needs no privilege', async (context) => {
  needsRoot(context);
  expect(
    (await runAs(['--user', 'app'], 'id -u; echo $HOME', 'setpriv --reuid 1500 --regid 1501 --clear-groups')).lines,
  ).toEqual(['1500', '/home/app']);
});

test('a program that asks for root under [supervisord] user is never started', async (context) => {
  needsRoot(context);
  const text = '[supervisord]\nuser=nobody\n[program:a]\ncommand=id\nuser=root\nstartretries=0';
  const result = await run('--config s.conf', [], { dir: scratch({ 's.conf': text }) });
  expect([result.stdout, result.code, result.message]).toEqual(['', 127, expect.stringMatching(/root/)]);
});
