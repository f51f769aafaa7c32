import { expect, test } from 'vitest';
import { readEnvFile } from '../../../src/config/sources/env-file.lazy.ts';

function read(content: string | Buffer) {
  const reading = readEnvFile('.env', {
    isFile: () => true,
    readFile: () => Buffer.from(content),
    variable: (name) => (name === 'OUTER' ? 'container' : undefined),
  });
  return typeof reading === 'string' ? reading : { ...Object.fromEntries(reading.values), doubts: reading.doubts };
}

const CLEAN = 'A=1\nB="two words"\nC=\n';

test.each(
  Object.entries({
    'nothing special': CLEAN,
    CRLF: CLEAN.replaceAll('\n', '\r\n'),
    'a byte-order mark': `\ufeff${CLEAN}`,
    "PowerShell's UTF-16": Buffer.from(`\ufeff${CLEAN}`, 'utf16le'),
    export: CLEAN.replace(/^(?=.)/gm, 'export '),
    'spaces and comments': `  # top\n \n${CLEAN.replaceAll('=', ' = ').replaceAll('\n', ' # why\n\t')}`,
    'no last line end': CLEAN.trim(),
  }),
)('a file with %s gives the same variables', (_form, content) => {
  expect(read(content)).toEqual({ A: '1', B: 'two words', C: '', doubts: [] });
});

test('${NAME} is filled in outside single quotes, and a value may have several lines', () => {
  expect(read('A=1\nB="${A} ${OUTER} ${UNSET} $A"\nC=\'${A}\'\nD="x\ny\nz"\n')).toEqual({
    A: '1',
    B: '1 container ${UNSET} $A',
    C: '${A}',
    D: 'x\ny\nz',
    doubts: [],
  });
});

test('a line that is ignored or cut short is named, and its value is not', () => {
  expect(read('A=1\nB hunter22\nC=hunter#22\nD="hunter22\n')).toMatchObject({
    doubts: [
      'line 2 is not NAME=value, and is ignored',
      'line 3: the value of C ends at its "#". Put the value in quotes',
      'line 4: the value of D keeps its quote. Put it between two plain quotes',
    ],
  });
});

test('a file that is too large, or grows so, is refused', () => {
  const doubling = Array.from({ length: 40 }, (_each, at) => `V${at + 1}=\${V${at}}\${V${at}}\n`).join('');
  expect([read('A=1\n'.repeat(300_000)), read(`V0=x\n${doubling}`)]).toEqual(
    Array(2).fill(expect.stringContaining('1 MiB')),
  );
});

test("one of runagain's own variables is named, since the file sets no option", () => {
  expect(read('RUNAGAIN_INSTANCES=3')).toMatchObject({
    doubts: [expect.stringMatching(/^RUNAGAIN_INSTANCES does not/)],
  });
});
