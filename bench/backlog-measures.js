// A pool that follows its backlog, beside Celery's --autoscale and fixed pools. Each job takes a second.
import { execFile, spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { ROOT } from '../scripts/root.js';
import { eventsIn, listBacklog, listBusyFile, listWorker } from '../test/support/list-worker.js';
import { seededRandom } from '../test/support/random.js';
import { cpuMilliseconds, launch, newDirectory, percentile, privateMegabytes, RUNAGAIN, treeOf, until } from './rig.js';
import { atMost } from './targets.js';

// Debian's packages are for its own Python, whichever is first on PATH.
const PYTHON = '/usr/bin/python3';
const SAMPLE_MS = 100;

const pool = (options, launcher = RUNAGAIN) => ({
  transport: 'list',
  argv: (socket) => [launcher, ...options(socket), '--', ...listWorker(socket, 'jobs')],
  isWorker: (_pid, name) => name === 'perl',
});
const following = (min, max, backlog = listBacklog('jobs', max), ...more) =>
  pool((socket) => [`--instances=${min}-${max}`, `--backlog=${backlog}`, `--backlog-url=unix://${socket}`, ...more]);
/** Its source counts only the jobs that wait, and each worker's busy file says which are in hand. */
const WITH_BUSY_FILE = following(1, 10, 'list:jobs', `--busy-file=${listBusyFile('jobs')}`);
/** With --baseline: that commit, whose source counts the jobs in hand too. */
const baselineOf = ({ baseline }) =>
  baseline && {
    baseline: pool(
      (socket) => ['--instances=1-10', `--backlog=${listBacklog('jobs', 10)}`, `--backlog-url=unix://${socket}`],
      baseline.program,
    ),
  };
const fixed = (count) => pool(() => [`--instances=${count}`]);
const CELERY = {
  transport: 'celery',
  argv: () => [PYTHON, '-m', 'celery', '-A', 'backlog_jobs', 'worker', '--autoscale=10,1', '--without-mingle'],
  isWorker: (pid, _name, supervisor) => pid !== supervisor,
};

/** The processes under a supervisor, in two groups. Null if one ended during the look. */
function processesOf(subject, supervisor) {
  try {
    const all = treeOf(supervisor);
    const nameOf = (pid) => readFileSync(`/proc/${pid}/comm`, 'utf8').trim();
    const workers = all.filter((pid) => subject.isWorker(pid, nameOf(pid), supervisor));
    return { workers, own: all.filter((pid) => !workers.includes(pid)) };
  } catch {
    return null;
  }
}

/** Starts a subject on a Redis of its own, and has it do one job, so that it is known to be up. */
async function withSubject(subject, measure) {
  const directory = newDirectory();
  const socket = join(directory, 'redis');
  const server = spawn('redis-server', ['--port', '0', '--unixsocket', socket, '--save', ''], { stdio: 'ignore' });
  const env = { SOCKET: socket, PYTHONPATH: join(ROOT, 'bench'), PYTHONDONTWRITEBYTECODE: '1' };
  await until(() => existsSync(socket));
  const supervisor = launch(directory, subject.argv(socket), env);
  const events = (step) => eventsIn(directory, step);
  const doJobs = async (offsets) => {
    const before = events('done').length;
    const words = [join(ROOT, 'bench/backlog_jobs.py'), subject.transport, ...offsets.map(String)];
    await promisify(execFile)(PYTHON, words, { cwd: directory, env });
    await until(() => events('done').length === before + offsets.length, SAMPLE_MS);
    return Object.fromEntries(['sent', 'took', 'done'].map((step) => [step, events(step).slice(-offsets.length)]));
  };
  try {
    await doJobs([0]);
    return await measure({ doJobs, look: () => processesOf(subject, supervisor.pid()) });
  } finally {
    server.kill();
    await supervisor.kill();
  }
}

const total = (pids, of) => pids.reduce((sum, pid) => sum + of(pid), 0);
/** Counts a page in full even if forks share it. Celery's workers are forks, and would take most of its share. */
const anonymousMegabytes = (pid) =>
  (/^RssAnon:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] * 1024) / 1e6;
const rowsOf = (name, figures) => Object.entries(figures).map(([figure, value]) => [figure, name, value]);

/** From the first job being sent until `size` different workers have taken one. */
function secondsToFill({ sent, took }, size) {
  const firsts = took.filter(({ pid }, index) => took.findIndex((each) => each.pid === pid) === index);
  return ((firsts[size - 1]?.at ?? Infinity) - sent[0].at) / 1000;
}

