// The measures of a single command. Each gives rows of [figure, subject, value].
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CONSUMER, jobRates } from './redis.js';
import {
  gapsIn,
  launch,
  median,
  newDirectory,
  PROBE,
  privateMebibytes,
  RUNAGAIN,
  residentMegabytes,
  threadsOf,
  timesIn,
  ownProcessesOf,
  until,
  wakeUps,
} from './rig.js';
import { atMost, atMostAbove } from './targets.js';
import { inTurns, medians, only, spread } from './turns.js';

async function gap(peers) {
  const pooled = await inTurns(
    only(peers, (_name, peer) => peer.restarts !== false),
    5,
    async (peer, directory) => {
      const file = join(directory, 'times');
      const supervisor = launch(directory, peer.argv(directory, [PROBE, 'run', file, '20']));
      await sleep(4000);
      await supervisor.kill();
      return gapsIn(timesIn(file));
    },
  );
  return spread('gap', pooled);
}

async function start(peers) {
  const pooled = await inTurns({ ...peers, 'empty Node': null }, 51, async (peer, directory) => {
    const file = join(directory, 'times');
    writeFileSync(join(directory, 'empty.js'), '');
    const argv = peer
      ? ['exec', file, ...peer.argv(directory, [PROBE, 'wait', file])]
      : ['time', file, 'node', 'empty.js'];
    const supervisor = launch(directory, [PROBE, ...argv]);
    await until(() => timesIn(file).length >= 2, 100);
    await (peer ? supervisor.kill() : supervisor.ended);
    return timesIn(file)[1] - timesIn(file)[0];
  });
  return medians('start (ms)', pooled);
}

/** All at once, since none of them does anything. */
async function idle(peers) {
  const SECONDS = 30;
  const subjects = {
    ...peers,
    'runagain, after a restart': {
      argv: (directory, command) =>
        peers.runagain.argv(directory, ['sh', '-c', '[ $RUNAGAIN_RUN = 1 ] || exec "$@"', 'sh', ...command]),
    },
    'empty Node': { argv: () => ['node', 'idle.js'] },
  };
  const rows = Object.entries(subjects).map(async ([name, peer]) => {
    const directory = newDirectory();
    writeFileSync(join(directory, 'idle.js'), 'setInterval(() => {}, 1e9);');
    const supervisor = launch(directory, peer.argv(directory, [PROBE, 'wait', join(directory, 'times')]));
    await sleep(5000);
    const pids = ownProcessesOf(supervisor.pid());
    const total = (of) => pids.reduce((sum, pid) => sum + of(pid), 0);
    const [megabytes, before] = [total(residentMegabytes), total(wakeUps)];
    await sleep(SECONDS * 1000);
    const figures = [
      ['idle memory (MB)', name, Math.max(megabytes, total(residentMegabytes))],
      ['idle private memory (MiB)', name, total(privateMebibytes)],
      ['idle wake-ups a second', name, (total(wakeUps) - before) / SECONDS],
    ];
    await supervisor.kill();
    return figures;
  });
  return (await Promise.all(rows)).flat();
}

async function printing(figure, print) {
  const pipelines = {
    direct: print,
    runagain: `${RUNAGAIN} --max-runs 1 -- ${print}`,
    'tee FILE': `${print} | tee copy`,
  };
  const pooled = await inTurns(pipelines, 7, async (pipeline, directory) => {
    const file = join(directory, 'times');
    const [code] = await launch(directory, [
      'sh',
      '-c',
      `${PROBE} time ${file} sh -c '${pipeline} | cat >/dev/null' && rm -f copy`,
    ]).ended;
    if (code !== 0) throw new Error(`${pipeline} failed`);
    return (timesIn(file)[1] - timesIn(file)[0]) / 1000;
  });
  return medians(figure, pooled);
}

async function output() {
  return [
    ...(await printing('1 GiB of output (s)', `${PROBE} print 65536 16384`)),
    ...(await printing('1 GiB from head -c (s)', 'head -c 1G /dev/zero')),
    ...(await printing('1,000,000 lines of 80 bytes (s)', `${PROBE} print 1000000 80`)),
  ];
}

async function signal(peers) {
  const pooled = await inTurns(
    only(peers, (name) => name === 'runagain' || name === 'tini'),
    3,
    async (peer, directory) => {
      const [sent, received] = [join(directory, 'sent'), join(directory, 'received')];
      const supervisor = launch(directory, peer.argv(directory, [PROBE, 'wait', received]));
      await until(() => timesIn(received).length > 0);
      execFileSync(PROBE, ['ping', sent, String(supervisor.pid())]);
      await supervisor.kill();
      const arrivals = timesIn(received);
      return timesIn(sent).map((time) => arrivals.find((arrival) => arrival > time) - time);
    },
  );
  return medians('signal delay, median (ms)', pooled);
}

async function redis(peers) {
  const restarting = Object.entries(only(peers, (_name, peer) => peer.restarts !== false));
  const subjects = Object.fromEntries(
    restarting.map(([name, peer]) => [name, (directory) => peer.argv(directory, CONSUMER)]),
  );
  return jobRates('Redis jobs a second, 100 a run', subjects);
}

async function restarts(peers) {
  const directory = newDirectory();
  const file = join(directory, 'times');
  const supervisor = launch(directory, peers.runagain.argv(directory, [PROBE, 'run', file, '0']));
  const rows = [];
  for (const count of [20_000, 200_000]) {
    await until(() => existsSync(file) && statSync(file).size / 16 >= count, 100, 3_600_000);
    const pid = supervisor.pid();
    process.kill(pid, 'SIGSTOP');
    await sleep(50);
    const state = join(directory, 'runagain-0');
    const figures = {
      'memory (MB)': residentMegabytes(pid),
      descriptors: readdirSync(`/proc/${pid}/fd`).length,
      threads: threadsOf(pid).length,
      'state on disk (kB)': readdirSync(state).reduce((sum, name) => sum + statSync(join(state, name)).size, 0) / 1000,
      'gap of the last 5,000, median (ms)': median(gapsIn(timesIn(file)).slice(-5000)),
    };
    rows.push(
      ...Object.entries(figures).map(([figure, value]) => [
        `after ${count.toLocaleString('en')} restarts: ${figure}`,
        'runagain',
        value,
      ]),
    );
    process.kill(pid, 'SIGCONT');
  }
  await supervisor.kill();
  return rows;
}

export const MEASURES = { gap, start, idle, output, signal, redis, restarts };
export const NEEDS = { redis: ['redis-server', 'php'] };

export const TARGETS = [
  atMost(0.9, 'gap, median (ms)', 'bash loop'),
  atMost(1, 'gap, p99 (ms)', 'bash loop'),
  atMost(1.05, 'gap, median (ms)', 'baseline'),
  atMost(1.05, 'start (ms)', 'baseline'),
  atMost(1.25, 'start (ms)', 'empty Node'),
  atMost(1.2, 'idle memory (MB)', 'empty Node'),
  atMostAbove(2.5, 'idle private memory (MiB)', 'empty Node'),
  atMost(2.5, '1 GiB of output (s)', 'direct'),
  atMost(2.5, '1 GiB from head -c (s)', 'direct'),
  atMost(1.2, '1,000,000 lines of 80 bytes (s)', 'direct'),
  atMost(1.5, 'after 20,000 restarts: memory (MB)', 'empty Node', 'idle memory (MB)'),
  atMost(1.5, 'after 200,000 restarts: memory (MB)', 'empty Node', 'idle memory (MB)'),
];
