// Runs each script under the real supervisord and under ours, and compares lines, exit codes, events and files.
// SEED and SEEDS choose the random sequences. docs/reference/supervisord.md lists the differences that remain.
import { once } from 'node:events';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { needs } from '../support/needs.js';
import { UNSHARE } from '../support/product.js';
import { seededRandom } from '../support/random.js';
import { copies, holdPort, idle, Pair, program } from '../support/supervisord-pair.js';

const OURS = [{ server: 'ours', client: 'ours' }];
const EACH_CLIENT = [...OURS, { server: 'ours', client: 'real' }, { server: 'real', client: 'ours' }];

// Writes down each event's name and payload.
const LISTENER = `#!/bin/sh
while echo READY && read -r header; do
  name=\${header#*eventname:}
  echo "\${name%% *} $(dd bs=1 count="\${header##*len:}" 2>/dev/null | tr '\\n' ' ')" >>events
  printf 'RESULT 2\\nOK'
done`;
const FILES = {
  listener: LISTENER,
  'obey-slowly': '#!/bin/sh\ntrap "touch asked" TERM; touch deaf; until [ -e go ]; do sleep 0.02; done',
};
const listener = (events) =>
  `[eventlistener:ear]\ncommand=%(here)s/listener\nevents=${events}\nbuffer_size=100\nstartsecs=0\n`;

function compare(name, pairs, script) {
  test.concurrent(name, async (context) => {
    needs(context, 'PID namespaces (unshare)', `${UNSHARE.join(' ')} true`);
    needs(context, 'supervisord');
    const transcriptOf = async (who) => {
      const pair = new Pair(context, { ...who, files: FILES });
      await script(pair);
      return pair.transcript.join('\n');
    };
    const [real, ...others] = await Promise.all([{ server: 'real', client: 'real' }, ...pairs].map(transcriptOf));
    expect(real).not.toBe('');
    for (const [index, other] of others.entries()) expect(other, JSON.stringify(pairs[index])).toBe(real);
  });
}

/** Each process's events are in order. Those of different processes may come in any. */
async function noteEvents(pair, last) {
  await pair.until(() => pair.read('events').includes(last));
  const lines = pair
    .read('events')
    .replace(/pid:[1-9]\d*/g, 'pid:N')
    .trim()
    .split('\n');
  const subject = (line) => /processname:(\S+)/.exec(line)?.[1] ?? '';
  pair.note(lines.toSorted((one, other) => subject(one).localeCompare(subject(other))).join('\n'));
}

compare('status, start, stop, restart, signal and pid', EACH_CLIENT, async (pair) => {
  await pair.start(
    idle('web'),
    idle('a-name-that-is-longer-than-the-column', 'autostart=false'),
    idle('worker', copies(2)),
    program('once', 'sh -c "exit 3"', 'startsecs=0', 'autorestart=false'),
    program('missing', '/no/such/file', 'startretries=0'),
    program('text', '/etc/passwd', 'autostart=false'),
    idle('none', copies(0)),
  );
  await pair.reach('once EXITED', 'missing FATAL');
  await pair.script(`
    status; status web worker:*; status worker nobody:*; status nobody once
    stop web web nobody worker; pid web; signal HUP web; start web web missing text nobody:*
    restart worker:*; stop worker:worker_01; start worker:; signal CONT all; signal NOPE web
    restart none:*; status none:*; add none; signal 0 web once
    pid; pid all; pid nobody; stop all; status; version`);
});

compare('mistakes, and a server that is not there', [{ server: 'real', client: 'ours' }], async (pair) => {
  await pair.start(idle('web'));
  await pair.script(`
    start; restart; signal HUP; tail; tail -x web; tail web both; avail now; frobnicate web
    --nope status; -c absent.conf status; --server unix://${pair.dir}/sock status; shutdown`);
  await pair.ended;
  await pair.script('status; start web; shutdown; reread');
  pair.write('sock', '');
  await pair.script('status; stop web');
});

compare('logs', EACH_CLIENT, async (pair) => {
  const talk = `sh -c "echo 'a <b> & é'; echo oops >&2; exec sleep 1000"`;
  await pair.start(
    program('named', talk, 'startsecs=0', 'stdout_logfile=%(here)s/out.log', 'stderr_logfile=%(here)s/err.log'),
    program('auto', talk, 'startsecs=0'),
    idle('silent', 'stdout_logfile=NONE', 'stderr_logfile=/dev/null'),
  );
  const logs = () => readdirSync(pair.dir).filter((name) => /^(auto-.*|out|err)\.log$/.test(name) && pair.read(name));
  await pair.until(() => logs().length === 4);
  pair.note(pair.read('out.log') + pair.read('err.log'));
  await pair.script('tail named; tail -3 auto stderr; tail silent; tail silent stderr; tail nobody');
  let followed = '';
  const follower = pair.spawn(
    ['env', 'PYTHONUNBUFFERED=1', pair.supervisorctl, '-c', 'main.conf', 'tail', '-f', 'named'],
    (text) => {
      followed += text;
    },
  );
  await pair.until(() => followed.includes('é'));
  await pair.ctl('restart named');
  await pair.until(() => /é[^]*é\n/.test(followed) && pair.read('err.log') === 'oops\noops\n');
  follower.kill();
  pair.note(followed);
  await pair.script('clear named nobody; tail named');
  pair.note(JSON.stringify([pair.read('out.log'), pair.read('err.log')]));
});

