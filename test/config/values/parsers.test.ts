import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Findings } from '../../../src/config/values/raw-setting.ts';
import { OPTIONS } from '../../../src/config/options/options.ts';
import { printRule } from '../../../src/config/values/rules.ts';
import * as is from '../../../src/config/values/syntaxes.ts';
import { listOf, scalar, type ValueType } from '../../../src/config/values/value-type.ts';
import { read, seeded } from '../../support/settings.ts';

const codes = listOf(is.codeRange);
const TYPES = { duration: scalar(is.duration), size: scalar(is.sizeFrom(0)), signal: scalar(is.signal), codes };
type Kind = keyof typeof TYPES;

function parse(type: ValueType<unknown>, text: string): unknown {
  const findings = new Findings();
  return type.read({ where: 'here', text }, findings) ?? findings.problems.join('\n');
}

test.each<[Kind, Record<string, number>]>([
  [
    'duration',
    {
      '500ms': 500,
      '30s': 30_000,
      '1m30s': 90_000,
      '1M 30S': 90_000,
      '2h': 7_200_000,
      '1d': 86_400_000,
      '1.5s': 1500,
      2: 2000,
      '.5': 500,
    },
  ],
  [
    'size',
    {
      '512Mi': 2 ** 29,
      '512M': 512e6,
      '512MB': 512e6,
      '512 mib': 2 ** 29,
      '1.5Gi': 1.5 * 2 ** 30,
      '1g': 1e9,
      100: 100,
    },
  ],
  ['signal', { TERM: 15, SIGTERM: 15, term: 15, 15: 15, 'RTMIN+3': 37, 'SIGRTMAX-1': 63 }],
])('%s has the values of the contract', (kind, values) => {
  expect(Object.fromEntries(Object.keys(values).map((text) => [text, parse(TYPES[kind], text)]))).toEqual(values);
});

test('a code list takes codes, ranges and signals', () => {
  expect(codes.print(parse(codes, '0, 12,64 - 78 SIGTERM,RTMAX-1') as is.CodeRange[])).toBe('0,12,64-78,143,191');
});

test.each<[Kind, RegExp, string[]]>([
  ['duration', /ambiguous/, ['1,5s', '1,000']],
  ['duration', /not a duration/, ['1m30', '30s1m', '5 minutes', '1e3', 's', '0x10', 'Infinity']],
  ['duration', /negative|too long|too short/, ['-1s', '9999d', '0.1ms']],
  ['size', /ambiguous/, ['512m', '1,5Gi']],
  ['size', /not a size|no unit|too large/, ['10 potatoes', '1.5', '1i', '9999Ti']],
  ['signal', /not a signal/, ['0', '65', 'TERMINATE', 'RTMIN+31', 'RTMAX-31', 'SIG']],
  ['codes', /out of range|backwards|not an exit code/, ['256', '78-64', '1,two', '-1', '1.5']],
])('%s refuses with %s', (kind, complaint, texts) => {
  for (const text of texts) expect(parse(TYPES[kind], text), text).toMatch(complaint);
});

const code = fc.nat(255);
const ranges = (minLength: number) =>
  fc.array(
    fc.tuple(code, code).map((ends) => ({ from: Math.min(...ends), to: Math.max(...ends) })),
    { minLength },
  );

test.each<[Kind, fc.Arbitrary<unknown>]>([
  ['duration', fc.nat(3650 * 86_400).chain((seconds) => fc.constantFrom(seconds, seconds * 1000))],
  [
    'size',
    fc.tuple(fc.nat(1023), fc.constantFrom(1, 1000, 1024, 1e6, 2 ** 20, 2 ** 40, 999_983)).map(([a, b]) => a * b),
  ],
  ['signal', fc.integer({ min: 1, max: 64 })],
  ['codes', ranges(0)],
])('printing a %s and parsing it gives the same value', (kind, values) => {
  const type: ValueType<unknown> = TYPES[kind];
  fc.assert(
    fc.property(values, (value) => {
      expect(parse(type, type.print(value))).toEqual(value);
    }),
    seeded(2000),
  );
});

test('printing a rule and parsing it gives the same rule', () => {
  const maybe = <T>(values: fc.Arbitrary<T>) => fc.option(values, { freq: 2 });
  const rules = fc
    .record({
      name: fc.stringMatching(/^[A-Z][\w,:]{0,30}\d$/),
      action: fc.constantFrom('Restart', 'Ignore', 'Count', 'Fail', 'Succeed'),
      onExitCodes: maybe(fc.record({ operator: fc.constantFrom('In', 'NotIn'), values: ranges(1) })),
      onOutput: maybe(fc.string({ unit: 'grapheme' }).map((text) => `x${text}x`)),
      exitCode: maybe(fc.integer({ min: 1, max: 255 })),
    })
    .map((rule) => ({ ...rule, exitCode: rule.action === 'Fail' ? rule.exitCode : null }));
  fc.assert(
    fc.property(rules, (rule) => {
      expect(read({ file: `rules:\n- ${printRule(rule)}` }).settings.rules).toEqual([rule]);
    }),
    seeded(2000),
  );
});

test('no text crashes any option: it gives a value or a problem', () => {
  const pieces = fc.constantFrom(
    ...'1 0 .5 - , : ; % m s Mi SIG RTMIN + Fail none " [ ] \n 9999999999 constructor'.split(' '),
    ' ',
  );
  const texts = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.array(pieces).map((parts) => parts.join('')),
  );
  fc.assert(
    fc.property(texts, (text) => {
      for (const { type } of Object.values(OPTIONS)) {
        const findings = new Findings();
        const value = type.read({ where: 'here', text }, findings);
        expect([value === undefined, Number.isNaN(value)]).toEqual([findings.problems.length > 0, false]);
      }
    }),
    seeded(3000),
  );
});

test('no file crashes the reader', () => {
  const pieces = fc.constantFrom(
    ...'rules backoff action onExitCodes __proto__ : - [ ] { } , & * a ? ! | > " # --- 1 <<'.split(' '),
    ': ',
    '\n',
    '\n  ',
    ' ',
  );
  const files = fc.oneof(
    fc.uint8Array(),
    fc.array(pieces, { maxLength: 30, size: 'max' }).map((parts) => parts.join('')),
  );
  fc.assert(
    fc.property(files, (file) => read({ file }).problems.every((problem) => problem.startsWith('c.yaml'))),
    seeded(10_000),
  );
});
