import { expect, test } from 'vitest';
import { table } from '../../src/report/table.ts';

test('the widest column is wrapped at spaces, and a long word stays whole', () => {
  const rows = [
    ['NAME', 'WHY', 'CODE'],
    ['mail', 'as many as the backlog needs just now', '1'],
  ];
  expect(table(rows, 32)).toBe(
    'NAME  WHY                   CODE\nmail  as many as the        1\n      backlog needs just\n      now\n',
  );
  expect(table([['once', `/${'a'.repeat(40)} is there`]], 32)).toBe(`once  /${'a'.repeat(40)}\n      is there\n`);
  expect(table(rows)).toContain('as many as the backlog needs just now  1');
});
