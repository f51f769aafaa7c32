import { expect, test } from 'vitest';
import { readCall } from '../../src/supervisord/xml-rpc/read-call.ts';
import { writeCall } from '../../src/supervisord/xml-rpc/write.ts';

test('a call that is full of carriage returns has line feeds, and keeps one that is a reference', () => {
  const value = `<value>${'\r\n\r'.repeat(40_000)}&#13;</value>`;
  const { values } = readCall(
    `<methodCall><methodName>m</methodName><params><param>${value}</param></params></methodCall>`,
  );
  expect(values).toEqual([`${'\n'.repeat(80_000)}\r`]);
});

test('a long text is escaped throughout, wherever its slices end', () => {
  const { values } = readCall(writeCall('m', ['<&>\r\0\0😀a'.repeat(20_000)]));
  expect(values).toEqual(['<&>\r\ufffd\ufffd😀a'.repeat(20_000)]);
});
