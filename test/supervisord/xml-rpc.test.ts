import fc from 'fast-check';
import { expect, test } from 'vitest';
import { printMoment, printUptime } from '../../src/supervisord/api/process-info.ts';
import { Fault, type Value } from '../../src/supervisord/faults.ts';
import { Malformed, readCall } from '../../src/supervisord/xml-rpc/read-call.ts';
import { readResponse } from '../../src/supervisord/xml-rpc/read-response.ts';
import { textsOf, writeCall, writeResponse } from '../../src/supervisord/xml-rpc/write.ts';

const responseTo = (answer: Parameters<typeof writeResponse>[0]): string =>
  [...textsOf(writeResponse(answer))].join('');

const callWith = (value: string) =>
  `<methodCall><methodName>m</methodName><params><param><value>${value}</value></param></params></methodCall>`;

test('any value comes back as it was written, markup and line ends included', () => {
  const text = fc.string({
    unit: fc.constantFrom(...'a <>&"\r\n\té'.split(''), '😀', ']]>', '<!DOCTYPE', '</string>', '&lt;'),
  });
  const { value } = fc.letrec<{ value: Value }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      text,
      fc.integer(),
      fc.boolean(),
      fc.array(tie('value')),
      fc.dictionary(text, tie('value')),
    ),
  }));
  fc.assert(
    fc.property(value, (each) => {
      expect(readResponse(responseTo(each))).toEqual(each);
      expect(readCall(writeCall('m', [each]))).toEqual({ method: 'm', values: [each] });
    }),
    { numRuns: 30 },
  );
});

test('a character that XML cannot hold is replaced, and a fault keeps its code and text', () => {
  expect(readResponse(responseTo('\x1b[31m\0'))).toBe('\ufffd[31m\ufffd');
  expect(readResponse(responseTo(new Fault(10, 'BAD_NAME: <x>')))).toMatchObject({
    faultCode: 10,
    message: 'BAD_NAME: <x>',
  });
});

test('an answer that is cut short is an error, and never a shorter list', () => {
  expect(() => readResponse(responseTo([{ a: 1 }, { a: 2 }]).slice(0, -130))).toThrow(/cut short/);
});

test("other clients' spellings are read", () => {
  const spellings = ['bare', '<i4> -7 </i4>', '<base64>w6k=</base64>', '<string><![CDATA[<a>]]></string>', '<string/>'];
  expect(spellings.map((each) => readCall(`\ufeff\r\n<?xml version="1.0"?>${callWith(each)}`).values[0])).toEqual([
    'bare',
    -7,
    'é',
    '<a>',
    '',
  ]);
});

test.each([
  [`<!DOCTYPE methodCall [<!ENTITY a "b">]>${callWith('&a;')}`, /DTD/],
  [callWith('&a;'), /not well-formed/],
  [callWith(`${'<array><data><value>'.repeat(16)}${'</value></data></array>'.repeat(16)}`), /more than 16 deep/],
  [callWith('<a>'.repeat(40_000)), /nested too deep/],
  [callWith('<int>seven</int>'), /number/],
  [callWith('<thing/>'), /type/],
  ['<methodCall/>', /methodName/],
  ['', /not well-formed/],
])('malformed call %# is refused with its cause', (text, cause) => {
  expect(() => readCall(text)).toThrow(Malformed);
  expect(() => readCall(text)).toThrow(cause);
});

test('uptimes and moments are printed as Python prints them', () => {
  expect([7, 36_610, 86_400, 183_845].map(printUptime)).toEqual([
    '0:00:07',
    '10:10:10',
    '1 day, 0:00:00',
    '2 days, 3:04:05',
  ]);
  expect([0, 12, 13].map((hour) => printMoment(new Date(2026, 2, 7, hour, 5)))).toEqual([
    'Mar 07 12:05 AM',
    'Mar 07 12:05 PM',
    'Mar 07 01:05 PM',
  ]);
});
