// What the `supervisord` command does that the real one cannot be the oracle for.
import { expect } from 'vitest';
import { HEAD, withOurs } from '../support/daemon.js';
import { needs, needsRoot } from '../support/needs.js';
import { scratch, start, test } from '../support/product.js';

// Its shell has no child, whose exit a stop could take for the program's.
const SLEEPER = `[program:a]\ncommand=sh -c ': >up; exec sleep 1000'\nstartsecs=0\n`;
const conf = (text) => ({ 'supervisord.conf': HEAD + text });

test('as PID 1 it has its name, takes RUNAGAIN_ variables, and answers the subcommands', async () => {
  const files = conf(
    `[program:a]\ncommand=sh -c 'echo ready; exec sleep 1000'\nstartsecs=0\nstdout_logfile=/dev/stdout\n`,
  );
  const container = withOurs(files, 'exec supervisord -n', { RUNAGAIN_PREFIX: 'true' });
  await container.until(() => /^\W*a\W.*ready$/m.test(container.stdout));
  expect((await (await container.enter(['pidof', 'supervisord'])).ended).lines).toEqual(['1']);
  expect(await container.status()).toMatchObject({ live: true, ready: true });
  expect((await container.exec('restart', 'a')).code).toBe(0);
  expect([(await container.stop()).code, container.reason, container.warnings]).toEqual([0, 'Stopped', []]);
  expect(container.stdout.match(/ INFO spawned: 'a' with pid \d+$/gm)).toHaveLength(2);
});

test('in the background its socket answers at once, the environment is exact, and the subcommands find it', async () => {
  const files = conf(`[program:a]\ncommand=sh -c 'cat /proc/$$/environ >seen; exec sleep 1000'\nstartsecs=0\n`);
  const script = `ODD=$(printf '\\377') supervisord && supervisorctl pid | cmp - supervisord.pid
    logged ODD seen; grep -ac "$(printf 'ODD=\\377')" seen; grep -ac RUNAGAIN_LAUNCH seen
    $R status --check live >/dev/null; echo $?; $R stop a >/dev/null; echo $?`;
  expect(await withOurs(files, script).ended).toMatchObject({ lines: ['1', '0', '0', '0'], stderr: '' });
});

test('with no program it stays, and its help names it', async () => {
  const script = 'supervisord -h | head -n 3; supervisord && supervisorctl status; shut_down; echo stopped';
  const { lines } = await withOurs(conf(''), script).ended;
  expect(lines).toEqual([
    expect.stringMatching(/^Usage: .*supervisord /),
    expect.stringContaining('runagain'),
    'stopped',
  ]);
});

test('a mistake is in the termination message too', async () => {
  const result = await withOurs(conf('[program:a]\n'), 'exec supervisord -n', { RUNAGAIN_TERMINATION_LOG: 'message' })
    .ended;
  expect([result.code, result.log]).toEqual([2, []]);
  expect(result.stderr).toMatch(/^Error: .*command.*\nFor help, use .*supervisord -h\n$/);
  expect(result.message).toMatch(/^InvalidConfig/);
});

test('after a change of user, the subcommands still work for that user and for root', async (context) => {
  needsRoot(context);
  const asUser = 'setpriv --reuid nobody --regid nogroup --clear-groups';
  const script = `supervisord -n -s & logged success
    for who in env '${asUser}'; do $who $R restart a >/dev/null; echo $?; done; kill $!; wait $!; echo $?`;
  const result = await withOurs(conf(`user=nobody\n${SLEEPER}`), script).ended;
  expect([result.lines, result.warnings], result.stderr).toEqual([['0', '0', '0'], []]);
});

test('cron and a program that is stopped with SIGKILL leave exit code 0', async (context) => {
  needsRoot(context);
  needs(context, 'cron', 'test -x /usr/sbin/cron');
  const files = conf(`${SLEEPER}stopsignal=KILL\n[program:cron]\ncommand=cron -f\nstartsecs=0\n`);
  // This cron sees none of the machine's jobs.
  const script = `for path in /run /etc/cron.d /var/spool; do mount -t tmpfs tmpfs $path || exit; done
    mount --bind /dev/null /etc/crontab || exit; mkdir -p /var/spool/cron/crontabs; exec supervisord -n`;
  const container = withOurs(files, script);
  await container.printed('success: cron');
  expect([(await container.stop()).code, container.reason]).toEqual([0, 'Stopped']);
});

