// What images rely on without saying so, under the real supervisord and under ours.
import { expect } from 'vitest';
import { HEAD, underBoth } from '../support/daemon.js';
import { test } from '../support/product.js';

const conf = (text) => ({ 'supervisord.conf': HEAD + text });
const staying = (name, script, keys = '') =>
  `[program:${name}]\ncommand=sh -c '${script}; exec sleep 1000'\nstartsecs=0\n${keys}\n`;

test('output goes to its file alone, whether that is named or AUTO', async (context) => {
  const files = conf(
    staying('named', 'echo private; echo hidden >&2', 'stdout_logfile=named.log') +
      staying('auto', 'echo unnamed') +
      staying('linked', 'echo linked', 'stdout_logfile=link.log\nstdout_logfile_maxbytes=0'),
  );
  const script = `ln -s /dev/stdout link.log; supervisord -ns >>out 2>err &
    logged private named.log; await sh -c 'grep unnamed auto-stdout* && grep hidden named-stderr*'; logged linked out
    shut_down; cat out named.log; grep -c hidden err`;
  expect(await underBoth(context, files, script)).toEqual(['linked', 'private', '0']);
});

test('output with no newline at its end is in the file while the program runs', async (context) => {
  const files = conf(
    staying('a', 'printf "Password: "; until [ -e go ]; do sleep 0.02; done; echo ok', 'stdout_logfile=a.log'),
  );
  const script = 'supervisord; logged Password a.log; supervisorctl tail a; touch go; logged ok a.log; cat a.log';
  expect(await underBoth(context, files, script)).toEqual(['Password: ', 'Password: ok']);
});

test('programs get LC_CTYPE where Python would set it', async (context) => {
  const files = conf(
    '[program:a]\ncommand=sh -c "echo ctype=$LC_CTYPE; kill $(cat supervisord.pid)"\nstartsecs=0\nautorestart=false\nstdout_logfile=a.log',
  );
  const cases = [
    '',
    'LANG=C',
    'LC_CTYPE=POSIX',
    'LANG=xx_XX.UTF-8',
    'LC_ALL=',
    'LANG=C.UTF-8',
    'LC_ALL=C',
    'PYTHONCOERCECLOCALE=0',
  ];
  const script = `${cases.map((variable) => `env ${variable} supervisord -ns`).join('\n')}\ncat a.log`;
  expect(await underBoth(context, files, script)).toEqual([
    ...Array(5).fill('ctype=C.UTF-8'),
    ...Array(3).fill('ctype='),
  ]);
});

// A listener that answers with the event's payload, and handlers for it. The first prints as supervisor-stdout's does.
const RELAY = {
  relay: `#!/usr/bin/python3
import sys
from supervisor.childutils import listener
while True:
    payload = listener.wait()[1]
    with open("events", "a") as file: print(payload.split("\\n")[1], file=file)
    listener.send(payload)`,
  'supervisor_stdout.py': `def event_handler(event, answer):
    for line in answer.decode().splitlines()[1:]: print(event.process.config.name, event.channel, "|", line, flush=True)`,
  'quiet.py': 'def handler(event, answer): pass',
};

for (const { handler, printed } of [
  { handler: 'supervisor_stdout:event_handler', printed: ['a stdout | one', 'a stdout | two', 'a stderr | three'] },
  { handler: 'quiet:handler', printed: [] },
]) {
  test(`with result_handler=${handler}, each answer is accepted and ${printed.length} lines are printed`, async (context) => {
    const talk = 'printf "one\\ntwo\\n"; until grep -qs one events; do sleep 0.02; done; echo three >&2';
    const files = conf(
      staying('a', talk, 'stdout_events_enabled=true\nstderr_events_enabled=true') +
        `[eventlistener:stdout]\ncommand=./relay\nevents=PROCESS_LOG\nstartsecs=0\nresult_handler=${handler}`,
    );
    const script = `PYTHONPATH=. supervisord -ns >out & logged three events; ${printed.length > 0 ? 'logged three out;' : ''}
      shut_down; cat out events; grep -c rejected supervisord.log`;
    expect(await underBoth(context, { ...files, ...RELAY }, script)).toEqual([...printed, 'one', 'three', '0']);
  });
}

test('tail -f waits for a program that has not run yet', async (context) => {
  const script = `supervisord; supervisorctl tail late; echo $?; PYTHONUNBUFFERED=1 supervisorctl tail -f late >seen 2>&1 &
    logged Ctrl-C seen; supervisorctl start late; logged hello seen; cat seen`;
  expect(await underBoth(context, conf(staying('late', 'echo hello', 'autostart=false')), script)).toEqual([
    '0',
    'late: started',
    '==> Press Ctrl-C to exit <==',
    'hello',
  ]);
});

test('with no action, supervisorctl takes actions from stdin, or from a terminal', async (context) => {
  const files = conf(`${staying('a', ':')}[supervisorctl]\nprompt=box`);
  const script = `supervisord; logged success
    steady() { tr -d '\\r' | sed 's/pid .*//'; }
    { echo 'restart all' | supervisorctl; echo $?; } | steady
    { printf 'stop a\\n\\nnonsense\\nshutdown\\nn\\nstatus nobody\\nquit\\nstart a\\n' | supervisorctl; echo $?; } | steady
    { logged 'box> ' screen; echo start a; logged started screen; echo exit; } | TERM=dumb script -qec supervisorctl /dev/null >screen
    steady <screen | tail -n +2`;
  const lines = await underBoth(context, files, script);
  expect(lines.slice(1, 5)).toEqual(['box> a: stopped', 'a: started', 'box> ', '0']);
  expect(lines.slice(-3)).toEqual(['box> start a', 'a: started', 'box> exit']);
});

test('a client that closes its sending side after the request gets the answer', async (context) => {
  const ask = `#!/usr/bin/python3
import re, socket, xmlrpc.client
body = xmlrpc.client.dumps(("a", -100, 0), "supervisor.readProcessStdoutLog").encode()
client = socket.socket(socket.AF_UNIX)
client.connect("sock")
client.sendall(b"POST /RPC2 HTTP/1.0\\r\\nContent-Length: %d\\r\\n\\r\\n%s" % (len(body), body))
client.shutdown(socket.SHUT_WR)
print(re.findall("<string>(.*)", client.makefile().read()))`;
  const files = { ...conf(staying('a', 'echo hello', 'stdout_logfile=a.log')), ask };
  expect(await underBoth(context, files, 'supervisord; logged hello a.log; ./ask')).toEqual(["['hello']"]);
});

test('a stop exits 0, whatever the programs exit with on their stop signal', async (context) => {
  const ending = (code, keys) =>
    `[program:p${code}]\ncommand=sh -c 'trap "exit ${code}" TERM; touch up${code}; while :; do sleep 0.02; done'\n${keys}\n`;
  const files = conf(
    ending(1, 'startsecs=0') + ending(130, 'startsecs=60') + ending(2, 'startsecs=0\nautorestart=false'),
  );
  const script = 'supervisord -ns & await ls up1 up130 up2; kill $!; wait $!; echo $?';
  expect(await underBoth(context, files, script)).toEqual(['0']);
});
