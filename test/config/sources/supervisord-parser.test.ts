// Compares our reader with the parser of the real supervisord.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, type TestContext, test } from 'vitest';
import { toText } from '../../../src/config/values/bytes.ts';
import { commandOf, logFilesOf, type LogTarget, realProcessNameOf } from '../../../src/config/plan/instance-command.ts';
import type { Program } from '../../../src/config/plan/plan.ts';
import type { SupervisordPlan } from '../../../src/config/plan/supervisord/plan.ts';
import { needs } from '../../support/needs.js';
import { planOf, seeded } from '../../support/settings.ts';
import { supervisordFiles, VARIABLES } from '../../support/supervisord-files.ts';

const TESTS = join(import.meta.dirname, '../..');
const directory = mkdtempSync(join(tmpdir(), 'runagain-supervisord-'));
afterAll(() => rmSync(directory, { recursive: true }));

const accounts = readFileSync('/etc/passwd', 'utf8')
  .split('\n')
  .map((line) => line.split(':'));
const uidOf = (user: string): number => Number(accounts.find(([name]) => name === user)?.[2] ?? user);

function describeLog(target: LogTarget) {
  const { events } = target;
  if (target.kind !== 'file') return { events, path: target.written };
  return { events, path: target.isAuto ? 'AUTO' : target.path, maxBytes: target.maxBytes, backups: target.backups };
}

function describe(program: Program, instance: number) {
  const { settings, umask, priority, redirectStderr } = program;
  const command = commandOf(program, instance, 1);
  const { stdout, stderr } = logFilesOf(program, instance);
  return {
    name: realProcessNameOf(program, instance) ?? '',
    arguments: command.arguments.map(toText),
    environment: Object.fromEntries(command.variables.map((entry) => toText(entry).split(/=(.*)/s, 2))),
    directory: command.directory,
    uid: settings.user === null ? null : uidOf(settings.user),
    umask,
    priority,
    autostart: !program.startsPaused,
    restart: settings.restart,
    exitcodes: settings.cleanExitCodes.map(({ from }) => from).toSorted((one, other) => one - other),
    startsecs: settings.resetAfter / 1000,
    startretries: settings.maxRetries,
    stopsignal: settings.stopSignal,
    stopwaitsecs: Number(settings.stopTimeout) / 1000,
    stopasgroup: settings.signalGroup,
    redirectStderr,
    ownPriority: program.section?.ownPriority,
    killasgroup: program.section?.killsAsGroup,
    stdout: describeLog(stdout),
    stderr: redirectStderr ? null : describeLog(stderr),
    listener: program.listener && { events: program.listener.events, bufferSize: program.listener.bufferSize },
  };
}

function describeSupervisor(plan: SupervisordPlan) {
  const {
    staysWhenIdle: _stays,
    remembersPauses: _remembers,
    user: _user,
    serverUrl: _serverUrl,
    unixServer,
    groups,
    ...rest
  } = plan;
  return {
    ...rest,
    unixServer: unixServer && { ...unixServer, owner: undefined },
    groups: groups.filter(({ programs }) => programs.length > 0).map(({ name, priority }) => [name, priority]),
  };
}

type Read = { supervisor: ReturnType<typeof describeSupervisor>; processes: ReturnType<typeof describe>[] } | null;

const byName = (read: Read): Read =>
  read && { ...read, processes: read.processes.toSorted((one, other) => one.name.localeCompare(other.name)) };

const planAt = (path: string, standIn?: Record<string, string>) =>
  planOf({ words: ['--config', path], variables: VARIABLES, standIn, machine: { startDirectory: () => directory } });

function ours(path: string, standIn?: Record<string, string>): Read {
  const { plan, problems } = planAt(path, standIn);
  if (problems.length > 0 || !plan.supervisord) return null;
  const describeAll = (program: Program) => Array.from({ length: program.instances }, (_, at) => describe(program, at));
  return byName({ supervisor: describeSupervisor(plan.supervisord), processes: plan.programs.flatMap(describeAll) });
}

/** What `runagain --config` has in common with supervisord, which leaves out the port and AUTO's files. */
const programsOf = (read: Read) =>
  read?.processes.map(({ stdout: _stdout, stderr: _stderr, environment, ...rest }) => ({
    ...rest,
    environment: { ...environment, SUPERVISOR_SERVER_URL: environment.SUPERVISOR_SERVER_URL?.match(/^unix:.*/)?.[0] },
  }));

function theirs(context: TestContext, paths: readonly string[]): Read[] {
  needs(context, 'supervisor', '/usr/bin/python3 -c "import supervisor"');
  const options = {
    env: { ...VARIABLES, PYTHONUTF8: '1' },
    cwd: directory,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  } as const;
  const output = execFileSync('/usr/bin/python3', [join(TESTS, 'support/supervisord-parser.py'), ...paths], options);
  return (JSON.parse(output) as Read[]).map(byName);
}

test('files in the styles of Laravel, Symfony, Celery, and nginx with php-fpm give the same processes', (context) => {
  cpSync(join(TESTS, 'fixtures/supervisord'), directory, { recursive: true });
  const paths = ['laravel.conf', 'symfony.conf', 'celery.conf', 'debian/supervisord.conf'].map((name) =>
    join(directory, name),
  );
  const read = paths.map((path) => programsOf(ours(path)));
  // supervisord insists on a section that a file of workers usually lacks.
  for (const path of paths) writeFileSync(path, '\n[supervisord]\n', { flag: 'a' });
  const expected = theirs(context, paths);
  expect(read).toEqual(expected.map(programsOf));
  expect(paths.map((path) => ours(path, {}))).toEqual(expected);
  expect(read.map((processes) => processes?.length)).toEqual([9, 3, 3, 2]);
});

test('generated files give the same processes, or are refused by both', (context) => {
  const samples = fc.sample(supervisordFiles, { ...seeded(Number(process.env.TEST_FILES ?? 300)), unbiased: true });
  const paths = samples.map(({ main, included }, index) => {
    mkdirSync(join(directory, `${index}/sub`), { recursive: true });
    writeFileSync(join(directory, `${index}/sub/a.conf`), included);
    writeFileSync(join(directory, `${index}/main.conf`), main);
    return join(directory, `${index}/main.conf`);
  });
  const expected = theirs(context, paths);
  for (const [index, path] of paths.entries()) {
    const read = ours(path, {});
    const why = [...(read ? [] : planAt(path, {}).problems), samples[index]?.main, samples[index]?.included].join(
      '\n---\n',
    );
    expect(read, why).toEqual(expected[index]);
    if (read) expect(programsOf(ours(path)), why).toEqual(programsOf(read));
  }
  const refused = expected.filter((processes) => processes === null).length / paths.length;
  expect([refused > 0.1, refused < 0.7], `${refused} were refused`).toEqual([true, true]);
});