test('a repeated request to exit does not reach a draining program', async () => {
  const worker = `trap 'echo asked >>seen' TERM; touch up; until [ -e go ]; do sleep 0.02; done`;
  const script = `supervisord -ns & await test -e up; kill $!; logged asked seen; kill -INT $!; kill $!
    logged SIGINT; $R status >/dev/null; touch go; wait $!; echo $?; cat seen`;
  const files = { ...conf('[program:a]\ncommand=sh worker\nstartsecs=0\n'), worker };
  expect((await withOurs(files, script).ended).lines).toEqual(['0', 'asked']);
});

test('listeners that never read, print without end or cannot start delay nothing', async () => {
  const listener = (name, command) =>
    `[eventlistener:${name}]\ncommand=${command}\nevents=EVENT\nstartsecs=0\nautorestart=false\n`;
  const files = conf(
    `[program:loud]\ncommand=sh -c 'until [ -e go ]; do sleep 0.02; done; seq 300000; exec sleep 1000'
startsecs=0\nstdout_events_enabled=true\nstdout_logfile=loud.log\n` +
      listener('stuck', `sh -c 'echo READY; exec sleep 1000'`) +
      listener('endless', 'yes') +
      listener('absent', '/missing'),
  );
  const script = `supervisord -ns >/dev/null & logged 'endless: has entered the UNKNOWN'; touch go; logged '^300000$' loud.log
    supervisorctl restart loud; kill $!; wait $!`;
  expect((await withOurs(files, script).ended).lines).toEqual(['loud: stopped', 'loud: started']);
});

const withConfig = (text, options) =>
  start('--config supervisord.conf', [], {
    dir: scratch({ 'supervisord.conf': `[supervisord]\n${text}` }),
    ...options,
  });

test('under --config, the pid file and the log are made only where the file names them', async () => {
  const [named, unnamed] = [withConfig(`pidfile=the.pid\nlogfile=the.log\n${SLEEPER}`), withConfig(SLEEPER)];
  await Promise.all([
    named.until(() => named.read('the.log').includes('success: a')),
    unnamed.until(() => unnamed.has('up')),
  ]);
  expect([named.read('the.pid'), unnamed.has('supervisord.pid'), unnamed.has('supervisord.log')]).toEqual([
    '1\n',
    false,
    false,
  ]);
  await named.stop();
  expect([named.code, named.stdout, named.has('the.pid')]).toEqual([0, '', false]);
  expect(named.read('the.log')).toMatch(/stopped: a \(terminated by SIGTERM\)\n$/);
});

test('a pid file or log that cannot be made is a warning', async () => {
  const container = withConfig(`pidfile=pid\nlogfile=log\n${SLEEPER}`, { setup: 'mkdir pid log' });
  await Promise.all(['pidfile.failed', 'logfile.failed'].map((event) => container.logged(event)));
  await container.until(() => container.has('up'));
  expect((await container.stop()).code).toBe(0);
});

test("the pid file is not written through another user's link, and a device is not removed", async (context) => {
  needsRoot(context);
  const planted = withConfig(`pidfile=the.pid\n${SLEEPER}`, {
    setup: 'echo kept >victim; ln -s victim the.pid; chown -h nobody the.pid',
  });
  const device = withConfig(`pidfile=null\n${SLEEPER}`, { setup: 'ln -s /dev/null null' });
  await Promise.all([planted.logged('pidfile.failed'), device.until(() => device.has('up'))]);
  await Promise.all([planted.stop(), device.stop()]);
  expect([planted.read('victim'), device.has('null'), device.warnings]).toEqual(['kept\n', true, []]);
});

test('a file that asks for syslog or the web page is told at the start that it gets neither', async () => {
  const files = conf(
    `${SLEEPER}stdout_syslog=true\n[inet_http_server]\nport=127.0.0.1:19417\nusername=a\npassword=b\n`,
  );
  const container = withOurs(files, 'exec supervisord -n');
  await container.until(() => container.has('up'));
  await container.until(() => container.warnings.length > 0);
  expect(container.warnings.map(({ msg }) => msg)).toEqual([
    expect.stringContaining('the web page of [inet_http_server], stdout_syslog of [program:a]'),
  ]);
});

test('SIGHUP says which changes it cannot apply', async () => {
  const container = withOurs(conf(SLEEPER), 'exec supervisord -n');
  await container.until(() => container.has('up'));
  container.write('supervisord.conf', `${HEAD}identifier=other\n${SLEEPER}`);
  await container.signal('SIGHUP');
  await container.logged('reload.failed');
  expect(container.events('reload.failed').map(({ msg }) => msg)).toEqual([
    'identifier has changed, which needs a new container',
  ]);
});
