// The `supervisord` command, beside the real one.
import { expect } from 'vitest';
import { HEAD, underBoth } from '../support/daemon.js';
import { needsRoot } from '../support/needs.js';
import { test } from '../support/product.js';

const SLEEPER = '[program:a]\ncommand=sleep 1000\nstartsecs=0\n';

test('mistakes on the command line and in the file exit 2, with "Error:" on stderr', async (context) => {
  const calls = [
    '-v',
    '-x',
    '--log x',
    '-c',
    '--nodaemon=1',
    '-n -n',
    'stray',
    '-c missing',
    '-c empty.conf',
    '-c bad.conf',
    '-u nobody-at-all',
    '-l missing/log',
    '-j missing/pid',
    '-d missing',
    '-e loud',
    '-m 9',
  ];
  const script = calls.map((call, index) => `(supervisord ${call} 2>${index}.err; echo $?) >${index}.out &`).join('\n');
  const files = { 'supervisord.conf': HEAD, 'empty.conf': SLEEPER, 'bad.conf': `${HEAD}[program:a]\n` };
  const shown = `for i in $(seq 0 ${calls.length - 1}); do echo $(cat $i.out) $(grep -Eo '^(Error:|For help, use)' $i.err); done`;
  expect(await underBoth(context, files, `${script}\nwait; ${shown}`)).toEqual([
    '4.2.5 0',
    ...calls.slice(1).map(() => '2 Error: For help, use'),
  ]);
});

test('it finds its file, goes into the background, and is known to pgrep, pidof and ps', async (context) => {
  const program = `[program:a]\ncommand=sh -c 'echo $(pwd) $(umask) >%(here)s/seen; exec sleep 1000'\nstartsecs=0\n`;
  const script = `mkdir work; echo "said: $(supervisord --loglevel=info 2>/dev/null; echo $?)"
    await test -s supervisord.pid; pid=$(cat supervisord.pid)
    for found in $(pgrep -x supervisord) $(pgrep -f '/supervisor[d] --loglevel=info$') $(pidof -x supervisord) \\
      $(supervisorctl pid) $(ps -o sid= -p $pid); do echo $((found == pid)); done
    readlink /proc/$pid/fd/1; logged . seen; cat seen
    supervisord 2>second; echo second: $? $(grep -c '^Error: ' second)
    echo $(($(cat supervisord.pid) == pid)) $(($(supervisorctl pid) == pid))
    shut_down; ls supervisord.pid sock 2>/dev/null; pgrep -cx sleep`;
  const files = { 'supervisord.conf': `${HEAD}directory=%(here)s/work\numask=077\n${program}` };
  const lines = await underBoth(context, files, script);
  expect(lines).toEqual(['said: 0', '1', '1', '1', '1', '1', '/dev/null', 'DIR/work 0077', 'second: 2 1', '1 1', '0']);
});

test('flags take the place of keys, and `directory` and `umask` do not count in the foreground', async (context) => {
  needsRoot(context);
  const program = `[program:a]\ncommand=sh -c 'echo $(pwd) $(umask) $(id -un) >seen; exec sleep 1000'\nstartsecs=0\n`;
  const script = `umask 022; chmod 600 a.conf; supervisord -nsc a.conf -d / -m 077 --user nobody -j the.pid --logfile the.log >out &
    logged . seen; cat seen; stat -c %U the.pid the.log sock; ps -o user=,group= -p $!
    setpriv --reuid nobody --regid nogroup --clear-groups sh -c 'kill $(cat the.pid)'; wait $!; echo $?
    cat out; ls supervisord.* 2>/dev/null`;
  const lines = await underBoth(context, { 'a.conf': `${HEAD}user=root\n${program}` }, script);
  expect(lines).toEqual(['DIR 0022 nobody', 'nobody', 'nobody', 'nobody', 'nobody   nogroup', '0']);
});

