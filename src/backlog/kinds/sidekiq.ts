import { type Kind, withColon } from './kind.ts';

export const sidekiq: Kind = {
  prefixes: (given) => [withColon(given ?? '')],
  keys: (prefix, queue) => [`${prefix}queue:${queue}`],
  sharedKeys: (prefix) => ['schedule', 'retry', 'processes'].map((name) => prefix + name),
  readsOtherKeys: true,
  lua: `
    local function count(ready) return call('LLEN', ready) end

    local function dueIn(key)
      local all, ours = due(key, now / 1000), 0
      local jobs = sample(function(rank) return rank < all and call('ZRANGE', key, rank, rank) end)
      for _, job in ipairs(jobs) do
        if queues[decode(job).queue or 'default'] then ours = ours + 1 end
      end
      -- Jobs of ours may lie beyond the sample, and it takes a worker to bring them out.
      return math.max(scaled(ours, #jobs, all), all > #jobs and 1 or 0)
    end

    local function tableOr(value) return type(value) == 'table' and value or {} end

    -- From Sidekiq 9 on, a process lists its queues only as the weights of its capsules.
    local function servesUs(info)
      for _, queue in ipairs(tableOr(info.queues)) do
        if queues[queue] then return true end
      end
      for _, capsule in pairs(tableOr(info.capsules)) do
        for queue in pairs(tableOr(tableOr(capsule).weights)) do
          if queues[queue] then return true end
        end
      end
    end

    local function busyIn(processes)
      local prefix = processes:sub(1, -#'processes' - 1)
      local names, busy = call('SRANDMEMBER', processes, SAMPLE), 0
      local seen = sample(function(index)
        if index == #names then return nil end
        local name = prefix .. names[index + 1]
        local jobs = tonumber(call('HGET', name, 'busy')) or 0
        local info = jobs > 0 and call('HGET', name, 'info') or ''
        if servesUs(decode(info)) then busy = busy + jobs end
        return {info}
      end)
      return scaled(busy, #seen, call('SCARD', processes))
    end

    local function countShared(total, schedule, retry, processes)
      return total + dueIn(schedule) + dueIn(retry) + busyIn(processes)
    end`,
};