async function burst(peers) {
  const rows = [];
  const subjects = { runagain: WITH_BUSY_FILE, ...baselineOf(peers), celery: CELERY, 'fixed 10': fixed(10) };
  for (const [name, subject] of Object.entries(subjects)) {
    const jobs = await withSubject(subject, ({ doJobs }) => doJobs(Array(100).fill(0)));
    const done = (jobs.done.at(-1).at - jobs.sent[0].at) / 1000;
    rows.push(...rowsOf(name, { 'burst: 100 jobs done (s)': done, 'burst: full pool (s)': secondsToFill(jobs, 10) }));
  }
  return rows;
}

/** The slowest of five bursts, which come at different moments of the interval between readings. */
function growth() {
  // --backlog takes 64 names, so the last worker's job in hand is not counted.
  return withSubject(following(0, 64, listBacklog('jobs', 63), '--scale-down-after=1s'), async ({ doJobs, look }) => {
    const [started, working] = [[], []];
    for (let round = 0; round < 5; round++) {
      await until(() => look()?.workers.length === 0, 10);
      const full = until(() => look()?.workers.length === 64, 25).then(Date.now);
      const [jobs, fullAt] = await Promise.all([doJobs(Array(256).fill(round / 10)), full]);
      started.push((fullAt - jobs.sent[0].at) / 1000);
      working.push(secondsToFill(jobs, 64));
    }
    return rowsOf('runagain', {
      'burst: from 0 to 64 workers (s)': Math.max(...started),
      'burst: from 0 to 64 workers with a job (s)': Math.max(...working),
    });
  });
}

/** The subjects hardly use the CPU, so they run side by side. */
async function sideBySide(subjects, measure) {
  const all = Object.entries(subjects).map(async ([name, subject]) =>
    rowsOf(name, await withSubject(subject, measure)),
  );
  return (await Promise.all(all)).flat();
}

function steady(peers) {
  const random = seededRandom(Number(process.env.TEST_SEED ?? 3322));
  let offset = 0;
  const offsets = Array.from({ length: 360 }, () => (offset -= Math.log(1 - random()) / 4));
  const subjects = {
    runagain: WITH_BUSY_FILE,
    ...baselineOf(peers),
    celery: CELERY,
    'fixed 5': fixed(5),
    'fixed 10': fixed(10),
  };
  return sideBySide(subjects, async ({ doJobs, look }) => {
    const samples = [];
    const timer = setInterval(() => samples.push(look()), SAMPLE_MS);
    const { sent, took, done } = await doJobs(offsets).finally(() => clearInterval(timer));
    const pools = samples.filter(Boolean).map(({ workers }) => workers);
    const { own } = samples.findLast(Boolean);
    const waits = took.map(({ id, at }) => (at - sent[id].at) / 1000);
    return {
      'steady: workers started': new Set(pools.flat()).size,
      'steady: worker-seconds': (pools.flat().length / pools.length) * ((done.at(-1).at - sent[0].at) / 1000),
      'steady: wait, p95 (s)': percentile(waits, 0.95),
      'steady: private memory (MB)': total(own, privateMegabytes),
      'steady: anonymous memory (MB)': total(own, anonymousMegabytes),
    };
  });
}

function idle() {
  return sideBySide({ runagain: following(1, 10), celery: CELERY }, async ({ look }) => {
    // Node tidies its heap once, some 8 s after its start.
    await sleep(15_000);
    const { own } = look();
    const before = total(own, cpuMilliseconds);
    await sleep(30_000);
    return {
      'empty queue: CPU (%)': (total(own, cpuMilliseconds) - before) / 300,
      'empty queue: private memory (MB)': total(own, privateMegabytes),
    };
  });
}

export const MEASURES = {
  'backlog-burst': burst,
  'backlog-growth': growth,
  'backlog-steady': steady,
  'backlog-idle': idle,
};

export const NEEDS = Object.fromEntries(Object.keys(MEASURES).map((name) => [name, ['redis-server', 'perl', PYTHON]]));

export const TARGETS = [
  atMost(1.1, 'burst: 100 jobs done (s)', 'fixed 10'),
  atMost(1.05, 'burst: 100 jobs done (s)', 'baseline'),
  atMost(1, 'burst: full pool (s)'),
  atMost(1, 'burst: from 0 to 64 workers (s)'),
  atMost(12, 'steady: workers started'),
  atMost(1, 'steady: worker-seconds', 'celery'),
  atMost(1.05, 'steady: worker-seconds', 'baseline'),
  atMost(1, 'steady: wait, p95 (s)'),
  atMost(0.7, 'steady: anonymous memory (MB)', 'celery'),
  atMost(0.7, 'empty queue: private memory (MB)', 'celery'),
  atMost(0.3, 'empty queue: CPU (%)'),
];
