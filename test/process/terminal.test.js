import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { Process, scratch, test, UNSHARE } from '../support/product.js';

const [CTRL_C, CTRL_Z] = ['\x03', '\x1a'];

/** Runs a script as PID 1 on a new terminal, as the leader of its session: what `docker run -it` does. */
function onTerminal(context, script, files = {}) {
  needs(context, 'script');
  needs(context, 'bash');
  const dir = scratch({ ...files, main: `#!/bin/sh\n${script}` });
  const command = `exec ${UNSHARE.join(' ')} ./main`;
  const terminal = new Process(['script', '-qefc', command, '/dev/null'], {
    dir,
    env: { TERM: 'dumb', SHELL: '/bin/sh' },
    stdio: 'pipe',
  });
  return Object.assign(terminal, { type: (keys) => terminal.child.stdin.write(keys) });
}

// Says so only once it is the job in front.
const JOB = { job: '#!/bin/sh\ntrap "echo resumed" CONT; echo "job $((6 * 7))"; while :; do read line; done' };

test('a bare shell has job control, survives Ctrl-C, and is not restarted', async (context) => {
  const terminal = onTerminal(context, 'exec $R -- bash --norc', JOB);
  terminal.type('./job\n');
  await terminal.printed('job 42');
  terminal.type(CTRL_Z);
  await terminal.printed('Stopped');
  terminal.type('fg\n');
  await terminal.printed('resumed');
  terminal.type(CTRL_C);
  await terminal.until(() => /\^C[^]*[#$] $/.test(terminal.stdout));
  terminal.type('echo "code $?"; exit 0\n');
  expect((await terminal.ended).code).toBe(0);
  expect(terminal.stdout).toMatch(/code 130[^]*runagain: Completed: .*was to run once/);
  expect(terminal.stdout).not.toContain('no job control');
});

for (const [what, trap, code] of [
  ['dies of it', '', 130],
  ['exits 0 on it', 'trap "echo caught; exit 0" INT', 0],
]) {
  test(`Ctrl-C arrives once and stops runagain when the command ${what}`, async (context) => {
    const worker = `#!/bin/sh\n${trap}\necho "run $RUNAGAIN_RUN"; [ $RUNAGAIN_RUN = 1 ] && exit; sleep 0.2; echo ready; read line`;
    const terminal = onTerminal(context, 'exec $R -- ./worker', { worker });
    await terminal.printed('ready');
    terminal.type(CTRL_C);
    expect((await terminal.ended).code).toBe(code);
    expect(terminal.stdout).toMatch(/runagain: Stopped: stopped by SIGINT/);
    expect(terminal.stdout.match(/^run \d|caught/gm)).toEqual(['run 1', 'run 2', ...(trap ? ['caught'] : [])]);
  });
}

test('Ctrl-C during a backoff reaches runagain itself', async (context) => {
  const terminal = onTerminal(context, 'exec $R --backoff 1h false');
  await terminal.printed('running again in');
  terminal.type(CTRL_C);
  expect([(await terminal.ended).code, terminal.stdout]).toEqual([1, expect.stringContaining('Stopped')]);
});

test('started from a shell, runagain is suspended by Ctrl-Z and resumed by fg', async (context) => {
  const terminal = onTerminal(context, 'exec $R -- bash --norc', JOB);
  terminal.type('$R ./job\n');
  await terminal.printed('job 42');
  terminal.type(CTRL_Z);
  await terminal.printed('Stopped');
  terminal.type('fg; exit\n');
  await terminal.printed('resumed');
  terminal.type(CTRL_C);
  expect((await terminal.ended).code).toBe(130);
});

test('the command gets the terminal itself, and logs says why nothing is kept', async (context) => {
  const terminal = onTerminal(context, `exec $R --restart never sh -c 'test -t 1 && echo direct; $R logs'`);
  expect((await terminal.ended).stdout).toMatch(/direct[^]*straight to a terminal is not kept/);
});

for (const option of ['--state-dir state', '--silence-timeout 1h']) {
  test(`${option} needs the output, so it goes through a pipe`, async (context) => {
    const terminal = onTerminal(context, `exec $R --restart never ${option} sh -c 'test -p /dev/stdout && echo piped'`);
    expect((await terminal.ended).stdout).toContain('piped');
  });
}

test('a second Ctrl-C kills a command that carries on', async (context) => {
  const worker = '#!/bin/sh\ntrap "echo caught" INT; sleep 0.2; echo ready; while :; do read line; done';
  const terminal = onTerminal(context, 'exec $R --log-level debug ./worker', { worker });
  await terminal.printed('ready');
  terminal.type(CTRL_C);
  await terminal.printed('stopping on SIGINT');
  terminal.type(CTRL_C);
  expect((await terminal.ended).code).toBe(137);
});

test('our own SIGINT is not taken for a key', async (context) => {
  const terminal = onTerminal(context, 'exec $R --max-lifetime 50ms --stop-signal INT --max-runs 3 sleep 1000');
  expect([(await terminal.ended).code, terminal.stdout]).toEqual([0, expect.stringContaining('run 3 was recycled')]);
});

/** The states of the processes with this name, as `ps` would show them. */
const statesOf = (name) =>
  `for p in /proc/[0-9]*; do grep -qx ${name} $p/comm && cut -d' ' -f3 $p/stat; done 2>/dev/null`;

test('Ctrl-Z suspends a pool with all its workers, and fg resumes them', async (context) => {
  const files = {
    nap: '#!/bin/sh\ntrap "echo resumed $RUNAGAIN_INSTANCE" CONT; echo "up $RUNAGAIN_INSTANCE"; while :; do sleep 1000 & wait $!; done',
    asleep: `#!/bin/sh\nuntil [ "$(${statesOf('nap')} | tr -d '\\n')" = TT ]; do sleep 0.01; done; echo "all $((1 + 1)) stopped"`,
  };
  const terminal = onTerminal(context, 'exec $R -- bash --norc', files);
  terminal.type('$R --instances 2 ./nap\n');
  await Promise.all([terminal.printed('up 0'), terminal.printed('up 1')]);
  terminal.type(CTRL_Z);
  await terminal.printed('Stopped');
  terminal.type('./asleep; fg; exit\n');
  await Promise.all(['all 2 stopped', 'resumed 0', 'resumed 1'].map((text) => terminal.printed(text)));
  terminal.type(CTRL_C);
  await terminal.ended;
  expect(terminal.stdout).toMatch(/all 2 stopped[^]*resumed[^]*Stopped: .*SIGINT/);
});

test('with no shell to resume it, a pool goes on after Ctrl-Z', async (context) => {
  const worker = `#!/bin/sh\necho ready; until [ -e go ]; do sleep 0.01; done`;
  const terminal = onTerminal(context, 'exec $R --instances 1 --restart never ./worker', { worker });
  await terminal.printed('ready');
  terminal.type(CTRL_Z);
  await terminal.printed('^Z');
  terminal.write('go');
  expect((await terminal.ended).code).toBe(0);
});

for (const [what, options, who] of [
  ['a single command', '', 'worker'],
  ['a pool', '--instances 1', 'main:0'],
]) {
  test(`after Ctrl-C, ${what} says who is awaited, and that a second one kills`, async (context) => {
    const worker = '#!/bin/sh\ntrap "" INT TERM; sleep 0.2; echo ready; exec sleep 1000';
    const terminal = onTerminal(context, `exec $R ${options} ./worker`, { worker });
    await terminal.printed('ready');
    terminal.type(CTRL_C);
    await terminal.printed('second Ctrl-C');
    terminal.type(CTRL_C);
    expect([(await terminal.ended).code, terminal.stdout]).toEqual([
      137,
      expect.stringMatching(`waiting for .*${who}`),
    ]);
  });
}

test("Python's prompt ends runagain when it exits, whatever the image sets for its workers", async (context) => {
  needs(context, 'python3');
  const terminal = onTerminal(context, 'RUNAGAIN_INSTANCES=4 exec $R -- python3');
  await terminal.printed('>>>');
  terminal.type('exit(3)\n');
  expect([(await terminal.ended).code, terminal.stdout.match(/^Python \d/gm).length]).toEqual([3, 1]);
});

test("an app's own program that is called node is no prompt", async (context) => {
  const node = '#!/bin/sh\necho "run $RUNAGAIN_RUN"';
  const terminal = onTerminal(context, 'exec $R --max-runs 2 -- ./node', { node });
  expect([(await terminal.ended).code, terminal.stdout.match(/^run \d/gm)]).toEqual([0, ['run 1', 'run 2']]);
});

// Its first run reads nothing, so it must run again.
const ASKS = { ask: '#!/bin/sh\necho "run $RUNAGAIN_RUN"; [ $RUNAGAIN_RUN = 1 ] && exit; read code; exit $code' };

for (const code of [0, 3]) {
  test(`a run that has read what was typed, and exits ${code}, is the last`, async (context) => {
    // The shell's own read, a moment before, must neither count nor hide the run's.
    const terminal = onTerminal(context, 'read line; exec $R --min-uptime 0 -- ./ask', ASKS);
    terminal.type('go\n');
    await terminal.printed('run 2');
    terminal.type(`${code}\n`);
    expect([(await terminal.ended).code, terminal.stdout.match(/^run \d/gm)]).toEqual([code, ['run 1', 'run 2']]);
    expect(terminal.stdout).toMatch(/had read what was typed.*--once=false/);
  });
}

test('with --once=false, a run that has read what was typed runs again', async (context) => {
  const terminal = onTerminal(context, 'exec $R --once=false --max-runs 3 -- ./ask', ASKS);
  terminal.type('0\n4\n');
  expect([(await terminal.ended).code, terminal.stdout]).toEqual([4, expect.stringContaining('run 3')]);
});

for (const [settings, lines] of [
  ['TERM=xterm', ['\x1b[33mmailer:0 |\x1b[0m said', '\x1b[36mweb:0    |\x1b[0m said']],
  ['TERM=xterm NO_COLOR=1', ['mailer:0 | said', 'web:0    | said']],
  ['RUNAGAIN_PREFIX=false', ['said', 'said']],
]) {
  test(`on a terminal with ${settings}, several programs print ${JSON.stringify(lines)}`, async (context) => {
    const file = 'restart: never\nprograms: {web: {command: echo said}, mailer: {command: echo said}}';
    const script = `unset NO_COLOR; ${settings} exec $R --log-level silent --config file`;
    const { stdout } = await onTerminal(context, script, { file }).ended;
    expect(stdout.trimEnd().split('\r\n').toSorted()).toEqual(lines);
  });
}
