// A shell, a pipeline or another wrapper between runagain and the worker.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { needs, needsRoot } from '../support/needs.js';
import { awaitFile, IDLE, run, shell, start, test } from '../support/product.js';
import { Reader, sequence } from '../support/reader.js';
import { withWorkers } from '../support/workers.js';

const WHOLE_JOB = 'ready\ndraining\ndone\n';

async function drain(container, signal = 'SIGTERM') {
  await container.printed('ready');
  await container.signal(signal);
  await container.printed('draining');
  container.write('finish');
  return container.ended;
}

for (const [what, options, command] of [
  ['a pipe to tee', '', './worker 2>&1 | tee log'],
  ['a pipe to tee, in a pool', '--instances 1', './worker 2>&1 | tee log'],
  [
    'a longer pipeline in a nested shell',
    '',
    'sh -c "./worker | cat | while read -r line; do echo \\$line; done | tee log"; true',
  ],
  ['a named pipe', '', 'mkfifo pipe; tee log <pipe & ./worker >pipe; true'],
  ['a process substitution', '', ['bash', '-c', 'exec > >(tee log); exec ./worker']],
]) {
  test(`behind ${what}, a stop loses neither the job nor its output`, async () => {
    const result = await drain(start(options, command, withWorkers()));
    expect([result.stdout, result.read('log')]).toEqual([WHOLE_JOB, WHOLE_JOB]);
  });
}

test('behind a pipe to tee, a recycle loses neither the job nor its output', async () => {
  const script = '[ $RUNAGAIN_RUN = 1 ] || exit 0; ./worker | tee log';
  const result = await drain(start('--restart-on HUP --max-runs 2', script, withWorkers()), 'SIGHUP');
  expect([result.stdout, result.read('log'), result.runs[0].outcome]).toEqual([WHOLE_JOB, WHOLE_JOB, 'recycled']);
});

test("another user's tee is spared too, where root may not trace processes", async (context) => {
  needsRoot(context);
  const setup = 'set -- setpriv --bounding-set -sys_ptrace "$@"';
  const result = await drain(start('--user nobody', './worker | tee log', { ...withWorkers(), setup }));
  expect(result.read('log')).toBe(WHOLE_JOB);
});

test('a reader that has more to do after the run has ended gets to finish', async () => {
  const result = await run('--restart never', ['bash', '-c', 'exec > >(sleep 2.5; sort -n); seq 1000 | tac']);
  expect(result.stdout).toBe(sequence(1000));
});

test('a reader that our own stalled reader holds up is not lingering', async () => {
  const reader = new Reader();
  const script = 'exec > >(sort -n); seq 200000; : >ended';
  const worker = start('--restart never', ['bash', '-c', script], { setup: `exec >${reader.path}` });
  await worker.until(() => worker.has('ended'));
  await sleep(4500); // the point is that time passes
  expect((await reader.takeAll()) === sequence(200_000)).toBe(true);
});

for (const [what, script] of [
  ['lingers after its writer has gone', `true | ./daemon it & ${awaitFile('it.up')}`],
  [
    'reads only its own child',
    `sh -c 'trap "echo it got TERM; exit" TERM; { : >it.up; sleep 1000; } | cat & wait' & ${awaitFile('it.up')}`,
  ],
  ['talks both ways with another', `mkfifo a b; sleep 1000 <a >b & ./daemon it 3>a <b & ${awaitFile('it.up')}`],
]) {
  test(`a leftover that ${what} is signalled`, async () => {
    const result = await run('--restart never', script, withWorkers());
    expect([result.lines, result.warnings]).toEqual([['it got TERM'], []]);
  });
}

test('a leftover that ignores --stop-signal gets SIGTERM', async () => {
  const result = await run('--restart never --stop-signal QUIT', `./daemon it & ${awaitFile('it.up')}`, withWorkers());
  expect([result.lines, result.warnings]).toEqual([['it got TERM'], []]);
});

for (const [what, command, why] of [
  ['a shell that ignores it', ['bash', '-c', './worker; true'], 'bash ignores SIGQUIT'],
  ['a worker that handles only SIGTERM', ['./worker'], 'worker handles SIGTERM and not SIGQUIT'],
]) {
  test(`SIGQUIT reaches ${what} as SIGTERM, and one line says so`, async () => {
    const result = await drain(start('', command, withWorkers()), 'SIGQUIT');
    expect([result.stdout, result.reason]).toEqual([WHOLE_JOB, 'Stopped']);
    expect(result.events('signal.replaced').map(({ msg }) => msg)).toEqual([expect.stringContaining(why)]);
  });
}

