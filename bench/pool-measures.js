// The measures of pools. Each gives rows of [figure, subject, value].
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { supervisordFile } from './peers.js';
import { CONSUMER, jobRates } from './redis.js';
import {
  childrenOf,
  cpuMilliseconds,
  gapsIn,
  launch,
  median,
  ownProcessesOf,
  PROBE,
  privateMegabytes,
  RUNAGAIN,
  newDirectory,
  timesIn,
  until,
  wakeUps,
} from './rig.js';
import { atLeast, atMost } from './targets.js';
import { inTurns, medians, only, spread } from './turns.js';

const poolsOf = (peers) => only(peers, (_name, peer) => peer.pool);
const sum = (values, of) => values.reduce((total, value) => total + of(value), 0);
const notesIn = (file) => (existsSync(file) ? statSync(file).size / 8 : 0);

async function gap(peers) {
  const pooled = await inTurns(poolsOf(peers), 5, async (peer, directory) => {
    const supervisor = launch(
      directory,
      peer.pool(directory, (number) => [PROBE, 'run', join(directory, `times${number}`), '20'], 8),
    );
    await sleep(4000);
    await supervisor.kill();
    return [0, 1, 2, 3, 4, 5, 6, 7].flatMap((number) => gapsIn(timesIn(join(directory, `times${number}`))));
  });
  return spread('8 instances: gap', pooled);
}

async function start(peers) {
  const pooled = await inTurns(poolsOf(peers), 7, async (peer, directory) => {
    const file = join(directory, 'times');
    const supervisor = launch(directory, [
      PROBE,
      'exec',
      file,
      ...peer.pool(directory, () => [PROBE, 'wait', file], 64),
    ]);
    await until(() => notesIn(file) > 64);
    await supervisor.kill();
    return Math.max(...timesIn(file)) - timesIn(file)[0];
  });
  return medians('64 instances: until all have started (ms)', pooled);
}

/** The second spell is after every instance has been restarted once, since that loads the logger. */
async function idleAt(count, subjects) {
  const SECONDS = 20;
  const rows = Object.entries(subjects).map(async ([name, peer]) => {
    const directory = newDirectory();
    const file = join(directory, 'times');
    const supervisor = launch(
      directory,
      peer.pool(directory, () => [PROBE, 'wait', file], count),
    );
    await until(() => notesIn(file) >= count);
    await sleep(12_000);
    const pids = ownProcessesOf(supervisor.pid());
    const before = sum(pids, wakeUps);
    await sleep(SECONDS * 1000);
    const figures = [
      [`${count} instances: private memory (MB)`, name, sum(pids, privateMegabytes)],
      [`${count} instances: idle wake-ups a second`, name, (sum(pids, wakeUps) - before) / SECONDS],
    ];
    for (const pid of pids.flatMap(childrenOf)) if (!pids.includes(pid)) process.kill(pid, 'SIGKILL');
    await until(() => notesIn(file) >= 2 * count);
    await sleep(12_000);
    figures.push([`${count} instances: private memory after restarts (MB)`, name, sum(pids, privateMegabytes)]);
    await supervisor.kill();
    return figures;
  });
  return (await Promise.all(rows)).flat();
}

async function idle(peers) {
  const sizes = [idleAt(8, poolsOf(peers)), idleAt(64, poolsOf(peers)), idleAt(256, { runagain: peers.runagain })];
  return (await Promise.all(sizes)).flat();
}

function redis(peers) {
  const subjects = Object.entries(poolsOf(peers)).map(([name, peer]) => [
    name,
    (directory) => peer.pool(directory, () => CONSUMER, 8),
  ]);
  const sameFile = (directory) => [
    RUNAGAIN,
    '--min-uptime',
    '0',
    '--config',
    supervisordFile(directory, () => CONSUMER, 8),
  ];
  return jobRates(
    '8 instances: Redis jobs a second',
    Object.fromEntries([...subjects, ["runagain, with supervisord's file", sameFile]]),
  );
}

/** Larger pools have longer runs, so that each makes about 400 restarts a second. */
async function cost(peers) {
  const pooled = await inTurns({ 8: 8, 64: 64, 256: 256 }, 3, async (count, directory) => {
    const file = join(directory, 'times');
    const supervisor = launch(
      directory,
      peers.runagain.pool(directory, () => [PROBE, 'run', file, String(count * 2.5)], count),
    );
    await until(() => notesIn(file) > 2000);
    const pids = [supervisor.pid(), ...childrenOf(supervisor.pid())];
    const look = () => [sum(pids, cpuMilliseconds), notesIn(file) / 2];
    const before = look();
    await sleep(6000);
    const after = look();
    const megabytes = sum(pids, privateMegabytes);
    await supervisor.kill();
    return { cpu: (after[0] - before[0]) / (after[1] - before[1]), megabytes };
  });
  return pooled.flatMap(([count, spells]) => [
    [`${count} instances: CPU for a restart (ms)`, 'runagain', median(spells.map(({ cpu }) => cpu))],
    [
      `${count} instances: private memory while restarting (MB)`,
      'runagain',
      median(spells.map(({ megabytes }) => megabytes)),
    ],
  ]);
}

export const MEASURES = {
  'pool-gap': gap,
  'pool-start': start,
  'pool-idle': idle,
  'pool-redis': redis,
  'pool-cost': cost,
};
export const NEEDS = { 'pool-redis': ['redis-server', 'php'] };

export const TARGETS = [
  atMost(1.15, '8 instances: gap, median (ms)', 'bash loop'),
  atMost(1.05, '8 instances: gap, median (ms)', 'baseline'),
  atLeast(0.97, '8 instances: Redis jobs a second', 'bash loop'),
  atMost(0.5, '8 instances: private memory (MB)', 'supervisord'),
  atMost(0.5, '8 instances: private memory after restarts (MB)', 'supervisord'),
  atMost(1, '64 instances: private memory (MB)', 'supervisord'),
  atMost(1, '64 instances: private memory after restarts (MB)', 'supervisord'),
  atMost(0.333, '64 instances: until all have started (ms)', 'supervisord'),
  atMost(1, '256 instances: idle wake-ups a second', 'runagain', '8 instances: idle wake-ups a second'),
  atMost(1.1, '256 instances: CPU for a restart (ms)', 'runagain', '8 instances: CPU for a restart (ms)'),
];
