import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { configSchema } from '../../src/config/schema.ts';
import { DEFAULTS, read } from '../support/settings.ts';

const CLEAN = `restart: on-failure
maxRetries: 3
cleanExitCodes: [12]
signalGroup: true
rules:
  - name: Bad
    action: Fail
    onExitCodes: {operator: In, values: [78]}
`;
const range = (code: number) => [{ from: code, to: code }];
const rule = {
  name: 'Bad',
  action: 'Fail',
  onExitCodes: { operator: 'In', values: range(78) },
  onOutput: null,
  exitCode: null,
};
const settings = {
  ...DEFAULTS,
  restart: 'on-failure',
  maxRetries: 3,
  cleanExitCodes: range(12),
  signalGroup: true,
  rules: [rule],
};
const EXPECTED = { settings, problems: [], warnings: [] };
const utf16 = (text: string) => Buffer.from(text, 'utf16le');
const json = JSON.stringify(parse(CLEAN), null, '\t');

test.each(
  Object.entries({
    'the clean form': CLEAN,
    JSON: json,
    'JSON with comments and a $schema': json.replace(
      '{',
      '// note\n{ /* a\nb */ "$schema": "https://example.com/s", // more',
    ),
    'a byte-order mark': `\ufeff${CLEAN}`,
    CRLF: CLEAN.replaceAll('\n', '\r\n'),
    'UTF-16': utf16(`\ufeff${CLEAN.replaceAll('\n', '\r\n')}`),
    'big-endian UTF-16': utf16(`\ufeff${CLEAN}`).swap16(),
    comments: `# top\n${CLEAN.replaceAll('\n', ' # why\n')}`,
    'a leading and a closing ---': `---\n${CLEAN}---\n`,
    'kebab-case keys': CLEAN.replace(/([a-z])([A-Z])/g, (_, a, b) => `${a}-${b.toLowerCase()}`),
    'snake_case keys': CLEAN.replace(/([a-z])([A-Z])/g, (_, a, b) => `${a}_${b.toLowerCase()}`),
    'quoted numbers': CLEAN.replace(/\d+/g, '"$&"'),
    'whole numbers written as 3.0': CLEAN.replace(/\d+/g, '$&.0'),
    'single values for lists': CLEAN.replace(/[[\]]/g, '').replace('  - ', '    '),
    'any letter case': CLEAN.toUpperCase().replace('BAD', 'Bad'),
    "Kubernetes' spellings": CLEAN.replace('on-failure', 'OnFailure')
      .replace('Fail\n', 'FailJob\n')
      .replace('{op', '{containerName: main, op'),
    'a block value': CLEAN.replace('3', '|\n  3'),
    'keys with no value': `${CLEAN}timeout:\nbackoff: ~\n`,
    'an alias': CLEAN.replace('true', '&yes true').concat('terminationOutput: *yes\n'),
  }),
)('a file with %s gives the same settings', (_form, file) => {
  expect(read({ file })).toEqual(EXPECTED);
});

test('UTF-16 with no byte-order mark is named as the cause', () => {
  for (const file of [utf16(CLEAN), utf16(`# é\n${CLEAN}`).swap16()])
    expect(read({ file }).problems).toEqual([
      expect.stringMatching(/UTF-16 with no byte-order mark.*Save it as UTF-8/),
    ]);
});

test.each(
  Object.entries({
    'as they are': (value: string) => value,
    'in any letter case': (value: string) => value.toUpperCase().replace('BAD', 'Bad'),
    'with spaces': (value: string) => `  ${value} `,
    'with a final newline': (value: string) => `${value}\r\n`,
    'in double quotes': (value: string) => `"${value}"`,
    'in single quotes': (value: string) => `'${value}'`,
  }),
)('variables %s give the same settings', (_form, dress) => {
  const values = {
    RESTART: 'OnFailure',
    MAX_RETRIES: '3',
    CLEAN_EXIT_CODES: '12',
    SIGNAL_GROUP: 'true',
    RULE: 'Bad:78:Fail',
    TIMEOUT: '',
  };
  const variables = Object.fromEntries(
    Object.entries(values).map(([name, value]) => [`RUNAGAIN_${name}`, dress(value)]),
  );
  expect(read({ variables })).toEqual(EXPECTED);
});

