import { expect, test } from 'vitest';
import { didYouMean, suggestionFor } from '../../../src/config/values/nearest.ts';

const KNOWN = ['hold', 'user', 'http', 'priority', 'restart', 'maxRetries', 'stopTimeout', 'timeout', 'instances'];

test.each<[string, string | undefined]>([
  ['restrat', 'restart'],
  ['hlod', 'hold'],
  ['usr', 'user'],
  ['retries', 'maxRetries'],
  ['MAX_RETRY', 'maxRetries'],
  ['stop-timout', 'stopTimeout'],
  ['hold-on-failure', 'hold'],
  ['schedule', undefined],
  ['pidfile', undefined],
  ['help', undefined],
  ['x', undefined],
  ['', undefined],
])('%j suggests %j', (word, meant) => {
  expect(suggestionFor(word, KNOWN)).toBe(meant);
});

test('with nothing near, or nothing known, a hint says something else', () => {
  expect([didYouMean('pidfile', KNOWN, 'See --help'), didYouMean('a', [], 'See --help')]).toEqual([
    'See --help',
    'See --help',
  ]);
});