test("its log has the real one's lines for each program, in the container's time zone", async (context) => {
  const programs = `[program:good]\ncommand=sleep 1000
[program:once]\ncommand=sleep 0.3\nstartsecs=0
[program:bad]\ncommand=false\nstartsecs=30\nstartretries=1
[program:missing]\ncommand=/missing\nstartretries=0
[program:deaf]\ncommand=sh -c 'trap "" TERM; exec sleep 1000'\nstopwaitsecs=1\n`;
  const script = `before=$(date '+%F %H'); supervisord -n >out &
    for line in 'gave up: bad' 'success: good' 'success: deaf' 'exited: once'; do logged "$line"; done; shut_down
    for about in 'supervisord started' received good once bad missing deaf; do
      grep "$about" supervisord.log | grep -v 'waiting for' | cut -c 25- | sed -E 's/pid [0-9]+/pid N/; s/\\([0-9]+\\)/(N)/'
    done
    cmp out supervisord.log; grep -m 1 -Ec "^($before|$(date '+%F %H')):..:..,... INFO" out`;
  const lines = await underBoth(context, { 'supervisord.conf': HEAD + programs }, script, { TZ: 'Asia/Tokyo' });
  expect(lines).toContain('INFO gave up: bad entered FATAL state, too many start retries too quickly');
  expect(lines).toContain("WARN killing 'deaf' (N) with SIGKILL");
  expect(lines.at(-1)).toBe('1');
});

test('SIGUSR2 reopens the logs, SIGHUP starts afresh, and no signal reaches a program', async (context) => {
  const worker = `trap 'echo got a signal >>seen' HUP USR2 WINCH; echo start $1 >>seen; while echo line; do sleep 0.05; done`;
  const conf = `${HEAD}[program:a]\ncommand=sh worker first\nstartsecs=0\nstdout_logfile=a.log\n`;
  const script = `supervisord -n >/dev/null & logged line a.log; logged success
    mv a.log a.old; mv supervisord.log old; kill -WINCH $!; kill -USR2 $!
    logged line a.log; await test -e supervisord.log
    sed -i s/first/second/ supervisord.conf; kill -HUP $!; logged second seen
    echo $(($(cat supervisord.pid) == $!)); kill -QUIT $!; wait $!; echo $?; cat seen
    cat old supervisord.log | grep -o 'received.*'`;
  expect(await underBoth(context, { 'supervisord.conf': conf, worker }, script)).toEqual([
    '1',
    '0',
    'start first',
    'start second',
    'received SIGUSR2 indicating log reopen request',
    'received SIGHUP indicating restart request',
    'received SIGQUIT indicating exit request',
  ]);
});

test('programs get an open stdin, minfds and retries, and `kill $PPID` ends all in order, with 0', async (context) => {
  const programs = `minfds=3000
[program:cat]\ncommand=cat
[program:killed]\ncommand=sleep 1000\nstopsignal=KILL
[program:plain]\ncommand=sleep 1000
[program:command]\ncommand=%(here)s/later\nstartsecs=0
[program:directory]\ncommand=sh -c 'echo ran >../directory; exec sleep 1000'\ndirectory=%(here)s/made
[program:quit]\ncommand=sh -c 'ulimit -n >limit; until [ -e go ]; do sleep 0.02; done; kill $PPID; exec sleep 1000'\n`;
  const script = `ulimit -Sn 1024; supervisord -n >/dev/null & logged spawnerr; logged 'spawnerr.*made\\|exited: directory'
    mkdir made; mv next later; logged ran command; logged ran directory; logged 'success: cat'
    touch go; wait $!; echo $?; cat limit; grep -c "spawned: 'cat'" supervisord.log`;
  const files = { 'supervisord.conf': HEAD + programs, next: '#!/bin/sh\necho ran >command; exec sleep 1000' };
  expect(await underBoth(context, files, script)).toEqual(['0', '3000', '1']);
});