test('every way to say yes and no', () => {
  const meanings = 'true 1 yes on false 0 no off'
    .split(' ')
    .map((word) => read({ file: `keepLeftovers: ${word}` }).settings.keepLeftovers);
  expect(meanings).toEqual([true, true, true, true, false, false, false, false]);
});

test.each(['', '\n', '# nothing\n', '---\n', '{}', '\ufeff'])('the empty file %j gives the defaults', (file) => {
  expect(read({ file })).toEqual({ settings: DEFAULTS, problems: [], warnings: [] });
});

test('an empty variable is unset, and a list is replaced whole', () => {
  const found = read({
    file: 'maxRetries: 1\ncleanExitCodes: [1, 2]',
    variables: { RUNAGAIN_MAX_RETRIES: '', RUNAGAIN_CLEAN_EXIT_CODES: '3' },
  });
  expect(found.settings).toMatchObject({ maxRetries: 1, cleanExitCodes: range(3) });
});

test('a default gives way to a setting that it would contradict', () => {
  expect(read({ file: 'backoff: 5m' })).toMatchObject({ settings: { backoffMax: 300_000 }, problems: [] });
  expect(read({ file: 'backoffMax: 10ms' })).toMatchObject({ settings: { backoff: 10 }, problems: [] });
});

const aliasBomb = Array.from(
  { length: 30 },
  (_, n) =>
    `k${n}: &a${n} [${
      n
        ? Array(9)
            .fill(`*a${n - 1}`)
            .join()
        : 'x'
    }]`,
).join('\n');

