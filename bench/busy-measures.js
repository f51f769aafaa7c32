// What a shrink does to real workers that are in long jobs, and what it costs to know which of them are.
import { execFile, spawn } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { ROOT } from '../scripts/root.js';
import { launch, launcherOf, median, newDirectory, RUNAGAIN, treeOf, until } from './rig.js';
import { atMost } from './targets.js';

// The last commit whose shrinks were blind to jobs.
const BLIND = 'd6f2991';
const SAMPLE_MS = 250;
const [BURSTS, BURST_EVERY_MS] = [3, 75_000];
// Each job's seconds.
const BURST = [1, 1, 1, 1, 60, 1, 1, 60, 1, 1, 1, 60, 1, 1, 1, 1];

const WORKERS = {
  laravel: {
    options: ['--backlog=laravel:default', '--backlog-prefix=strasse_shop_database_'],
    work: ['php', 'artisan', 'queue:work', '--timeout=80'],
    send: ['php', 'artisan', 'send'],
  },
  sidekiq: {
    options: ['--backlog=sidekiq:default', '--backlog-per-instance=1'],
    work: ['sidekiq', '-r', './app.rb', '-c', '1'],
    send: ['ruby', 'app.rb'],
  },
};

const linesOf = (file) => (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []);

/** Null if a process ended during the look. */
function workersUnder(pid) {
  try {
    return treeOf(pid).filter((each) => /^(php|ruby|sidekiq)/.test(readFileSync(`/proc/${each}/comm`, 'utf8'))).length;
  } catch {
    return null;
  }
}

/** The app of the workers' suite, with a Redis at its default address in the supervisor's own network. */
async function mixedJobs(name, launcher) {
  const { options, work, send } = WORKERS[name];
  const directory = newDirectory();
  cpSync(join(ROOT, 'test/workers/apps', name), directory, { recursive: true });
  const prepare = 'ip link set lo up; : >up; until [ -e redis.sock ]; do sleep 0.1; done; exec "$@"';
  const words = [launcher, '--instances=0-8', '--backlog-url=redis://127.0.0.1', ...options, '--', ...work];
  const supervisor = launch(directory, ['sh', '-c', prepare, 'sh', ...words]);
  await until(() => existsSync(join(directory, 'up')));
  const user = process.getuid() === 0 ? [] : ['-U', '--preserve-credentials'];
  const inside = ['-t', String(supervisor.pid()), ...user, '--net'];
  const redis = ['redis-server', '--bind', '127.0.0.1', '--unixsocket', 'redis.sock', '--save', ''];
  const server = spawn('nsenter', [...inside, ...redis], { cwd: directory, stdio: 'ignore' });
  const noted = (step) => linesOf(join(directory, 'jobs')).filter((line) => line.startsWith(`${step} `));
  let [workers, workerMs, sampledAt] = [0, 0, Date.now()];
  const timer = setInterval(() => {
    workerMs += workers * (Date.now() - sampledAt);
    [workers, sampledAt] = [workersUnder(supervisor.pid()) ?? workers, Date.now()];
  }, SAMPLE_MS);
  try {
    await until(() => workers === 1);
    for (let burst = 0; burst < BURSTS; burst++) {
      const jobs = BURST.map((seconds, index) => `${burst}-${index}:${seconds}`);
      const sent = promisify(execFile)('nsenter', [...inside, ...send, ...jobs], { cwd: directory });
      await Promise.all([sent, sleep(BURST_EVERY_MS)]);
    }
    await until(() => new Set(noted('done')).size === BURSTS * BURST.length && workers === 0, SAMPLE_MS, 600_000);
    return {
      [`mixed jobs, ${name}: busy runs signalled`]: noted('signalled').length,
      [`mixed jobs, ${name}: jobs started twice`]: noted('took').length - new Set(noted('took')).size,
      [`mixed jobs, ${name}: seconds of work left undone`]: noted('signalled').reduce(
        (sum, line) => sum + Number(/with (\d+) s left/.exec(line)?.[1] ?? 0),
        0,
      ),
      [`mixed jobs, ${name}: worker-seconds`]: workerMs / 1000,
    };
  } finally {
    clearInterval(timer);
    server.kill();
    await supervisor.kill();
  }
}

/** The workers mostly sleep, so the two builds run side by side. */
const mixed = (name) => async () => {
  const launchers = { runagain: RUNAGAIN, [BLIND]: await launcherOf(BLIND) };
  const all = Object.entries(launchers).map(async ([subject, launcher]) =>
    Object.entries(await mixedJobs(name, launcher)).map(([figure, value]) => [figure, subject, value]),
  );
  return (await Promise.all(all)).flat();
};

const INSTANCES = 4;
// Prints its share of a million lines as Laravel would, a write for each, and notes when it began and ended.
const TALKER = String.raw`use Time::HiRes 'time'; $| = 1; $began = time;
  for $id (1 .. 500_000 / ${INSTANCES}) { print "[2026-01-01 12:00:00][$id] $_ App\\Jobs\\Mail\n" for 'Processing:', 'Processed: ' }
  open $times, '>>', 'times'; print $times "$began ", time, "\n"; close $times; sleep`;
const RANGE = [`--instances=${INSTANCES}-8`, `--backlog-cmd=while echo ${INSTANCES}; do sleep 0.5; done`];
const TALKING_POOLS = {
  runagain: ['--worker=laravel', ...RANGE],
  unwatched: ['--worker=none', ...RANGE],
  'fixed size': ['--worker=laravel', `--instances=${INSTANCES}`],
};

async function secondsForLines(options) {
  const directory = newDirectory();
  writeFileSync(join(directory, 'talker.pl'), TALKER);
  const supervisor = launch(directory, [RUNAGAIN, ...options, '--', 'perl', 'talker.pl']);
  await until(() => linesOf(join(directory, 'times')).length === INSTANCES);
  await supervisor.kill();
  const times = linesOf(join(directory, 'times')).flatMap((line) => line.split(' ').map(Number));
  return Math.max(...times) - Math.min(...times);
}

async function watchedLines() {
  const seconds = Object.keys(TALKING_POOLS).map(() => []);
  for (let round = 0; round < 7; round++)
    for (const [index, options] of Object.values(TALKING_POOLS).entries())
      seconds[index].push(await secondsForLines(options));
  return Object.keys(TALKING_POOLS).map((name, index) => [
    "a million of Laravel's lines (s)",
    name,
    median(seconds[index]),
  ]);
}

export const MEASURES = {
  'busy-laravel': mixed('laravel'),
  'busy-sidekiq': mixed('sidekiq'),
  'busy-lines': watchedLines,
};

export const NEEDS = {
  'busy-laravel': ['redis-server', 'ip', 'php'],
  'busy-sidekiq': ['redis-server', 'ip', 'sidekiq'],
  'busy-lines': ['perl'],
};

export const TARGETS = [
  ...Object.keys(WORKERS).flatMap((name) => [
    atMost(0, `mixed jobs, ${name}: busy runs signalled`),
    atMost(0, `mixed jobs, ${name}: jobs started twice`),
    atMost(1, `mixed jobs, ${name}: worker-seconds`, BLIND),
  ]),
  atMost(1.2, "a million of Laravel's lines (s)", 'unwatched'),
];
