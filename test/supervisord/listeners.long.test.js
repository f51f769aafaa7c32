// Event listeners, beside the real supervisord.
import { expect } from 'vitest';
import { HEAD, underBoth } from '../support/daemon.js';
import { test } from '../support/product.js';

/** `record FILE [HOW]` notes each event as one line, with supervisord's own library. HOW is its answer to the first. */
const record = `#!/usr/bin/python3
import os, re, sys
from supervisor.childutils import listener
path, how = (sys.argv + ["ok"])[1:3]
while True:
    header, payload = listener.wait()
    is_first = not os.path.exists(path)
    with open(path, "a") as file:
        print(header["ver"], header["server"], header["pool"], header["poolserial"], header["eventname"],
              repr(re.sub(r"pid:[1-9]\\d*", "pid:N", payload)), file=file)
    if is_first and how == "die": sys.exit(1)
    if is_first and how == "babble": print("hello", flush=True)
    (listener.fail if is_first and how == "fail" else listener.ok)()
`;

const pool = (name, events, more = '', how = '') =>
  `[eventlistener:${name}]\ncommand=./record ${name} ${how}\nevents=${events}\nstartsecs=0\n${more}\n`;
const filesOf = (...sections) => ({ 'supervisord.conf': HEAD + sections.join(''), record });
const ENV = { LANG: 'C.UTF-8' };

const remote = (...texts) => `/usr/bin/python3 -c "
from supervisor.childutils import getRPCInterface
api = getRPCInterface({'SUPERVISOR_SERVER_URL': 'unix://$PWD/sock'}).supervisor
for text in [${texts.join(', ')}]: api.sendRemoteCommEvent('note', text)"`;

test('each change of state is an event, with the same payload', async (context) => {
  const files = filesOf(
    'identifier=box\n',
    pool('states', 'PROCESS_STATE', 'buffer_size=100'),
    pool('others', 'PROCESS_GROUP,SUPERVISOR_STATE_CHANGE', 'buffer_size=100'),
    '[program:bad]\ncommand=false\nstartsecs=30\nstartretries=1\n',
    '[program:missing]\ncommand=/missing\nstartretries=0\n',
    '[program:once]\ncommand=sleep 1.5\n',
    `[program:crash]\ncommand=sh -c 'sleep 1.5; exit 3'\nautorestart=false\n`,
    '[program:steady]\ncommand=sleep 1000\n[group:web]\nprograms=steady\n',
    `[program:last]\ncommand=sh -c 'trap "until grep -q STOPPING others; do sleep 0.05; done; exit" TERM; while sleep 0.05; do :; done'\n`,
  );
  const script = `supervisord -n >/dev/null &
    for event in FATAL.*:bad EXITED.*:once EXITED.*:crash RUNNING.*:steady; do logged $event states; done
    supervisorctl stop web:steady; supervisorctl remove web; logged STOPPED.*:steady.*STOPPING states; logged REMOVED others
    shut_down; for name in bad missing once crash steady; do grep processname:$name states | cut -d ' ' -f 1-3,5-; done; cat others`;
  const lines = await underBoth(context, files, script, ENV);
  expect(lines).toContain(
    "3.0 box states PROCESS_STATE_BACKOFF 'processname:bad groupname:bad from_state:STARTING tries:2'",
  );
  expect(lines.at(-1)).toMatch(/SUPERVISOR_STATE_CHANGE_STOPPING ''$/);
});

