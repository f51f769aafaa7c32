// supervisord's API where the real one is no oracle: its limits, its safety, and what runagain adds.
import { once } from 'node:events';
import { chownSync, existsSync, lchownSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { expect } from 'vitest';
import { needs, needsRoot } from '../support/needs.js';
import { RUNAGAIN, UNSHARE } from '../support/product.js';
import { callOf, copies, holdPort, idle, program, test } from '../support/supervisord-pair.js';

const NOBODY = 65_534;
const GET_STATE = callOf('supervisor.getState');
const params = (...values) => values.map((value) => `<param><value>${value}</value></param>`).join('');

test('the socket replaces a stale file, and has the mode and owner that the file gives', async (pair, context) => {
  needsRoot(context);
  pair.write('sock', '');
  await pair.start('chmod=0760\nchown=nobody:root', idle('web'));
  const { mode, uid, gid } = statSync(pair.path('sock'));
  expect([mode & 0o777, uid, gid]).toEqual([0o760, NOBODY, 0]);
});

test("with user= in [supervisord], the socket is that user's, so that programs can use supervisorctl", async (pair, context) => {
  needsRoot(context);
  await pair.start('[supervisord]\nuser=nobody', idle('web'));
  expect(statSync(pair.path('sock')).uid).toBe(NOBODY);
});

test('a stop that waits for the last process during a shutdown gets its answer', async (pair) => {
  pair.write(
    'slow',
    `trap 'until [ -e go ]; do sleep 0.01; done; exit' TERM; : >up; while :; do sleep 1000 & wait $!; done`,
  );
  await pair.start(program('web', 'sh slow', 'startsecs=0'));
  await pair.until(() => existsSync(pair.path('up')));
  let text = '';
  const ctl = (...args) =>
    once(
      pair.spawn([pair.supervisorctl, '-c', 'main.conf', ...args], (more) => (text += more)),
      'close',
    );
  const stop = ctl('stop', 'web');
  await pair.until(async () => (await pair.states())[0] === 'web STOPPING');
  await ctl('shutdown');
  pair.write('go', '');
  expect([(await stop)[0], text]).toEqual([0, 'Shut down\nweb: stopped\n']);
});

test('a second supervisord is refused, and leaves the first its socket', async (pair) => {
  await pair.start(idle('web'));
  let text = '';
  const second = pair.spawn([...UNSHARE, pair.supervisord, '-c', 'main.conf'], (more) => (text += more));
  expect((await once(second, 'close'))[0]).toBe(2);
  expect(text).toMatch(/sock: another program is already listening/);
  expect(await pair.states()).toEqual(['web RUNNING']);
});

test('each server has its own password, which is never shown', async (pair) => {
  const { port, close } = await holdPort();
  await close();
  await pair.start(`[inet_http_server]\nport=127.0.0.1:${port}\nusername=ann\npassword=s3:crét`, idle('web'));
  const statusWith = async (auth, path = '/RPC2') => (await pair.request(GET_STATE, { port, auth, path })).status;
  for (const auth of [undefined, 'ann:', 'ann:s3', 'bob:s3:crét', ':']) expect(await statusWith(auth)).toBe(401);
  expect(await statusWith(undefined, '/mainlogtail')).toBe(401);
  expect(await statusWith('ann:s3:crét')).toBe(200);
  expect((await pair.ctl(`-s http://127.0.0.1:${port} -u ann -p s3:crét status`)).code).toBe(0);
  expect(pair.output + pair.read('main.log')).not.toMatch(/s3:cr|no password/);
});

test('a TCP port with no password gets a warning, and one that is taken is a refusal', async (pair) => {
  const { port, close } = await holdPort();
  pair.configure(`[inet_http_server]\nport=127.0.0.1:${port}`, idle('web'));
  pair.launch();
  expect(await pair.ended).toBe(2);
  expect(pair.output).toContain('address already in use');
  expect(existsSync(pair.path('sock'))).toBe(false);
  await close();
  pair.launch();
  await pair.until(() => pair.output.includes('has no password'));
});

test('under --config only the Unix socket is served, and one that cannot be made is refused', async (pair) => {
  const { port, close } = await holdPort();
  await close();
  pair.configure(
    '[unix_http_server]\nfile=%(here)s/run/sock',
    `[inet_http_server]\nport=127.0.0.1:${port}`,
    program('once', 'echo worked'),
  );
  pair.launch([RUNAGAIN, '--config', 'main.conf']);
  expect(await pair.ended).toBe(125);
  expect(pair.output).toMatch(/cannot listen on .*run\/sock: no such file/);
  pair.configure(`[inet_http_server]\nport=127.0.0.1:${port}`, idle('web'));
  pair.launch([RUNAGAIN, '--config', 'main.conf']);
  await pair.reach('web RUNNING');
  expect((await pair.request(GET_STATE, { port })).status).toBe(0);
  expect((await pair.ctl('restart web')).stdout).toBe('web: stopped\nweb: started\n');
});

test('requests past a limit are refused, and a method that is not kept says so', async (pair) => {
  await pair.start(idle('web', 'stdout_logfile=%(here)s/web.log'));
  pair.write('web.log', 'x'.repeat(5 * 1024 * 1024));
  const chunked = { headers: { 'Transfer-Encoding': 'chunked' } };
  expect(await pair.request(GET_STATE.padEnd(129 * 1024))).toMatchObject({ status: 413 });
  expect(await pair.request(GET_STATE, chunked)).toMatchObject({ status: 411 });
  expect(await pair.request(GET_STATE, { headers: { long: 'x'.repeat(9000) } })).toMatchObject({ status: 431 });
  expect(await pair.request(`<!DOCTYPE a>${GET_STATE}`)).toEqual({
    status: 400,
    text: 'a DTD or an entity is not accepted\n',
  });
  expect(await pair.request(undefined, { method: 'GET', path: '/' })).toMatchObject({
    status: 404,
    text: expect.stringMatching(/web page/),
  });
  const answerTo = async (method, ...values) => (await pair.request(callOf(method, params(...values)))).text;
  expect(await answerTo('system.multicall', `<array><data>${'<value/>'.repeat(1025)}</data></array>`)).toContain(
    '1025 calls are too many',
  );
  expect(await answerTo('supervisor.readProcessStdoutLog', 'web', 0, 0)).toContain('4 MiB');
  expect(await answerTo('supervisor.sendProcessStdin', 'web', 'x')).toContain(
    'runagain does not keep supervisor.sendProcessStdin',
  );
  expect(await pair.states()).toEqual(['web RUNNING']);
});

test('clients that stall delay neither other clients nor the end, and the oldest are dropped', async (pair) => {
  await pair.start(idle('web', 'stdout_logfile=%(here)s/web.log'));
  pair.write('web.log', 'x'.repeat(3 * 1024 * 1024));
  const stall = async (text) => {
    const socket = connect(pair.path('sock')).on('error', () => {});
    await once(socket, 'connect');
    socket.write(text);
    return socket;
  };
  const read = callOf('supervisor.readProcessStdoutLog', params('web', 0, 0));
  const first = (await stall('POST /RPC2 HTTP/1.1\r\n')).resume();
  const stalled = [
    await stall(`POST /RPC2 HTTP/1.1\r\nContent-Length: ${read.length}\r\n\r\n${read}`),
    await stall('GET /logtail/web/stdout HTTP/1.1\r\n\r\n'),
  ];
  for (let count = 0; count < 140; count++) {
    stalled.push(await stall('POST /RPC2 HTTP/1.1\r\nContent-Length: 9\r\n\r\n'));
    if (count % 50 === 0) await pair.states();
  }
  expect((await pair.ctl('restart web')).code).toBe(0);
  await pair.until(() => first.destroyed);
  expect((await pair.ctl('shutdown')).stdout).toBe('Shut down\n');
  expect(await pair.ended).toBe(0);
  for (const socket of stalled) socket.destroy();
});

test('tail -f follows a log through its rotation, and colour codes do not break tail', async (pair) => {
  pair.write(
    'talk',
    'printf "\\033[1m\\n"; for n in 1 2 3; do until [ -e go$n ]; do sleep 0.01; done; echo "line $n, which is long"; done; sleep 1000',
  );
  await pair.start(
    program('talk', 'sh talk', 'startsecs=0', 'stdout_logfile=%(here)s/talk.log', 'stdout_logfile_maxbytes=30'),
  );
  await pair.until(() => pair.read('talk.log'));
  expect((await pair.ctl('tail talk')).stdout).toBe('\ufffd[1m\n\n');
  let text = '';
  const follower = pair.spawn([pair.supervisorctl, '-c', 'main.conf', 'tail', '-f', 'talk'], (more) => (text += more));
  await pair.until(() => text.includes('[1m'));
  for (const number of [1, 2, 3]) {
    pair.write(`go${number}`, '');
    await pair.until(() => text.includes(`line ${number}`));
  }
  expect(existsSync(pair.path('talk.log.1'))).toBe(true);
  pair.signal('SIGTERM');
  expect((await once(follower, 'close'))[0]).toBe(0);
  expect(text.match(/line \d/g)).toEqual(['line 1', 'line 2', 'line 3']);
});

test('a hung log volume fails those who read from it, and holds up nothing else', async (pair, context) => {
  // Nothing serves this file system, so whatever touches it waits.
  const hang = (path) => `exec 9<>/dev/fuse; mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 hung ${path}`;
  needs(context, 'FUSE', `unshare -m sh -c '${hang('/mnt')}'`);
  mkdirSync(pair.path('logs'));
  pair.write('hang', `${hang('logs')}; echo hung; exec sleep 1000`);
  await pair.start(
    idle('web', 'stdout_logfile=%(here)s/logs/web.log'),
    program('hang', 'sh hang', 'startsecs=0', 'autostart=false', 'stdout_logfile=%(here)s/hang.log'),
  );
  await pair.ctl('start hang');
  await pair.until(() => pair.read('hang.log'));
  const reads = Promise.all([pair.ctl('tail web'), pair.request(undefined, { method: 'GET', path: '/logtail/web' })]);
  expect((await pair.ctl('restart web')).code).toBe(0);
  expect((await pair.ctl('tail hang')).stdout).toBe('hung\n\n');
  expect(await reads).toMatchObject([
    { code: 1, stdout: 'web: ERROR (unknown error reading log)\n' },
    { status: 500, text: "the log's volume does not answer\n" },
  ]);
});

test("tail and clear do not follow a link that a program's user has put in the log's place", async (pair, context) => {
  needsRoot(context);
  mkdirSync(pair.path('logs'));
  chownSync(pair.path('logs'), NOBODY, NOBODY);
  pair.write('private', 'secret');
  await pair.start(idle('web', 'stdout_logfile=%(here)s/logs/web.log'));
  await pair.until(() => existsSync(pair.path('logs/web.log')));
  rmSync(pair.path('logs/web.log'));
  symlinkSync(pair.path('private'), pair.path('logs/web.log'));
  lchownSync(pair.path('logs/web.log'), NOBODY, NOBODY);
  expect((await pair.ctl('tail web')).stdout).toBe('web: ERROR (no log file)\n');
  expect((await pair.request(undefined, { method: 'GET', path: '/logtail/web' })).status).toBe(404);
  await pair.ctl('clear web');
  expect(pair.read('private')).toBe('secret');
});

test('a one-shot that ends well within startsecs has started, and stop holds back a run that is yet to come', async (pair) => {
  await pair.start(
    program('once', 'true', 'autostart=false', 'startsecs=900'),
    program('later', 'false', 'autostart=false', 'startsecs=0', 'backoff=1h', 'backoff_max=1h'),
  );
  expect(await pair.ctl('start once later')).toMatchObject({ code: 0, stdout: 'once: started\nlater: started\n' });
  await pair.reach('once EXITED', 'later EXITED');
  const { stdout: log } = await pair.ctl('maintail');
  expect(log).toContain('once entered RUNNING state, process has exited cleanly within 900 seconds');
  expect(log).toContain('later entered RUNNING state, process has stayed up for > than 0 seconds');
  expect((await pair.ctl('start later')).stdout).toBe('later: started\n');
  await pair.reach('later EXITED');
  expect((await pair.ctl('stop later later')).stdout).toBe('later: stopped\nlater: ERROR (not running)\n');
});

test("the states follow runagain's own commands, and SIGHUP reads the file and restarts everything", async (pair) => {
  await pair.start(idle('web', copies(1), 'overlap=true'));
  const runagain = async (...words) => {
    const nsenter = [
      'nsenter',
      '-t',
      String(pair.pid),
      ...(process.getuid() === 0 ? [] : ['-U', '--preserve-credentials']),
      '-p',
      '-m',
    ];
    expect(
      (
        await once(
          pair.spawn([...nsenter, RUNAGAIN, ...words], (text) => pair.note(text)),
          'close',
        )
      )[0],
      String(pair.transcript),
    ).toBe(0);
  };
  const pid = async () => (await pair.ctl('pid web:web_00')).stdout;
  const before = await pid();
  await runagain('restart');
  expect(await pair.states()).toEqual(['web_00 RUNNING']);
  expect(await pid()).not.toBe(before);
  await runagain('scale', '3');
  await runagain('stop', 'web:1');
  await runagain('scale', '2');
  expect(await pair.states()).toEqual(['web_00 RUNNING', 'web_01 STOPPED']);
  pair.configure(idle('web', copies(1), 'overlap=true'), idle('extra', 'autostart=false'));
  await runagain('reload');
  expect(await pair.ctl('remove extra')).toMatchObject({ code: 0 });
  expect(await pair.ctl('add extra')).toMatchObject({ code: 0 });
  pair.configure(idle('web', copies(2)), idle('new'));
  pair.signal('SIGHUP');
  await pair.reach('web_00 RUNNING', 'web_01 RUNNING', 'new RUNNING');
  pair.configure(idle('web', 'startsecs=soon'));
  expect(await pair.ctl('reload')).toMatchObject({ code: 1, stdout: expect.stringMatching(/CANT_REREAD.*startsecs/) });
  expect(await pair.states()).toEqual(['new RUNNING', 'web_00 RUNNING', 'web_01 RUNNING']);
});

test('a client may start many processes one by one without waiting for any', async (pair) => {
  await pair.start(program('slow', 'sleep 1000', copies(40), 'autostart=false', 'startsecs=900'));
  for (let number = 0; number < 40; number++) {
    const values = params(`slow:slow_${String(number).padStart(2, '0')}`, '<boolean>0</boolean>');
    expect((await pair.request(callOf('supervisor.startProcess', values))).text).toContain('<boolean>1</boolean>');
  }
  expect((await pair.ctl('stop all')).stdout.match(/stopped/g)).toHaveLength(40);
});

test('with ready_cmd, a process is STARTING until that passes, and has not started if it never does', async (pair) => {
  pair.configure(
    idle('web', 'ready_cmd=test -e go'),
    idle('never', 'ready_cmd=false', 'ready_timeout=100ms', 'autostart=false'),
  );
  pair.launch();
  await pair.reach('web STARTING');
  expect(await pair.ctl('start never')).toMatchObject({ code: 7, stdout: 'never: ERROR (spawn error)\n' });
  expect(await pair.states()).toContain('web STARTING');
  pair.write('go', '');
  await pair.reach('web RUNNING');
});
