import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { commandOf } from '../../../src/config/plan/instance-command.ts';
import { configSchema } from '../../../src/config/schema.ts';
import { splitWords } from '../../../src/config/values/words.ts';
import { planOf, seeded } from '../../support/settings.ts';

const EXAMPLE = readFileSync(new URL('../../../examples/programs.yaml', import.meta.url), 'utf8');
const fileOf = (programs: object, top: object = {}) => JSON.stringify({ ...top, programs });

test.each([
  ['YAML', EXAMPLE],
  ['JSON', JSON.stringify(parse(EXAMPLE))],
])('the example, as %s, gives its two programs', (_form, file) => {
  const { plan, problems, warnings } = planOf({ file });
  expect([problems, warnings, plan.isPool, plan.settings.prefix]).toEqual([[], [], true, true]);
  expect(plan.programs).toMatchObject([
    { name: 'mail', instances: 4, priority: 999, settings: { user: 'www-data', essential: true } },
    { name: 'scheduler', instances: 1, priority: 10, settings: { maxMemory: null, essential: false } },
  ]);
  expect(commandOf(plan.programs[0]!, 3, 1)).toEqual({
    arguments: ['php', 'artisan', 'queue:work', '--queue=mail', '--max-jobs=500'],
    variables: ['QUEUE=mail'],
    directory: '/app',
    heartbeatFile: null,
  });
});

test("a program's key beats a flag, which beats a variable, which beats the top of the file", () => {
  const { plan } = planOf({
    file: fileOf({ a: { command: 'x', maxRuns: 1 } }, { maxRuns: 4, maxRetries: 4, jitter: 4, stopSignal: 4 }),
    variables: { RUNAGAIN_MAX_RUNS: '3', RUNAGAIN_MAX_RETRIES: '3', RUNAGAIN_JITTER: '3' },
    words: ['--max-runs', '2', '--max-retries', '2'],
  });
  expect(plan.programs[0]?.settings).toMatchObject({ maxRuns: 1, maxRetries: 2, jitter: 3, stopSignal: 4 });
});

test('programs share a memory budget only where they inherit it, even in a file of one line', () => {
  const [inherits, own] = [{ command: 'x' }, { command: 'x', maxMemory: '50%' }];
  const { plan } = planOf({ file: fileOf({ a: inherits, b: inherits, c: own, d: own }, { maxMemory: '50%' }) });
  const origins = plan.programs.map((program) => program.origins.maxMemory);
  expect(origins.map((origin) => origins.indexOf(origin))).toEqual([0, 0, 2, 3]);
});

test('a COMMAND runs in place of the programs, once, even if they have a mistake', () => {
  const { plan, problems } = planOf({ file: fileOf({ a: {} }, { instances: 4, timeout: 2 }), words: ['bash'] });
  expect([problems, plan.isPool]).toEqual([[], false]);
  expect(plan.programs).toMatchObject([{ name: 'main', instances: 1, settings: { once: true, timeout: 2000 } }]);
});

test('values are kept as written, and programs can share keys with <<', () => {
  const file = `programs:
  a: &base
    command: [echo, 010, null, "", é, "$(RUNAGAIN_INSTANCE)"]
    environment: {A: no, B: 1e3, C: "", D: " 'd' ", E: "h$(RUNAGAIN_INSTANCE)"}
    heartbeatFile: h$(RUNAGAIN_INSTANCE)
    directory: /a
  b: {<<: *base, directory: /b, priority: -1}`;
  const { plan, problems } = planOf({ file });
  expect([problems, plan.programs[1]?.priority]).toEqual([[], -1]);
  expect(commandOf(plan.programs[1]!, 2, 1)).toEqual({
    arguments: ['echo', '010', 'null', '', '\xc3\xa9', '2'],
    variables: ['A=no', 'B=1e3', 'C=', "D= 'd' ", 'E=h2'],
    directory: '/b',
    heartbeatFile: '/b/h2',
  });
});

