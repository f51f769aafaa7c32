// Compares our reader with the parser of the real supervisord.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, type TestContext, test } from 'vitest';
import { toText } from '../../src/config/bytes.ts';
import type { Program } from '../../src/config/plan.ts';
import { needs } from '../support/needs.js';
import { planOf, seeded } from '../support/settings.ts';
import { supervisordFiles, VARIABLES } from '../support/supervisord-files.ts';

const TESTS = join(import.meta.dirname, '..');
const directory = mkdtempSync(join(tmpdir(), 'runagain-supervisord-'));
afterAll(() => rmSync(directory, { recursive: true }));

const accounts = readFileSync('/etc/passwd', 'utf8')
  .split('\n')
  .map((line) => line.split(':'));
const uidOf = (user: string): number => Number(accounts.find(([name]) => name === user)?.[2] ?? user);

function describe(program: Program, instance: number) {
  const { settings, umask, priority, redirectStderr } = program;
  const command = program.commandOf(instance);
  return {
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
  };
}

type Processes = ReturnType<typeof describe>[] | null;

const byName = (processes: Processes) =>
  processes?.toSorted((one, other) =>
    one.environment.SUPERVISOR_PROCESS_NAME.localeCompare(other.environment.SUPERVISOR_PROCESS_NAME),
  ) ?? null;

function ours(path: string): Processes {
  const { plan, problems } = planOf({ words: ['--config', path], variables: VARIABLES });
  const describeAll = (program: Program) => Array.from({ length: program.instances }, (_, at) => describe(program, at));
  return problems.length > 0 ? null : byName(plan.programs.flatMap(describeAll));
}

function theirs(context: TestContext, paths: readonly string[]): Processes[] {
  needs(context, 'supervisor', '/usr/bin/python3 -c "import supervisor"');
  const options = {
    env: { ...VARIABLES, PYTHONUTF8: '1' },
    cwd: directory,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  } as const;
  const output = execFileSync('/usr/bin/python3', [join(TESTS, 'support/supervisord-parser.py'), ...paths], options);
  return (JSON.parse(output) as Processes[]).map(byName);
}

test('files in the styles of Laravel, Symfony, Celery, and nginx with php-fpm give the same processes', (context) => {
  cpSync(join(TESTS, 'fixtures/supervisord'), directory, { recursive: true });
  const paths = ['laravel.conf', 'symfony.conf', 'celery.conf', 'debian/supervisord.conf'].map((name) =>
    join(directory, name),
  );
  const read = paths.map(ours);
  // supervisord insists on a section that a file of workers usually lacks.
  for (const path of paths) writeFileSync(path, '\n[supervisord]\n', { flag: 'a' });
  expect(read).toEqual(theirs(context, paths));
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
    const { problems } = planOf({ words: ['--config', path], variables: VARIABLES });
    expect(ours(path), [...problems, samples[index]?.main, samples[index]?.included].join('\n---\n')).toEqual(
      expected[index],
    );
  }
  const refused = expected.filter((processes) => processes === null).length / paths.length;
  expect([refused > 0.1, refused < 0.7], `${refused} were refused`).toEqual([true, true]);
});
