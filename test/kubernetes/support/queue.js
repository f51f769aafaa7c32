// The Redis that the example consumer takes its jobs from.
import { execute } from './execute.js';

export const redis = async (...args) => (await execute('redis-cli', args)).trim();

export const ids = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

export const doneOf = async (prefix) =>
  (await redis('lrange', 'done', '0', '-1')).split('\n').filter((id) => id.startsWith(prefix));
