// Starts things as PID 1 of namespaces of their own, with no network, and reads the probe's times.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildCommit } from '../scripts/build-commit.js';
import { ROOT } from '../scripts/root.js';

const HOME = mkdtempSync(join(tmpdir(), 'runagain-bench-'));
process.on('exit', () => rmSync(HOME, { recursive: true, force: true }));

const PATH = [dirname(process.execPath), join(ROOT, 'bench/node_modules/.bin'), process.env.PATH].join(':');
const UNSHARE = [
  ...(process.getuid() === 0 ? [] : ['-Ur']),
  '--pid',
  '--net',
  '--fork',
  '--mount-proc',
  '--kill-child',
];
export const PROBE = join(HOME, 'probe');
export const RUNAGAIN = join(HOME, 'installed/runagain');

execFileSync('cc', ['-O2', '-static', '-Wall', '-Wextra', '-Werror', join(ROOT, 'bench/probe.c'), '-o', PROBE]);
execFileSync(join(ROOT, 'bin/runagain'), ['install', dirname(RUNAGAIN)], { env: { PATH } });

export const isInstalled = (program) =>
  spawnSync('sh', ['-c', `command -v ${program}`], { env: { PATH } }).status === 0;
export const newDirectory = () => mkdtempSync(join(HOME, 'd'));
/** Resolves to the launcher of an earlier commit. */
export const launcherOf = (commit) => buildCommit(commit, newDirectory(), PATH);
export const childrenOf = (pid) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
export const treeOf = (pid) => [pid, ...childrenOf(pid).flatMap(treeOf)];

export function launch(directory, argv, env = {}) {
  const child = spawn('unshare', [...UNSHARE, ...argv], {
    cwd: directory,
    env: { PATH, HOME: directory, TMPDIR: directory, ...env },
    stdio: 'ignore',
  });
  const ended = once(child, 'close');
  const pid = () => {
    if (child.exitCode !== null) throw new Error(`${argv.join(' ')} exited early, with ${child.exitCode}`);
    return childrenOf(child.pid)[0];
  };
  const kill = () => {
    process.kill(pid(), 'SIGKILL');
    return ended;
  };
  return { pid, ended, kill };
}

/** The times in one of the probe's files, in milliseconds. */
export function timesIn(file) {
  const bytes = existsSync(file) ? readFileSync(file) : Buffer.alloc(0);
  return Array.from(
    { length: Math.floor(bytes.length / 8) },
    (_, index) => Number(bytes.readBigInt64LE(index * 8)) / 1e6,
  );
}

/** Looks seldom, so as not to disturb what is being measured. */
export async function until(condition, everyMs = 250, patienceMs = 120_000) {
  for (let waited = 0; waited < patienceMs; waited += everyMs) {
    await sleep(everyMs);
    if (condition()) return;
  }
  throw new Error(`gave up waiting for ${String(condition)}`);
}

export const gapsIn = (times) =>
  times.flatMap((time, index) => (index > 0 && index % 2 === 0 ? [time - times[index - 1]] : []));
export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
export const median = (values) => percentile(values, 0.5);

const field = (path, name) => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(readFileSync(path, 'utf8'))[1]);
export const residentMegabytes = (pid) => (field(`/proc/${pid}/status`, 'VmRSS') * 1024) / 1e6;
export const threadsOf = (pid) => readdirSync(`/proc/${pid}/task`);
export const wakeUps = (pid) =>
  threadsOf(pid).reduce((sum, task) => sum + field(`/proc/${pid}/task/${task}/status`, 'voluntary_ctxt_switches'), 0);
/** What no other process shares and the kernel cannot drop. A page that forks share is counted once. */
export const privateMegabytes = (pid) => (field(`/proc/${pid}/smaps_rollup`, 'Pss_Anon') * 1024) / 1e6;
export const privateMebibytes = (pid) => field(`/proc/${pid}/smaps_rollup`, 'Pss_Anon') / 1024;
export const cpuMilliseconds = (pid) =>
  threadsOf(pid).reduce((sum, task) => sum + parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8')), 0) /
  1e6;
/** A supervisor's own processes, without the commands that it runs. */
export const ownProcessesOf = (pid) =>
  treeOf(pid).filter((each) => readFileSync(`/proc/${each}/comm`, 'utf8') !== 'probe\n');