test.each<[string, RegExp]>([
  ...['|', '&&', ';', '>', '&', '<'].map((operator): [string, RegExp] => [
    fileOf({ a: { command: `x SECRET ${operator} y` } }),
    /\(a.command\): the command has an unquoted .* sh -c/,
  ]),
  [fileOf({ a: { command: 'x 2>&1' } }), /unquoted ">"/],
  [fileOf({ a: { command: 'x "SECRET' } }), /unclosed quote/],
  [fileOf({ a: { command: 'A=SECRET x' } }), /under "environment:"/],
  [fileOf({ a: { command: 'x\u00a0y' } }), /no-break space/],
  [fileOf({ a: { command: [] } }), /is empty/],
  ['programs: {a: {command: [x, SECRET: y]}}', /Put quotes around/],
  [fileOf({ a: { instances: 2 } }), /a has no command/],
  [fileOf({ a: 'x SECRET' }), /needs keys of its own/],
  [fileOf([{ command: 'x' }]), /programs, by name/],
  [fileOf({}), /programs, by name/],
  [fileOf({ a: { command: 'x', listen: 80 } }), /listen is about the supervisor/],
  [fileOf({ a: { command: 'x', enviroment: {} } }), /Did you mean environment\?/],
  [fileOf({ a: { command: 'x', environment: 'A=SECRET' } }), /"NAME: value"/],
  ['programs: {a: {command: x, environment: {A=SECRET}}}', /"NAME: value"/],
  ['programs: {a: {command: x, environment: {A:SECRET}}}', /"NAME: value"/],
  [fileOf({ a: { command: 'x', environment: ['A=SECRET', 'A=2'] } }), /A is set twice/],
  [fileOf({ a: { command: 'x' } }, { directory: '/' }), /belongs to one program/],
  ['programs:\n a: {command: x}\n a: {command: y}', /^c.yaml:3 .*the program at c.yaml:2/],
  ...['a:b', 'a b', '-a', '../a', 'a"', 'a\nb', ''].map((name): [string, RegExp] => [
    fileOf({ [name]: { command: 'x' } }),
    /cannot be used as a name/,
  ]),
  [fileOf({ 7: { command: 'x' } }), /an instance's number/],
  [fileOf({ a: { command: 'x' }, b: { command: 'x' } }, { instances: 129 }), /258 instances in all/],
  [fileOf({ a: { command: 'x' }, b: { command: 'x' } }, { heartbeatFile: '/h' }), /a and b would share a heartbeat/],
  [fileOf({ a: { command: 'x' }, b: { command: 'x' } }, { backoff: 9, backoffMax: 1 }), /contradicts/],
])('%j is refused with %s', (file, problem) => {
  const { problems } = planOf({ file });
  expect(problems).toEqual([expect.stringMatching(problem)]);
  expect(problems[0]).not.toContain('SECRET');
});

test('a command is split as sh splits it', () => {
  const piece = fc.constantFrom(
    'a',
    ' ',
    ' ',
    '\t',
    '#',
    "''",
    "' \\\"'",
    '"a \\" \\\\ \\$ \\q\\\n\'"',
    '\\ ',
    "\\'",
    '\\\n',
  );
  const pieces = fc.sample(fc.array(piece), seeded(300));
  const commands = pieces
    .map((parts) => `x ${parts.join('').replace(/#.*\n[^]*/, '#')}`)
    .filter((text) => !/#.*["\\]/.test(text));
  const script = commands.map((command) => `printf '%s\\0' ${command}\nprintf '\\1'\n`).join('');
  const expected = execFileSync('sh', { input: script, encoding: 'utf8' }).split('\x01').slice(0, -1);
  expect(
    commands.map((command) =>
      splitWords(command, 'shell')
        .map(({ text }) => `${text}\0`)
        .join(''),
    ),
  ).toEqual(expected);
});

test('the schema accepts the example, and catches mistakes in a program', () => {
  const isValid = new Ajv({ allowUnionTypes: true }).compile(configSchema());
  const programs = [
    { a: {} },
    { a: { command: 'x', listen: 80 } },
    { a: { command: 'x', instances: 0 } },
    { 7: { command: 'x' } },
  ];
  expect([parse(EXAMPLE), ...programs.map((each) => ({ programs: each }))].map((file) => isValid(file))).toEqual([
    true,
    false,
    false,
    false,
    false,
  ]);
});
