// The Lua script that reads a backlog from Redis, and the keys that it is given.
import type { Settings } from '../config/options/options.ts';
import { bullmq } from './kinds/bullmq.ts';
import { celery } from './kinds/celery.ts';
import type { Kind, Variable } from './kinds/kind.ts';
import { laravel } from './kinds/laravel.ts';
import { list } from './kinds/list.ts';
import { messenger } from './kinds/messenger.ts';
import { rq } from './kinds/rq.ts';
import { sidekiq } from './kinds/sidekiq.ts';

export type Backlog = NonNullable<Settings['backlog']>;

const KINDS: Readonly<Record<Backlog['kind'], Kind>> = { laravel, messenger, sidekiq, celery, bullmq, rq, list };

// `now` is our clock, in milliseconds: it is the workers that decide when a job is due, and they share it.
const PRELUDE = `
  local now, queues = tonumber(ARGV[1]), {}
  for index = 2, #ARGV do queues[ARGV[index]] = true end

  -- The most entries that are looked at in one key, so that a long queue costs no more than a short one.
  local SAMPLE = 200
  local function scaled(found, sampled, all) return sampled > 0 and math.ceil(found * all / sampled) or 0 end

  local function call(command, key, ...)
    local reply = redis.pcall(command, key, ...)
    if type(reply) ~= 'table' or not reply.err then return reply end
    if not reply.err:find('WRONGTYPE') then error(reply.err, 0) end
    error('WRONGTYPE the key ' .. key .. ' is a ' .. redis.call('TYPE', key).ok, 0)
  end

  local function score(number) return string.format('%.3f', number) end
  local function due(key, latest) return call('ZCOUNT', key, '-inf', score(latest)) end

  local function decode(text)
    local _, value = pcall(cjson.decode, text)
    return type(value) == 'table' and value or {}
  end
`;

const summing = (own: number, each: number, hasShared: boolean): string => `
  local isRead, result = pcall(function()
    local total = 0
    for first = 1, ${own}, ${each} do total = total + count(unpack(KEYS, first, first + ${each - 1})) end
    return ${hasShared ? `countShared(total, unpack(KEYS, ${own + 1}))` : 'total'}
  end)
  return isRead and result or redis.error_reply(type(result) == 'table' and result.err or result)
`;

export interface Script {
  /** Its arguments are the time, and then the queues. */
  readonly lua: string;
  readonly keys: readonly string[];
  readonly queues: readonly string[];
}

export function scriptOf(backlog: Backlog, givenPrefix: string | null, variable: Variable): Script {
  const kind = KINDS[backlog.kind];
  const queues = [...new Set(backlog.queues)];
  const prefixes = kind.prefixes(givenPrefix, variable);
  const own = prefixes.flatMap((prefix) => queues.flatMap((queue) => kind.keys(prefix, queue)));
  const shared = prefixes.flatMap((prefix) => kind.sharedKeys?.(prefix) ?? []);
  const lua = PRELUDE + kind.lua + summing(own.length, kind.keys('', '').length, shared.length > 0);
  return { lua, keys: [...own, ...shared], queues };
}
