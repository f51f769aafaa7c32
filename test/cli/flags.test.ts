import { expect, test } from 'vitest';
import { commandOf as commandOfInstance, objectionTo } from '../../src/config/plan/instance-command.ts';
import { planOf, programOf, read } from '../support/settings.ts';

const wordsOf = (line: string) => line.split(' ');
const commandOf = (words: readonly string[], instance = 0) => commandOfInstance(programOf({ words }), instance, 1);

test.each([
  ['--keep-leftovers true -- echo hi', { keepLeftovers: true }, 'echo hi'],
  ['-g OFF --restart never -- echo hi', { signalGroup: false, restart: 'never' }, 'echo hi'],
  ['-sg 0 -- echo', { signalGroup: false }, 'echo'],
  ['--termination-output no -- echo', { terminationOutput: false }, 'echo'],
  ['--no-essential false -- echo', { essential: true }, 'echo'],
  ['-- --restart never ./job -g', { restart: 'never', signalGroup: false }, './job -g'],
  ['-g -- --once -- -job', { signalGroup: true, once: true }, '-job'],
  ['-- -- -- x', {}, '-- x'],
  ['-g true', { signalGroup: true }, 'true'],
  ['-g -- false -- x', { signalGroup: true }, 'false -- x'],
  ['-ge 3 echo -g', { signalGroup: true, cleanExitCodes: [{ from: 3, to: 3 }] }, 'echo -g'],
  ['-e3 --after-run -g -r15:3 echo', { signalGroup: false, afterRun: '-g', rewrite: [{ from: 15, to: 3 }] }, 'echo'],
  ['-vvv --single-child echo', { logLevel: 'debug', signalGroup: false }, 'echo'],
  ['--log-level warn --verbose echo', { logLevel: 'warn' }, 'echo'],
])('%s', (line, settings, command) => {
  expect(read({ words: wordsOf(line) })).toMatchObject({ settings, problems: [] });
  expect(commandOf(wordsOf(line))?.arguments).toEqual(wordsOf(command));
});

test("tini's -w and -p reach the plan", () => {
  expect(planOf({ words: wordsOf('-w -p SIGKILL -- x') }).plan).toMatchObject({
    warnsOnReap: true,
    parentDeathSignal: 9,
  });
  expect(planOf({ words: wordsOf('-p SOON -- x') }).problems).toEqual([
    expect.stringMatching(/^-p: "SOON" is not a signal/),
  ]);
});

test.each(['-g --', '-g', '--'])('a command of 150,000 arguments may follow %s', (flags) => {
  expect(commandOf([...wordsOf(flags), ...Array<string>(150_000).fill('a')])?.arguments.length).toBe(150_000);
});

test.each<[Record<string, string>, RegExp[]]>([
  [{ TINI_KILL_PROCESS_GROUP: '1' }, [/^TINI_KILL_PROCESS_GROUP: .*RUNAGAIN_SIGNAL_GROUP=true/]],
  [{ TINI_VERBOSITY: '3' }, [/--log-level debug/]],
  [{ DUMB_INIT_DEBUG: '1' }, [/dumb-init's variable.*--log-level debug/]],
  [{ DUMB_INIT_SETSID: '1' }, [/equivalent is -g/]],
  [{ TINI_KILL_PROCESS_GROUP: '1', RUNAGAIN_SIGNAL_GROUP: 'true' }, []],
  [{ TINI_SUBREAPER: '', TINI_VERSION: 'v0.19.0', TINI_VERBOSITY: '1', DUMB_INIT_SETSID: '0' }, []],
  [{ RUNAGAIN_PROGRAM: 'main', RUNAGAIN_INSTANCE: '0' }, []],
  [{ RUNAGAIN_MAX_MEMORY: '512' }, [/512 bytes.*512Mi\?/]],
  [{ RUNAGAIN_MAX_MEMORY: '536870912' }, []],
  [{ RUNAGAIN_WAIT_TIMEOUT: '1m' }, [/no effect without --wait-for/]],
])('the variables %j get the warnings %s', (variables, warnings) => {
  expect(read({ variables }).warnings).toEqual(warnings.map((warning) => expect.stringMatching(warning)));
});

test.each([
  ['"/my app/pre.sh"', [], '"/my app/pre.sh"'],
  ["'my/old app'", ['my/old app'], "'my/old app'"],
  ['"/my app/pre.sh" "a b"', [], '"/my app/pre.sh" "a b"'],
  ['"echo a b"', [], 'echo a b'],
  ['"/bin/sh app/pre.sh"', ['/bin/sh'], '/bin/sh app/pre.sh'],
  ['"/opt/later --flag"', [], '/opt/later --flag'],
])('RUNAGAIN_BEFORE_RUN=%s, beside the files %j, runs %s', (value, files: string[], command) => {
  const machine = { isFile: (path: string) => files.includes(path) };
  expect(read({ variables: { RUNAGAIN_BEFORE_RUN: value }, machine }).settings.beforeRun).toBe(command);
});

test.each([
  [1.5, 2],
  [0.2, 1],
  [384, 256],
])('--instances cpus, with %d CPUs, is %d', (cpus, instances) => {
  const { plan } = planOf({ words: wordsOf('--instances cpus x'), machine: { countCpus: () => cpus } });
  expect([plan.isPool, plan.programs[0]?.instances]).toEqual([true, instances]);
});

test.each(['0', '257', 'two'])('--instances %s is refused', (count) => {
  expect(read({ words: ['--instances', count, 'x'] }).problems).toEqual([
    expect.stringMatching(/from 1 to 256.*"cpus"/),
  ]);
});

test('$(RUNAGAIN_INSTANCE) is replaced in a pool, and only there', () => {
  const words = wordsOf('--heartbeat-file /h$(RUNAGAIN_INSTANCE) x $(RUNAGAIN_INSTANCE)-$(RUNAGAIN_INSTANCE)');
  expect(commandOf(['--instances', '2', ...words], 7)).toMatchObject({ arguments: ['x', '7-7'], heartbeatFile: '/h7' });
  expect(commandOf(words)).toMatchObject({ arguments: words.slice(2), heartbeatFile: words[1] });
});

test('several instances on one heartbeat file are refused, at the start and when scaling', () => {
  const withInstances = (count: number) => planOf({ words: wordsOf(`--instances ${count} --heartbeat-file /h x`) });
  const fix = expect.stringContaining('Put $(RUNAGAIN_INSTANCE) in its name');
  expect(withInstances(2).problems).toEqual([fix]);
  const { plan } = withInstances(1);
  expect([1, 2].map((count) => objectionTo(plan, plan.programs[0]!, count))).toEqual([null, fix]);
});

test('--user is a name or a number, with a group or without', () => {
  const users = ['www-data', ' 1000 : 1000 ', '1.00067e+09', 'a:b:c', ':staff', 'a b', '-1', '4294967295'];
  const found = users.map((user) => read({ variables: { RUNAGAIN_USER: user } }));
  expect(found.map(({ settings, problems }) => settings.user ?? problems.length)).toEqual([
    'www-data',
    '1000:1000',
    '1000670000',
    1,
    1,
    1,
    1,
    1,
  ]);
});
