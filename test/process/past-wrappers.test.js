// A signal is taken past whatever stands between runagain and the worker. real-wrappers.long.test.js has the package managers.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { needs, needsRoot } from '../support/needs.js';
import { IDLE, scratch, start, test } from '../support/product.js';

// Tells of each signal, and exits with its first argument once it has had one and the file `finish` exists.
const PERL_WORKER = `#!/usr/bin/perl
$| = 1; my ($code, @handled) = @ARGV; my $asked;
$SIG{$_} = sub { print "$_[0]\\n"; $asked = 1 } for @handled;
print "ready\\n"; select undef, undef, undef, 0.01 until $asked && -e 'finish'; exit $code;`;

const withWorker = () => ({ dir: scratch({ w: PERL_WORKER }) });

/** Resolves to the lines that the worker printed, and the container's exit code. */
async function drainWith(options, command, signal) {
  const container = start(options, command, withWorker());
  await container.printed('ready');
  await container.signal(signal);
  await container.until(() => container.lines.length > 1);
  await sleep(250); // the point is that time passes, in which a second signal would come
  container.write('finish');
  const { lines, code } = await container.ended;
  return [...lines, code].join(' ');
}

for (const shellName of ['dash', 'bash']) {
  test(`behind ${shellName}, the worker gets one signal that it can use, and its result is the run's`, async () => {
    const cases = [
      ['', './w 0 TERM', 'SIGTERM', 'TERM 0'],
      ['', './w 0 TERM; echo went on', 'SIGTERM', 'TERM 0'],
      ['--instances 1', './w 5 TERM; echo went on', 'SIGTERM', 'TERM 5'],
      ['', 'while :; do ./w 0 TERM; done', 'SIGQUIT', 'TERM 0'],
      ['', '(./w 5 TERM; :) | cat', 'SIGTERM', 'TERM 5'],
      ['', './w 0 TERM & wait', 'SIGINT', 'TERM 0'],
      ['', 'sleep 1000 & ./w 0 TERM; :', 'SIGTERM', 'TERM 0'],
      ['', './w 0 INT; echo went on', 'SIGINT', 'INT 0'],
      ['--stop-signal INT', './w 0 INT TERM; echo went on', 'SIGTERM', 'INT 0'],
      ['--stop-signal QUIT', 'ulimit -c 0; ./w 0 QUIT TERM; echo went on', 'SIGTERM', 'QUIT 0'],
      ['-g', './w 5 TERM | cat; echo went on', 'SIGTERM', 'TERM 5'],
      ['-g --instances 1', 'timeout 1000 ./w 0 TERM', 'SIGTERM', 'TERM 0'],
      ['', 'flock lock ./w 0 TERM', 'SIGQUIT', 'TERM 0'],
      ['--keep-leftovers', './w 0 TERM; echo went on', 'SIGTERM', 'TERM 0'],
      // A script that runs once, and was cut short, has not succeeded.
      ['--once', './w 0 TERM; echo went on', 'SIGTERM', 'TERM 143'],
      ['--restart never -g', './w 0 TERM; echo went on', 'SIGTERM', 'TERM 143'],
      ['--once', './w 5 TERM; echo went on', 'SIGTERM', 'TERM 5'],
      ['--once', './w 0 TERM', 'SIGTERM', 'TERM 0'],
      ['--once -g', 'flock lock ./w 0 TERM', 'SIGTERM', 'TERM 0'],
    ];
    const results = await Promise.all(
      cases.map(([options, script, signal]) => drainWith(options, [shellName, '-c', script], signal)),
    );
    expect(cases.map(([, script], at) => `${script}: ${results[at]}`)).toEqual(
      cases.map(([, script, , result]) => `${script}: ready ${result}`),
    );
  });
}

test('su and runuser are passed over, wherever they stand', async (context) => {
  needsRoot(context);
  const results = await Promise.all([
    drainWith('', 'su -s /bin/sh nobody -c "./w 0 TERM"; :', 'SIGTERM'),
    drainWith('-g', 'exec runuser -u nobody -- ./w 0 TERM', 'SIGINT'),
  ]);
  expect(results).toEqual(['ready TERM 0', 'ready TERM 0']);
});

test('a worker without a handler fails the run as it would alone, and a trap chooses its own result', async () => {
  const codes = await Promise.all(
    ['perl -e "print qq(ready\\n); close STDOUT; sleep 1000"; :', `trap 'exit 3' TERM; ${IDLE}`].map(async (script) => {
      const container = start('', script);
      await container.printed('ready');
      return (await container.stop()).code;
    }),
  );
  expect(codes).toEqual([143, 3]);
});

test('while a worker outlives its shell, status shows it, and a second SIGTERM and SIGKILL reach it', async () => {
  const container = start('--stop-timeout 3s', './w 0 TERM; :', withWorker());
  await container.printed('ready');
  await container.signal('SIGTERM');
  await container.printed('TERM');
  const [{ pid }] = (await container.status()).instances;
  expect((await (await container.enter(['cat', `/proc/${pid}/comm`])).ended).stdout).toBe('w\n');
  await container.stop();
  expect([container.lines, container.code, container.reason]).toEqual([['ready', 'TERM', 'TERM'], 137, 'StopTimeout']);
});

test('any other signal is forwarded past a wrapper', async () => {
  const container = start('', 'flock lock ./w 0 USR1', withWorker());
  await container.printed('ready');
  await container.signal('SIGUSR1');
  await container.printed('USR1');
  expect(container.runs).toEqual([]);
});

for (const [tool, command] of [
  ['ruby', ['ruby', '-e', '$stdout.sync = true; trap("TERM") { puts "done"; exit }; puts "ready"; sleep']],
  [
    '/usr/bin/python3',
    [
      '/usr/bin/python3',
      '-uc',
      'import signal, sys, time; signal.signal(15, lambda *_: sys.exit(print("done"))); print("ready"); time.sleep(1000)',
    ],
  ],
]) {
  test(`a plain ${tool} worker that handles only SIGTERM drains on SIGQUIT and on SIGINT`, async (context) => {
    needs(context, tool);
    for (const signal of ['SIGQUIT', 'SIGINT']) {
      const container = start('', command);
      await container.printed('ready');
      expect([(await container.stop(signal)).code, container.lines]).toEqual([0, ['ready', 'done']]);
    }
  });
}

test('a JVM gets SIGTERM for SIGQUIT, which it would answer with a thread dump', async () => {
  const container = start('', ['./java', '0', 'QUIT', 'TERM'], { dir: scratch({ java: PERL_WORKER, finish: '' }) });
  await container.printed('ready');
  expect((await container.stop('SIGQUIT')).lines).toEqual(['ready', 'TERM']);
});

test('the command gets the --stop-signal that was chosen for it, even one that it seems to ignore', async () => {
  const container = start('--stop-signal WINCH --stop-timeout 500ms', ['./w', '0', 'TERM'], withWorker());
  await container.printed('ready');
  expect([(await container.stop()).lines, container.reason]).toEqual([['ready'], 'StopTimeout']);
});