for (const [what, options, traps, code] of [
  ['a command that handles it', '', "trap 'exit 3' QUIT", 3],
  ['--stop-signal', '--stop-signal QUIT', ':', 131],
  ['-r', '-r QUIT:QUIT', ':', 131],
]) {
  test(`SIGQUIT stays SIGQUIT for ${what}`, async () => {
    const worker = start(options, `ulimit -c 0; trap 'exit 15' TERM; ${traps}; ${IDLE}`);
    await worker.printed('ready');
    expect([(await worker.stop('SIGQUIT')).code, worker.events('signal.replaced')]).toEqual([code, []]);
  });
}

test('SIGQUIT during a recycle does not become a second SIGTERM', async () => {
  const worker = start('--restart-on HUP', `trap 'echo got TERM' TERM; trap 'exit 0' WINCH; ${IDLE}`);
  await worker.printed('ready');
  await worker.signal('SIGHUP');
  await worker.printed('got TERM');
  await worker.signal('SIGQUIT');
  await worker.logged('signal.replaced');
  expect((await worker.stop('SIGWINCH')).lines).toEqual(['ready', 'got TERM']);
});

test('SIGQUIT reaches a PHP worker as SIGTERM, though its interpreter catches both', async (context) => {
  needs(context, 'php with pcntl', 'php --ri pcntl');
  const script =
    'pcntl_async_signals(true); pcntl_signal(SIGTERM, fn () => exit("done\\n")); echo "ready\\n"; while (true) usleep(9999);';
  const worker = start('', ['php', '-r', script]);
  await worker.printed('ready');
  expect([(await worker.stop('SIGQUIT')).code, worker.lines]).toEqual([0, ['ready', 'done']]);
});

test('with -g, the whole group decides whether SIGQUIT becomes SIGTERM', async () => {
  const onlyTerm = await drain(start('-g', './worker; true', withWorkers()), 'SIGQUIT');
  const server = start(
    '-g',
    ['bash', '-c', `sh -c "trap 'echo graceful; exit' QUIT; echo ready; while :; do sleep 0.05; done"; true`],
    { setup: 'ulimit -c 0' },
  );
  await server.printed('ready');
  expect([onlyTerm.stdout, (await server.stop('SIGQUIT')).lines]).toEqual([WHOLE_JOB, ['ready', 'graceful']]);
});

test('SIGQUIT does not kill a worker that has dropped its handlers to drain', async () => {
  const worker = start(
    '--restart-on HUP',
    `trap 'trap - TERM; echo draining; ${awaitFile('finish')}; echo done; exit 0' TERM; ${IDLE}`,
  );
  await worker.printed('ready');
  await worker.signal('SIGHUP');
  await worker.printed('draining');
  await worker.signal('SIGQUIT');
  await worker.until(async () => (await worker.status()).state === 'stopping');
  worker.write('finish');
  expect((await worker.ended).stdout).toBe(WHOLE_JOB);
});

test('a shell that still has children 5 s into a stop gets one warning, and any other command gets none', async () => {
  const begin = async (command) => {
    const worker = start('', command, withWorkers());
    await worker.printed('ready');
    await worker.signal('SIGTERM');
    return worker;
  };
  // These go first, so their 5 s are over once the others' are.
  const quiet = await Promise.all(
    [
      ['perl', '-e', '$| = 1; $SIG{TERM} = sub {}; system("echo ready; exec sleep 1000")'],
      'trap : TERM; mkfifo pipe; echo ready; while :; do read -r line <>pipe; done',
      `perl -e '$| = 1; $SIG{TERM} = sub {}; print "ready\\n"; sleep 1000 while 1'; true`,
    ].map(begin),
  );
  const warned = await Promise.all(
    [
      "trap 'echo caught' TERM; ./worker",
      "trap '' TERM; sh -c 'echo ready; exec sleep 1000'; :",
      `./worker & trap "kill $!" TERM; wait; wait`,
    ].map(begin),
  );
  await Promise.all(warned.map((worker) => worker.logged('stop.stalled')));
  expect(warned[0].warnings.map(({ msg }) => msg)).toEqual([expect.stringMatching(/worker \(pid \d+\).*exec.* -g /)]);
  expect(quiet.map(({ warnings }) => warnings)).toEqual([[], [], []]);
});