test('output is an event where the program enables that, and ticks fall on multiples', async (context) => {
  const talker = (name, key) =>
    `[program:${name}]\ncommand=sh -c 'echo "é 😀 <${name}>"; echo oops >&2; exec sleep 1000'\n${key}=true\n`;
  const files = filesOf(
    pool('logs', 'PROCESS_LOG'),
    pool('ticks', 'TICK_5'),
    talker('a', 'stdout_events_enabled'),
    talker('b', 'stderr_events_enabled'),
  );
  const script = `supervisord -n >/dev/null & logged STDOUT logs; logged STDERR logs; logged TICK ticks; shut_down
    cut -d ' ' -f 5- logs | sort; head -n 1 ticks | sed -E 's/when:[0-9]{9}[05]/when:T/'`;
  expect(await underBoth(context, files, script, ENV)).toEqual([
    "PROCESS_LOG_STDERR 'processname:b groupname:b pid:N channel:stderr\\noops\\n'",
    "PROCESS_LOG_STDOUT 'processname:a groupname:a pid:N channel:stdout\\né 😀 <a>\\n'",
    "3.0 supervisor ticks 0 TICK_5 'when:T'",
  ]);
});

test('an event comes again after FAIL or a death, a full buffer drops the oldest, and a large one arrives whole', async (context) => {
  const kind = 'REMOTE_COMMUNICATION';
  // supervisord gives a rejected event back to every pool of the same priority.
  const files = filesOf(
    pool('fails', kind, 'priority=1', 'fail'),
    pool('dies', kind, 'priority=2', 'die'),
    pool('babbles', kind, 'priority=3', 'babble'),
    pool('late', kind, 'autostart=false\nbuffer_size=2'),
    pool('shared', kind, 'numprocs=3\nprocess_name=shared%(process_num)d'),
  );
  const script = `supervisord -n >/dev/null & logged 'success: shared2'; ${remote("'one'", "'two'", "'x' * 100000 + 'end'")}
    supervisorctl start late; for name in fails dies late shared; do logged end $name; done
    logged one shared; logged two shared; logged 'babbles: has entered the UNKNOWN state'; shut_down
    for name in fails dies babbles late; do echo $name $(awk '{ print $4 "/" length($6) }' $name); done
    echo shared $(cut -d ' ' -f 4 shared | sort); grep -o 'ERRO pool late.*' supervisord.log`;
  expect(await underBoth(context, files, script, ENV)).toEqual([
    'late: started',
    'fails 0/16 0/16 1/16 2/100016',
    'dies 0/16 0/16 1/16 2/100016',
    'babbles 0/16',
    'late 1/16 2/100016',
    'shared 0 1 2',
    'ERRO pool late event buffer overflowed, discarding event 0',
  ]);
});

test('a pool that `update` adds gets events from then on, and starts afresh at SIGHUP', async (context) => {
  const files = {
    ...filesOf('[program:a]\ncommand=sleep 1000\n'),
    more: pool('new', 'PROCESS_GROUP,REMOTE_COMMUNICATION'),
  };
  const script = `supervisord -n >/dev/null & logged spawned; ${remote("'early'")}
    cat more >>supervisord.conf; supervisorctl update; ${remote("'late'")}
    logged late new; kill -HUP $!; logged groupname:a new; shut_down; cut -d ' ' -f 4- new`;
  expect(await underBoth(context, files, script, ENV)).toEqual([
    'new: added process group',
    "0 PROCESS_GROUP_ADDED 'groupname:new\\n'",
    "1 REMOTE_COMMUNICATION 'type:note\\nlate'",
    "0 PROCESS_GROUP_ADDED 'groupname:new\\n'",
    "1 PROCESS_GROUP_ADDED 'groupname:a\\n'",
  ]);
});

test('a one-line shell listener ends the container through its parent', async (context) => {
  const listener = `[eventlistener:quit]
command=sh -c 'printf "READY\\n" && while read line; do kill -QUIT $PPID; done </dev/stdin'
events=PROCESS_STATE_STOPPED,PROCESS_STATE_EXITED,PROCESS_STATE_FATAL\n`;
  const files = filesOf(
    listener,
    '[program:a]\ncommand=sleep 1000\n[program:b]\ncommand=false\nstartsecs=30\nstartretries=0\n',
  );
  expect(await underBoth(context, files, 'supervisord -ns; echo $?; pgrep -cx sleep')).toEqual(['0', '0']);
});