compare('Ctrl-C ends tail -f, and the shell goes on', EACH_CLIENT, async (pair) => {
  await pair.start(program('a', 'sh -c "echo hello; exec sleep 1000"', 'startsecs=0'));
  pair.write('actions', 'tail -f a\nstatus a\n');
  for (const how of ['tail -f a', '<actions']) {
    let said = '';
    const script = `PYTHONUNBUFFERED=1 exec ${pair.supervisorctl} -c main.conf ${how}`;
    const client = pair.spawn(['sh', '-c', script], (text) => {
      said += text;
    });
    await pair.until(() => said.includes('hello\n'));
    client.kill('SIGINT');
    const [code] = await once(client, 'close');
    pair.note(`${said}exit ${code}`);
  }
});

compare('reread, update, add, remove, avail, reload and shutdown', EACH_CLIENT, async (pair) => {
  const grouped = `[group:both]\nprograms=left,right\npriority=5\n${idle('left', 'priority=7')}${idle('right')}`;
  await pair.start(idle('same'), idle('changed'), idle('gone'), grouped);
  const pid = (await pair.ctl('pid same')).stdout;
  pair.configure('\n\n', idle('same'), idle('changed', copies(2)), idle('new', 'autostart=false'), grouped);
  await pair.script('reread; avail; remove same nobody; add same nobody; update new nobody; update');
  await pair.settle();
  expect((await pair.ctl('pid same')).stdout).toBe(pid);
  await pair.script('status; stop both:* same; remove both; start new; reload');
  await pair.settle();
  await pair.ctl('status');
  pair.configure(idle('same', 'startsecs=soon'));
  await pair.script('reread; shutdown');
  pair.note(`exit ${await pair.ended}, ${['sock', 'main.pid'].map((name) => existsSync(pair.path(name)))}`);
});

compare("the fields and faults that Python's xmlrpc.client gets", OURS, async (pair) => {
  await pair.start(
    program(
      'talk',
      'sh -c "echo 0123456789; exec sleep 1000"',
      'startsecs=0',
      'stdout_logfile=%(here)s/talk.log',
      'redirect_stderr=true',
    ),
    idle(
      'pool',
      'numprocs=2',
      'numprocs_start=1',
      'process_name=%(process_num)s',
      'directory=/tmp',
      'stopsignal=INT',
      'stopasgroup=true',
    ),
    program(
      'slow',
      '%(here)s/obey-slowly',
      'startsecs=0',
      'exitcodes=0,2',
      'stdout_logfile=NONE',
      'stderr_logfile_maxbytes=1MB',
    ),
    program('long', 'sleep 1000', 'startsecs=900', 'autostart=false', 'priority=3'),
    program('crash', 'false', 'autostart=false', 'startretries=0'),
  );
  await pair.until(() => pair.read('talk.log') && existsSync(pair.path('deaf')));
  pair.note(`mode ${(statSync(pair.path('sock')).mode & 0o777).toString(8)}, pid file ${pair.read('main.pid')}`);
  await pair.python(`
for method in 'getAPIVersion getSupervisorVersion getIdentification getState getPID getAllProcessInfo getAllConfigInfo reloadConfig nope _update a.b.c'.split(): show(method)
for name in ['pool', 'pool:*', 'pool:3', '<&>']: show('getProcessInfo', name)
show('getPID', 1); show('startProcess'); show('startProcess', 'talk'); show('startProcessGroup', 'pool'); show('stopProcessGroup', 'x')
show('stopProcess', 'pool:1'); show('getProcessInfo', 'pool:1'); show('getProcessInfo', 'pool:2'); show('stopProcess', 'pool:1')
show('signalProcess', 'pool:1', 'CONT'); show('signalProcess', 'pool:*', '18'); show('signalProcessGroup', 'pool', 'x'); show('startProcess', 'pool:*')
show('startProcess', 'long', False); show('startProcess', 'long'); show('removeProcessGroup', 'long'); show('stopProcess', 'long')
show('stopProcess', 'slow', False); show('getProcessInfo', 'slow'); show('stopProcess', 'slow'); show('startProcess', 'slow'); show('signalProcess', 'slow', 'CONT')
show('startProcess', 'crash')
for offset, length in [(0, 0), (2, 3), (-4, 0), (-99, 0), (-1, 1), (0, -1), (99, 5), (0, 99), (8, 5), (11, 5)]:
    show('readProcessStdoutLog', 'talk', offset, length); show('tailProcessStdoutLog', 'talk', max(offset, 0), max(length, 0))
show('readProcessStderrLog', 'talk', 0, 0); show('tailProcessStdoutLog', 'slow', 0, 9); show('clearAllProcessLogs'); show('readProcessLog', 'talk', 0, 0)
show('system.multicall', [{'methodName': 'supervisor.stopProcess', 'params': ['talk']}, {'methodName': 'supervisor.getState'}, {}, {'methodName': 'system.multicall'}, {'methodName': 'x.y'}])
print([name for name in server.system.listMethods() if not name.endswith(('Stdin', 'Help', 'Signature'))])
print('spawned' in server.supervisor.readLog(0, 0), server.supervisor.clearLog(), 'spawned' in server.supervisor.readLog(0, 0))
show('shutdown'); show('getState')`);
  pair.write('go', '');
  pair.note(`exit ${await pair.ended}`);
});

