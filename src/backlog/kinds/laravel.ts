import { prefixesFrom } from '../../config/workers/laravel.ts';
import type { Kind } from './kind.ts';

export const laravel: Kind = {
  prefixes: (given, variable) => (given === null ? prefixesFrom(variable) : [given]),
  keys: (prefix, queue) => ['', ':delayed', ':reserved'].map((suffix) => `${prefix}queues:${queue}${suffix}`),
  lua: `
    local function count(ready, delayed, reserved)
      return call('LLEN', ready) + due(delayed, now / 1000) + call('ZCARD', reserved)
    end`,
};
