import { type Kind, withColon } from './kind.ts';

export const rq: Kind = {
  prefixes: (given) => [withColon(given ?? 'rq')],
  keys: (prefix, queue) =>
    ['queue', 'scheduled', 'wip', 'scheduler-lock', 'workers'].map((name) => `${prefix}${name}:${queue}`),
  sharedKeys: (prefix) => [`${prefix}suspended`],
  lua: `
    -- Only the worker that holds the lock moves due jobs. Once it has gone, the others take up to 10 minutes to
    -- notice, but a new worker takes the lock as it starts. A job that stays due shows that no worker has a scheduler.
    local FROM_SECONDS, UNTIL_SECONDS = 2, 120
    local function needsNewWorker(scheduled, lock)
      local late = now / 1000 - (call('ZRANGE', scheduled, 0, 0, 'WITHSCORES')[2] or math.huge)
      return late >= FROM_SECONDS and late < UNTIL_SECONDS and call('EXISTS', lock) == 0
    end

    local function count(ready, scheduled, started, lock, workers)
      local jobs = call('LLEN', ready) + due(scheduled, now / 1000) + call('ZCARD', started)
      return needsNewWorker(scheduled, lock) and math.max(jobs, call('SCARD', workers) + 1) or jobs
    end
    local function countShared(total, suspended)
      return call('EXISTS', suspended) == 1 and 0 or total
    end`,
};
