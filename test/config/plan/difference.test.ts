// What a reload finds, and how it reads the file again.
import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { thisMachine } from '../../../src/cli/machine.ts';
import { afterReload, differenceOf } from '../../../src/config/plan/difference.ts';
import { planOf } from '../../support/settings.ts';

const NOTHING = { added: [], removed: [], scaled: [], changed: [], needsNewContainer: [] };

function planFrom(file: string) {
  const { plan, problems } = planOf({ file });
  expect(problems).toEqual([]);
  return plan;
}

const yaml = (keys: string, top = '') => `${top}\nprograms:\n  a: {command: x y, ${keys}}\n  b: {command: z}`;
const ini = (keys: string) => `[program:a]\ncommand=x y\nprocess_name=a%(process_num)d\n${keys}`;
const BACKLOG = 'backlog: "rq:a"';

test.each([
  [yaml('timeout: 60'), '# moved\nprograms:\n  b: {command: [z]}\n  a: {timeout: 1m, command: "x  y"}', {}],
  [yaml('environment: {A: 1, B: 2}'), yaml('environment: [B=2, A=1], restart: always'), {}],
  [yaml(''), 'programs: {a: {command: x y}, c: {command: z}}', { added: ['c'], removed: ['b'] }],
  [yaml(''), yaml('instances: 1'), {}],
  [yaml(''), yaml('instances: 3'), { scaled: ['a'] }],
  [yaml(`instances: 1-4, ${BACKLOG}`), yaml(`instances: 1-8, ${BACKLOG}`), { scaled: ['a'] }],
  [yaml(''), yaml('instances: 3, directory: /'), { changed: ['a'] }],
  [yaml('environment: {A: 1}'), yaml('environment: {A: 2}'), { changed: ['a'] }],
  [yaml(''), yaml('dependsOn: [b]'), { changed: ['a'] }],
  [yaml('maxRetries: 9'), yaml('maxRetries: 9', 'maxRetries: unlimited'), { changed: ['b'] }],
  [yaml(''), yaml('', 'listen: 80\nlogLevel: warn'), { needsNewContainer: ['--log-level', '--listen'] }],
  [ini('numprocs=2'), `; moved\n${ini('numprocs = 2\nstartsecs=1')}`, {}],
  [ini('numprocs=2'), ini('numprocs=5'), { scaled: ['a'] }],
  [ini('numprocs=2\nenvironment=N=%(numprocs)d'), ini('numprocs=5\nenvironment=N=%(numprocs)d'), { changed: ['a'] }],
  [ini('numprocs=2\nenvironment=N=0'), ini('numprocs=2\nenvironment=N=%(process_num)d'), { changed: ['a'] }],
  [ini(''), ini('stdout_logfile=/a'), { changed: ['a'] }],
  [ini(''), ini('[group:g]\nprograms=a'), { changed: ['a'] }],
  [ini('schedule=@daily'), ini('schedule=@daily\nstopsignal=TERM'), { changed: ['a'] }],
  [ini(''), ini('[supervisord]\npidfile=/p'), { needsNewContainer: ['pidfile'] }],
])('from %j to %j the difference is %j', (before, after, difference) => {
  expect(differenceOf(planFrom(before), planFrom(after))).toEqual({ ...NOTHING, ...difference });
});

test('a field that a program gains is compared without being listed', () => {
  const plan = planFrom(yaml(''));
  const withField = (value: number) => ({
    ...plan,
    programs: plan.programs.map((each) => ({ ...each, later: value })),
  });
  expect(differenceOf(withField(1), withField(2))).toEqual({ ...NOTHING, changed: ['a', 'b'] });
});

test("a reload takes the new programs, and keeps the supervisor's settings", () => {
  const [before, read] = [planFrom(yaml('', 'keepRuns: 3')), planFrom(yaml('instances: 2', 'listen: 80\ntimeout: 5'))];
  const applied = afterReload(before, read);
  const settings = { keepRuns: 3, listen: null, timeout: 5000 };
  expect(applied).toMatchObject({ settings, programs: [{ instances: 2, settings }, { settings }] });
  expect(differenceOf(applied, read)).toEqual({ ...NOTHING, needsNewContainer: ['--keep-runs', '--listen'] });
});

test('a relative path is read through a swapped link, as in a ConfigMap, and after a change of directory', () => {
  const root = mkdtempSync(join(tmpdir(), 'runagain-reread-'));
  const cwd = vi.spyOn(process, 'cwd').mockReturnValue(root);
  onTestFinished(() => {
    cwd.mockRestore();
    rmSync(root, { recursive: true });
  });
  const publish = (version: string) => {
    mkdirSync(join(root, version));
    writeFileSync(join(root, version, 'main.conf'), '[program:same]\ncommand=%(here)s/x\n[include]\nfiles=*.ini');
    writeFileSync(join(root, version, 'a.ini'), `[program:a]\ncommand=${version}`);
    symlinkSync(version, join(root, '..new'));
    renameSync(join(root, '..new'), join(root, '..data'));
  };
  publish('..1');
  for (const name of ['main.conf', 'a.ini']) symlinkSync(`..data/${name}`, join(root, name));
  const given = { words: ['--config', 'main.conf'], machine: thisMachine([]) };
  const before = planOf(given).plan;
  publish('..2');
  rmSync(join(root, '..1'), { recursive: true });
  cwd.mockReturnValue('/');
  expect(differenceOf(before, planOf(given).plan)).toEqual({ ...NOTHING, changed: ['a'] });
});
