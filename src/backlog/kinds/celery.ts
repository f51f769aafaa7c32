import { type Kind, noPrefix } from './kind.ts';

const PRIORITY_SUFFIXES = ['', ...[3, 6, 9].map((step) => `\x06\x16${step}`)];

export const celery: Kind = {
  prefixes: noPrefix,
  keys: (prefix, queue) => PRIORITY_SUFFIXES.map((suffix) => prefix + queue + suffix),
  sharedKeys: (prefix) => [`${prefix}unacked`],
  isPartOf: (name, queues) => queues.some((queue) => name.replace(/:[1-9]$/, '') === queue && name !== queue),
  readsOtherKeys: true,
  lua: `
    -- The default, and the one of Celery's routing guide, which also makes each priority from 1 to 9 a list.
    local SEPARATORS = {string.char(6, 22), ':'}

    local function count(queue)
      local total = call('LLEN', queue)
      for _, separator in ipairs(SEPARATORS) do
        for priority = 1, 9 do
          -- A key of that name which is no list is somebody else's.
          total = total + (tonumber(redis.pcall('LLEN', queue .. separator .. priority)) or 0)
        end
      end
      return total
    end

    -- Milliseconds since 1970, from ISO 8601. The year is taken to begin in March, which puts a leap day last.
    local function timeOf(text)
      local year, month, day, hour, minute, second = text:match('^(%d+)-(%d+)-(%d+)T(%d+):(%d+):([%d.]+)')
      if not year then return 0 end
      local sign, hours, minutes = text:match('([+-])(%d%d):(%d%d)$')
      local offset = sign and (sign .. 1) * (hours * 60 + minutes) or 0
      local floor = math.floor
      year, month = year - (tonumber(month) < 3 and 1 or 0), (month + 9) % 12
      local days = year * 365 + floor(year / 4) - floor(year / 100) + floor(year / 400)
        + floor((153 * month + 2) / 5) + day - 719469
      return (((days * 24 + hour) * 60 + minute - offset) * 60 + second) * 1000
    end

    -- In a topic exchange's routing key, * stands for one word and # for any number.
    local function patternOf(key)
      local special = {['*'] = '[^.]+', ['#'] = '.*'}
      return '^' .. key:gsub('%p', function(mark) return special[mark] or '%' .. mark end) .. '$'
    end

    -- An exchange keeps each binding as a routing key, a pattern and a queue, with separators between them.
    local function patternsFor(bindings)
      local patterns = {}
      for _, binding in ipairs(call('SRANDMEMBER', bindings, SAMPLE)) do
        local separator = binding:find(SEPARATORS[1], 1, true) and SEPARATORS[1] or SEPARATORS[2]
        for queue in pairs(queues) do
          if binding:sub(-#separator - #queue) == separator .. queue then
            patterns[#patterns + 1] = patternOf(binding:sub(1, binding:find(separator, 1, true) - 1))
          end
        end
      end
      return patterns
    end

    -- With no exchange, the routing key is the name of the queue.
    local known = {}
    local function isRoutedToUs(prefix, exchange, key)
      if type(key) ~= 'string' then return false end
      if type(exchange) ~= 'string' or exchange == '' then return queues[key] end
      known[exchange] = known[exchange] or patternsFor(prefix .. '_kombu.binding.' .. exchange)
      for _, pattern in ipairs(known[exchange]) do
        if key:find(pattern) then return true end
      end
    end

    local function sampleOf(hash)
      local cursor
      return (sample(function()
        if cursor == '0' then return nil end
        local reply, values = call('HSCAN', hash, cursor or 0, 'COUNT', 1), {}
        cursor = reply[1]
        for index = 2, #reply[2], 2 do values[#values + 1] = reply[2][index] end
        return values
      end))
    end

    -- Each entry is a message, its exchange and its routing key.
    local function countShared(total, unacked)
      local entries, ours, holdsLater = sampleOf(unacked), 0, false
      for _, text in ipairs(entries) do
        local entry = decode(text)
        if isRoutedToUs(unacked:sub(1, -#'unacked' - 1), entry[2], entry[3]) then
          local headers = type(entry[1]) == 'table' and entry[1].headers
          local eta = type(headers) == 'table' and headers.eta
          if type(eta) == 'string' and timeOf(eta) > now then holdsLater = true else ours = ours + 1 end
        end
      end
      -- A delayed task waits inside a worker. The last worker to leave would put it back, and so start the next.
      return math.max(total + scaled(ours, #entries, call('HLEN', unacked)), holdsLater and 1 or 0)
    end`,
};
