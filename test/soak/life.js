// One supervisor, as PID 1, under random signals, stalls of its reader, and a stop.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT } from '../../scripts/root.js';

const LAUNCHER = join(process.env.TEST_DIST ?? join(ROOT, 'dist'), `runagain-${process.arch}`);
const UNSHARE = [...(process.getuid() === 0 ? [] : ['-Ur']), '--pid', '--fork', '--mount-proc', '--kill-child'];
const NOISE = ['SIGHUP', 'SIGUSR1', 'SIGWINCH', 'SIGURG', 'SIGCONT', 35];
const HANG_MS = 180_000;

export const read = (path) => (existsSync(path) ? readFileSync(path, 'latin1') : '');
export const pickerOf = (random) => (choices) => choices[Math.floor(random() * choices.length)];

/** `words` are runagain's arguments. `beforeStop` is given its pid once the noise is over. */
export async function live(directory, words, random, beforeStop = async () => {}) {
  const pick = pickerOf(random);
  execFileSync('mkfifo', [join(directory, 'fifo')]);
  const supervise = [
    '-c',
    'exec "$@" >fifo 2>stderr',
    'sh',
    'unshare',
    ...UNSHARE,
    LAUNCHER,
    '--termination-log',
    'message',
    '--termination-format',
    'json',
    ...words,
  ];
  const common = {
    cwd: directory,
    env: { PATH: process.env.PATH, TMPDIR: directory },
    timeout: HANG_MS,
    killSignal: 'SIGKILL',
  };
  const container = spawn('sh', supervise, { ...common, stdio: 'ignore' });
  const reader = spawn('cat', ['fifo'], { ...common, stdio: ['ignore', 'pipe', 'inherit'] });
  const chunks = [];
  reader.stdout.on('data', (chunk) => chunks.push(chunk));
  const ended = Promise.all([once(container, 'close'), once(reader, 'close')]);

  const isAlive = () => container.exitCode === null && container.signalCode === null;
  const supervisor = () => parseInt(read(`/proc/${container.pid}/task/${container.pid}/children`));
  const send = (signal) => {
    try {
      const pid = supervisor();
      // Before the launcher's first instruction, the kernel drops what is sent to PID 1.
      return /^SigBlk:\s+ffff/m.test(read(`/proc/${pid}/status`)) && process.kill(pid, signal);
    } catch {
      return false; // it has just ended
    }
  };
  for (let left = Math.floor(random() * 150); left > 0 && isAlive(); left--) {
    await sleep(random() * 15);
    if (random() < 0.1) reader.stdout[reader.stdout.isPaused() ? 'resume' : 'pause']();
    else for (let burst = pick([1, 1, 1, 50]); burst > 0; burst--) send(pick(NOISE));
  }
  reader.stdout.resume();
  await beforeStop(supervisor);
  if (random() < 0.1) reader.stdout.pause();
  let startsAtStop = null;
  while (isAlive() && startsAtStop === null) {
    if (send('SIGTERM')) startsAtStop = read(join(directory, 'ledger')).split(' start ').length - 1;
    await sleep(random() * 20);
  }
  reader.stdout.resume();
  const [[code]] = await ended;
  const [stderr, ledger, jobs, message] = ['stderr', 'ledger', 'jobs', 'message'].map((name) =>
    read(join(directory, name)),
  );
  const stdout = Buffer.concat(chunks).toString('latin1');
  return { code, stdout, stderr, ledger, jobs: jobs.length, startsAtStop, message: JSON.parse(message) };
}