test.each(
  (
    [
      ['\nmaxRetrys: 1', /^c.yaml:2 .*Did you mean maxRetries\?/],
      ['maxRetries: 1\nmax_retries: 2', /^c.yaml:2 .*duplicate key/],
      ['{"hold": "never",\n"hold": "always"}', /^c.yaml:2 .*duplicate key/],
      ['jitter: 0.1', /ambiguous. Write 10% or 0.1%/],
      ['maxRetries: -1', /out of range/],
      ['stopExitCode: 256', /out of range/],
      ['timeout: 0', /out of range/],
      ['listen: 70000', /out of range/],
      ['stopOn: KILL', /cannot be sent/],
      ['backoff: [1s, 2s]', /found a list/],
      ['backoff: 2m\nbackoffMax: 1m', /^c.yaml:1 .*contradicts c.yaml:2/],
      ['restartOn: TERM', /contradicts the default --stop-on/],
      ['stopOn: HUP\nrewrite: "HUP:0"', /dropped signal/],
      ['rewrite: ["HUP:USR1", "HUP:USR2"]', /two ways/],
      ['rules: {action: Fail, exitCode: 0}', /never exits 0/],
      ['rules: {action: Ignore, exitCode: 2}', /contradicts action Ignore/],
      ['rules: {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}', /does not see its pod's conditions/],
      ['rules: {name: A}', /no action/],
      ['rules: {action: Fail, onExitCodes: {operator: In, values: []}}', /no exit codes/],
      ['rules: ["A:1:Fail", "A:2:Fail"]', /used twice/],
      ['rules: ["1:1:Fail", ":2:Fail"]', /another rule's index/],
      ['rules: bad-name:1:Fail', /cannot be part of a Kubernetes reason/],
      [`rules: ${'A'.repeat(120)}:1:Fail`, /119 characters at most/],
      ['rules: 78:Fail', /not NAME:CODES:ACTION/],
      ['hold: [never', /^c.yaml:1: not valid YAML/],
      ['RUNAGAIN_HOLD=never', /expected "key: value"/],
      ['hold: never\n---\nhold: always', /second document/],
      [Buffer.from('hold: \xe9', 'latin1'), /not UTF-8/],
      ['#'.repeat(1024 * 1024 + 1), /larger than 1 MiB/],
      [aliasBomb, /aliases expand/],
      ['rules: &a [*a]', /no finished anchor/],
      ['['.repeat(1_000_000), /nesting goes deeper/],
      ['- '.repeat(500_000), /nesting goes deeper/],
      [`stopOn: [${'1,'.repeat(500_000)}]`, /far more in it/],
    ] as const
  ).map(([file, problem]) => ({ file, problem })),
)('a file is refused with $problem', ({ file, problem }) => {
  expect(read({ file }).problems).toEqual([expect.stringMatching(problem)]);
});

test('the schema accepts what the example holds, and catches mistakes', () => {
  const isValid = new Ajv({ allowUnionTypes: true }).compile(configSchema());
  const example = readFileSync(new URL('../../examples/runagain.yaml', import.meta.url), 'utf8');
  expect(read({ file: example }).problems).toEqual([]);
  const files = [
    CLEAN,
    example,
    'maxRetries: unlimited',
    'maxRetrys: 1',
    'restart: sometimes',
    'maxRetries: -1',
    'rules: [{name: A}]',
  ];
  expect(files.map((file) => isValid(parse(file)))).toEqual([true, true, true, false, false, false, false]);
});

test.each([
  [`{"afterRun": 'rm -f /tmp/a/*.x /tmp/a/*/b'}`, 'rm -f /tmp/a/*.x /tmp/a/*/b'],
  [`{ // it's a note\n"afterRun": 'echo ''//'' /* a */' /* b */}`, "echo '//' /* a */"],
  [`{"afterRun": "a \\" // b /* c */", // d\n}`, 'a " // b /* c */'],
  [`{"hold": never, # a /* b\n"afterRun": curl http://host/a/*/b // c\n}`, 'curl http://host/a/*/b'],
  [`/* a */ {"maxRuns":/* b */1// c\n, "afterRun": "true"}`, 'true'],
])('in %j, only the comments are left out', (file, afterRun) => {
  expect(read({ file })).toMatchObject({ settings: { afterRun }, problems: [] });
});

test('a number in exponent form, as Helm writes it, is taken wherever it is exact', () => {
  const file = 'maxMemory: 5.36870912e+08\nlogMaxSize: 1e6\nmaxRuns: 1e+06\ntimeout: 2.592e+06\njitter: 1e1';
  const expected = { maxMemory: { bytes: 2 ** 29 }, logMaxSize: 1e6, maxRuns: 1e6, timeout: 2.592e9, jitter: 10 };
  expect(read({ file })).toMatchObject({ settings: expected, problems: [] });
  for (const text of ['1.5e+00', '1e+30', '1e-999', '1.00000000000000000001e+06']) {
    expect(read({ file: `maxRetries: ${text}\nmaxMemory: ${text}` }).problems, text).toHaveLength(2);
  }
});

test("a Job's FailIndex finishes as Fail does", () => {
  expect(read({ file: CLEAN.replace('Fail\n', 'FailIndex\n') })).toEqual(EXPECTED);
});

test.each([
  ['list items', `stopOn: "${'x,'.repeat(200_000)}"`],
  ['rules', `rules: "${'x;'.repeat(200_000)}"`],
  ['keys', Array.from({ length: 500 }, (_, index) => `k${index}: 1`).join('\n')],
])('of very many bad %s, the first 20 are reported', (_what, file) => {
  const { problems } = read({ file });
  expect([problems.length, problems.at(-1)]).toEqual([20, expect.stringContaining('There are more')]);
});

test.each([
  [`\`\`\`yaml\n${CLEAN}\`\`\``, /Line 1 is a Markdown code fence/],
  [CLEAN.replace('maxRetries: ', 'maxRetries:\u00a0'), /Line 2 has a no-break space/],
  [CLEAN.replace('    action', '\taction'), /Line 7 is indented with a tab/],
])('a pasted file that does not parse is told why: %#', (file, cause) => {
  const { problems } = read({ file });
  expect(problems[0]).toMatch(cause);
  expect(problems.join()).not.toContain('cleanExitCodes');
});