for (const [options, shellName, script] of [
  ['', 'bash', './worker; echo after'],
  ['', 'sh', './worker; echo after'],
  ['--instances 1', 'bash', 'trap : EXIT; while :; do ./worker; done'],
  ['-g', 'bash', './worker; echo after'],
]) {
  test(`SIGINT to ${options} ${shellName} -c '${script}' drains the worker`, async () => {
    const result = await drain(start(options, [shellName, '-c', script], withWorkers()), 'SIGINT');
    expect([result.stdout, result.reason, result.events('signal.replaced').length]).toEqual([WHOLE_JOB, 'Stopped', 1]);
  });
}

for (const [what, script] of [
  ['is itself the worker', 'echo ready; while :; do sleep 0.01; done'],
  ['has its worker in the background', './worker & wait'],
]) {
  test(`SIGINT stays SIGINT for a shell that ${what}`, async () => {
    const worker = start('', ['bash', '-c', `trap 'exit 3' INT; ${script}`], withWorkers({ finish: '' }));
    await worker.printed('ready');
    expect([(await worker.stop('SIGINT')).code, worker.events('signal.replaced')]).toEqual([3, []]);
  });
}

for (const [words, signal] of [
  ['w.php --queue=resque_import', 'TERM'],
  ['-d resque.log=1 resque-app/w.php resque', 'TERM'],
  ['resque', 'QUIT'],
  ['-d memory_limit=1G -f ./resque', 'QUIT'],
  ['w.php retitle', 'QUIT'],
]) {
  test(`SIGQUIT reaches php ${words} as SIG${signal}`, async (context) => {
    needs(context, 'php with pcntl', 'php --ri pcntl');
    const script = `<?php pcntl_async_signals(true);
      foreach (['TERM', 'QUIT'] as $name) pcntl_signal(constant("SIG$name"), fn () => exit("$name\\n"));
      if (in_array('retitle', $argv)) cli_set_process_title('resque-1.3: Waiting for mail');
      echo "ready\\n"; while (true) usleep(9999);`;
    const worker = start('', ['php', ...words.split(' ')], {
      ...withWorkers({ 'w.php': script, resque: script }),
      setup: 'ln -s . resque-app',
    });
    await worker.printed('ready');
    expect((await worker.stop('SIGQUIT')).lines).toEqual(['ready', signal]);
  });
}

test('a run that is not stopped gets no SIGCONT', async () => {
  const worker = start('', `trap 'echo got CONT' CONT; trap 'echo got TERM' TERM; trap 'exit 0' WINCH; ${IDLE}`);
  await worker.printed('ready');
  await worker.signal('SIGTERM');
  await worker.printed('got TERM');
  expect((await worker.stop('SIGWINCH')).lines).toEqual(['ready', 'got TERM']);
});

test('a command that daemonises gets one warning, and one that leaves nothing gets none', async () => {
  const [daemon, plain] = await Promise.all([
    run('--max-runs 8', 'setsid sleep 1000 &'),
    run('--max-runs 8', ['true']),
  ]);
  expect([daemon.warnings.map(({ msg }) => msg), plain.warnings]).toEqual([
    [expect.stringContaining('foreground')],
    [],
  ]);
});

test('the warning about a hung Python worker mentions PYTHONUNBUFFERED, unless that is set', async (context) => {
  needs(context, '/usr/bin/python3');
  const hang = (env) =>
    run('--restart never --silence-timeout 1s', '/usr/bin/python3 -c "import time; time.sleep(1000)"; :', { env });
  const results = await Promise.all([hang({}), hang({ PYTHONUNBUFFERED: '1' })]);
  expect(results.map((result) => result.events('run.hung')[0].msg.includes('PYTHONUNBUFFERED'))).toEqual([true, false]);
});

test("tini's -w warns of each orphan, and -p stops runagain when its parent dies", async () => {
  const reaped = await run(
    '-w --restart never',
    `(sleep 0.05 & echo $! >pid); while kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done`,
  );
  expect(reaped.events('orphan.reaped').map(({ pid }) => pid)).toEqual([Number(reaped.read('pid'))]);
  const result = await shell(`sh -c '$R -p TERM ./daemon it & ${awaitFile('it.up')}' | cat`, withWorkers());
  expect([result.lines, result.reason]).toEqual([['it got TERM'], 'Stopped']);
});

test('a start error and a heartbeat failure name the path that was tried', async () => {
  const [missing, silent] = await Promise.all([
    run('', ['./bin/missing']),
    run('--restart never --heartbeat-file /run/app/beat --heartbeat-timeout 100ms', IDLE),
  ]);
  expect([missing.message, silent.message]).toEqual(
    ['./bin/missing', '/run/app/beat'].map((path) => expect.stringContaining(path)),
  );
});
