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

// Dragonfly refuses a key that the script was not given, unless this is its first line. To Redis it is a comment.
const ALLOW_OTHER_KEYS = '--!df flags=allow-undeclared-keys\n';

// `now` is our clock, in milliseconds: it is the workers that decide when a job is due, and they share it.
const PRELUDE = `
  local now, queues = tonumber(ARGV[1]), {}
  for index = 2, #ARGV do queues[ARGV[index]] = true end

  -- A script blocks all of Redis, and an entry's size is known only once it is read. So the entries of a key are read
  -- one at a time, until there have been SAMPLE of them or SAMPLE_BYTES. \`nextEntries\` gives nil at the end of the key.
  local SAMPLE, SAMPLE_BYTES, bytesRead = 200, 65536, 0
  local function sample(nextEntries)
    local entries, limit = {}, bytesRead + SAMPLE_BYTES
    while #entries < SAMPLE and bytesRead < limit do
      local more = nextEntries(#entries)
      if not more then return entries, true end
      for _, entry in ipairs(more) do entries[#entries + 1], bytesRead = entry, bytesRead + #entry end
    end
    return entries, false
  end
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
  return isRead and {result, bytesRead} or redis.error_reply(type(result) == 'table' and result.err or result)
`;

export interface Script {
  /** Its arguments are the time, and then the queues. It returns the backlog, and the bytes of jobs that it has read. */
  readonly lua: string;
  readonly keys: readonly string[];
  readonly queues: readonly string[];
}

/** `given` is --backlog-prefix, or the prefixes that a known worker is known to use. */
export function scriptOf(backlog: Backlog, given: readonly string[] | null, variable: Variable): Script {
  const kind = KINDS[backlog.kind];
  const queues = [...new Set(backlog.queues)].filter((queue) => !kind.isPartOf?.(queue, backlog.queues));
  const prefixes = (given ?? [null]).flatMap((prefix) => kind.prefixes(prefix, variable));
  const own = prefixes.flatMap((prefix) => queues.flatMap((queue) => kind.keys(prefix, queue)));
  const shared = prefixes.flatMap((prefix) => kind.sharedKeys?.(prefix) ?? []);
  const body = PRELUDE + kind.lua + summing(own.length, kind.keys('', '').length, shared.length > 0);
  return { lua: (kind.readsOtherKeys ? ALLOW_OTHER_KEYS : '') + body, keys: [...own, ...shared], queues };
}
