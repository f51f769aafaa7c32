import { type Kind, noPrefix } from './kind.ts';

export const messenger: Kind = {
  prefixes: noPrefix,
  keys: (prefix, stream) => [prefix + stream, `${prefix}${stream}__queue`],
  lua: `
    local function after(id)
      local time, sequence = id:match('(%d+)-(%d+)')
      return time .. '-' .. string.format('%d', sequence + 1)
    end

    -- How many entries lie between two ids, whether those are all, and the id of the first.
    local function between(stream, from, to)
      local first
      local entries, isWhole = sample(function()
        local entry = call('XRANGE', stream, from, to, 'COUNT', 1)[1]
        if not entry then return nil end
        first, from = first or entry[1], after(entry[1])
        return {table.concat(entry[2])}
      end)
      return #entries, isWhole, first
    end

    -- A group's lag can be wrong or missing after XDEL, so count whichever side of its position is short.
    local function unread(stream, length, group)
      local position = group['last-delivered-id']
      local behind, isWhole, first = between(stream, '-', position)
      if isWhole then return length - behind end
      -- The oldest entry is still in hand, so those that were handled have been deleted.
      if first == call('XPENDING', stream, group.name)[2] then return math.max(length - group.pending, 0) end
      local ahead, isAll = between(stream, after(position), '+')
      return isAll and ahead or math.min(math.max(group.lag or 0, ahead), length - behind)
    end

    -- The default group if there is one, or else the one that is furthest behind.
    local function inStream(stream)
      local length, most = call('XLEN', stream), nil
      if length == 0 then return 0 end
      for _, fields in ipairs(call('XINFO', 'GROUPS', stream)) do
        local group = {}
        for index = 1, #fields, 2 do group[fields[index]] = fields[index + 1] end
        local jobs = unread(stream, length, group) + group.pending
        if group.name == 'symfony' then return jobs end
        most = math.max(most or 0, jobs)
      end
      return most or length
    end

    local function count(stream, delayed) return inStream(stream) + due(delayed, now) end`,
};