compare('the events of starts, failures, exits, stops and groups', OURS, async (pair) => {
  const manual = (name, command, ...keys) => program(name, command, 'autostart=false', ...keys);
  await pair.start(
    listener('PROCESS_STATE,PROCESS_GROUP,SUPERVISOR_STATE_CHANGE,REMOTE_COMMUNICATION'),
    manual('crash', 'false', 'startretries=1'),
    manual('retried', 'false', 'startretries=1', 'autorestart=false'),
    manual('stopped-in-backoff', 'false', 'startretries=9'),
    manual('proves', 'sleep 1000'),
    manual('killed', 'sleep 1000', 'startsecs=0'),
    manual('done', 'sh -c "until [ -e go ]; do sleep 0.02; done"', 'startsecs=0'),
  );
  await pair.python(`show('startProcess', 'stopped-in-backoff'); show('stopProcess', 'stopped-in-backoff')`);
  await pair.script('start crash retried proves killed done; stop proves; signal KILL killed');
  pair.write('go', '');
  await pair.until(() => pair.read('events').match(/RUNNING processname:killed/g)?.length === 2);
  await pair.reach('crash FATAL', 'retried FATAL', 'done EXITED');
  await pair.script('status; start crash');
  await pair.reach('crash FATAL');
  await pair.script('remove done; add done');
  await pair.python(`show('sendRemoteCommEvent', 'last', 'a <b>')`);
  await noteEvents(pair, 'type:last');
});

compare('passwords, and the TCP port', EACH_CLIENT, async (pair) => {
  pair.auth = 'admin:thepassword';
  const { port, close } = await holdPort();
  await close();
  const inet = `[inet_http_server]\nport=127.0.0.1:${port}\nusername=ann\npassword=plain`;
  await pair.start('username=admin\npassword={SHA}82ab876d1387bfafe46cc1c8a2ef074eae50cb1d', inet, idle('web'));
  await pair.ctl(`-s http://127.0.0.1:${port} -u ann -p plain restart web`);
  await pair.script('status; -u admin -p wrong stop web; -u admin -p thepassword status');
});

function randomSteps(seed, count) {
  const random = seededRandom(seed);
  const pick = (...choices) => choices[Math.floor(random() * choices.length)];
  const name = () => pick('all', 'a', 'a', 'b:*', 'b:b_00', 'b:b_01', 'b', 'c', 'g:*', 'g:d', 'g:e', 'm', 'x', 'x:*');
  const names = () => pick(name(), name(), `${name()} ${name()}`);
  const group = () => pick('a', 'b', 'c', 'g', 'm', 'x');
  const file = () => [
    idle('a', pick('', '', 'priority=1')),
    idle('b', copies(pick(2, 2, 3))),
    pick('', idle('c', 'autostart=false'), idle('c')),
    `[group:g]\nprograms=d,e\n${idle('d')}${idle('e', pick('', 'autostart=false'))}`,
    pick('', program('m', '/no/such/file', 'startretries=0')),
  ];
  const step = () =>
    pick(
      ...['start', 'start', 'stop', 'stop', 'restart', 'status', 'pid', 'signal CONT'].map(
        (verb) => `${verb} ${names()}`,
      ),
      `add ${group()}`,
      `remove ${group()}`,
      `update ${group()}`,
      'update',
      'reread',
      'avail',
      'reload',
      file(),
      file(),
    );
  return [file(), ...Array.from({ length: count }, step), 'status'];
}

const FIRST_SEED = Number(process.env.SEED ?? 1);
for (let seed = FIRST_SEED; seed < FIRST_SEED + Number(process.env.SEEDS ?? 3); seed++) {
  compare(`a random sequence of commands and edits, with seed ${seed}`, OURS, async (pair) => {
    const [file, ...steps] = randomSteps(seed, 25);
    await pair.start(...file);
    for (const step of steps) {
      if (Array.isArray(step)) pair.configure(...step);
      else await pair.ctl(step);
      await pair.settle();
      pair.note(String(await pair.states()));
    }
  });
}
