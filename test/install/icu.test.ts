import { expect, test } from 'vitest';
import { blankUnneededIcuData } from '../../src/install/icu.ts';

const HEADER = Buffer.from(`2000da271400000000000200436d6e4401${'00'.repeat(15)}`, 'hex');
const CODE = Buffer.from('code');
const TABLE = CODE.length + HEADER.length;
const KEPT = ['coll/root.res', 'en.res', 'en_US.res', 'ibm-5348_P100-1997.cnv', 'res_index.res', 'root.res'];
const UNNEEDED = ['brkitr/cjdict.dict', 'de.res', 'en_GB.res', 'gb18030.cnv', 'zone/fr_CA.res'];
const LAST = ['zoneinfo64.res', 'zu.res'];

/** A program with a package of ICU's data in it. Each item's data is its name in angle brackets. */
function programWith(names: readonly string[]): Buffer {
  const table = Buffer.alloc(4 + names.length * 8);
  const parts = [...names.map((name) => `icudt78l/${name}\0`), ...names.map((name) => `<${name}>`)];
  const offsetOf = (index: number): number => table.length + parts.slice(0, index).join('').length;
  table.writeUInt32LE(names.length);
  for (const index of names.keys()) {
    table.writeUInt32LE(offsetOf(index), 4 + index * 8);
    table.writeUInt32LE(offsetOf(names.length + index), 8 + index * 8);
  }
  return Buffer.concat([CODE, HEADER, table, Buffer.from(parts.join('')), CODE]);
}

const usual = (): Buffer => programWith([...UNNEEDED, ...KEPT, ...LAST]);

test('it blanks what is not needed, and the table lists what is left', () => {
  const program = usual();
  expect(blankUnneededIcuData(program)).toBe(true);
  const listed = Array.from({ length: program.readUInt32LE(TABLE) }, (_none, index) =>
    program.toString('latin1', TABLE + program.readUInt32LE(TABLE + 8 + index * 8)).split('>', 1),
  );
  expect(listed.flat()).toEqual([...KEPT, ...LAST].map((name) => `<${name}`));
  expect(UNNEEDED.filter((name) => program.includes(`<${name}>`))).toEqual([]);
  expect(program.subarray(-CODE.length)).toEqual(CODE);
});

function changed(at: number, value: number): Buffer {
  const program = usual();
  program.writeUInt32LE(value, at);
  return program;
}

test.each([
  ['no data', Buffer.from('a Node that loads libicudata.so')],
  ['two packages', Buffer.concat([usual(), usual()])],
  ['another version of the format', changed(CODE.length + 16, 2)],
  ['no time zones', programWith([...UNNEEDED, ...KEPT])],
  ['a table that is cut short', usual().subarray(0, TABLE + 2)],
  ['a count that is too large', changed(TABLE, 1e9)],
  ['a name outside the file', changed(TABLE + 4, 1e9)],
  ['data outside the file', changed(TABLE + 8, 1e9)],
  ['data out of order', changed(TABLE + 16, 200)],
])('a Node with %s is left whole', (_what, program) => {
  const before = Buffer.from(program);
  expect([blankUnneededIcuData(program), program.equals(before)]).toEqual([false, true]);
});
