import { expect, test } from 'vitest';
import { multicall } from '../../src/supervisord/api/multicall.ts';

const calls = (count: number) => Array<string>(count).fill('');

test('only 128 multicalls go on at once', async () => {
  const going = calls(128).map(() => multicall(calls(2), async () => true));
  await expect(multicall([], async () => true)).rejects.toThrow('128 multicalls are still going on');
  await Promise.all(going);
  expect(await multicall(calls(1), async () => true)).toEqual([true]);
});

test('multicalls share one limit on their results, and give it back', async () => {
  const log = 'x'.repeat(3.5 * 1024 * 1024);
  const holding = calls(5).map(() => multicall(calls(3), async () => log));
  await new Promise(setImmediate);
  expect(await multicall(calls(1), async () => true)).toEqual([
    { faultCode: 30, faultString: expect.stringContaining('16 MiB') },
  ]);
  await Promise.all(holding);
  expect(await multicall(calls(1), async () => true)).toEqual([true]);
});
