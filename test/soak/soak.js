// npm run soak [-- --lives N --seed N]. Each life is one supervisor, as PID 1, under random signals, stalls and a stop.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { ROOT } from '../../scripts/root.js';
import { seededRandom } from '../support/random.js';
import { check } from './check.js';

const { values } = parseArgs({
  options: { lives: { type: 'string', default: '600' }, seed: { type: 'string', default: '1' } },
});
const home = mkdtempSync(join(tmpdir(), 'runagain-soak-'));
const LAUNCHER = join(process.env.TEST_DIST ?? join(ROOT, 'dist'), `runagain-${process.arch}`);
const WORKER = join(home, 'worker');
const UNSHARE = [...(process.getuid() === 0 ? [] : ['-Ur']), '--pid', '--fork', '--mount-proc', '--kill-child'];
const NOISE = ['SIGHUP', 'SIGUSR1', 'SIGWINCH', 'SIGURG', 'SIGCONT', 35];
const HANG_MS = 60_000;

const read = (path) => (existsSync(path) ? readFileSync(path, 'latin1') : '');

async function live(seed, directory) {
  const random = seededRandom(seed);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const maxRetries = pick([3, 5, 1000, 1000]);
  const options = `-e 12 --min-uptime 0 --backoff ${pick(['0', '1ms'])} --max-retries ${maxRetries} --restart-on HUP ${pick(['', '-g'])}
    --log-max-size ${pick(['4Ki', '16Mi'])} --termination-log message --termination-format json`;
  execFileSync('mkfifo', [join(directory, 'fifo')]);
  const supervise = [
    'sh',
    '-c',
    'exec "$@" >fifo 2>stderr',
    'sh',
    'unshare',
    ...UNSHARE,
    LAUNCHER,
    ...options.split(/\s+/),
    WORKER,
    String(seed),
  ];
  const common = {
    cwd: directory,
    env: { PATH: process.env.PATH, TMPDIR: directory },
    timeout: HANG_MS,
    killSignal: 'SIGKILL',
  };
  const container = spawn(supervise[0], supervise.slice(1), { ...common, stdio: 'ignore' });
  const reader = spawn('cat', ['fifo'], { ...common, stdio: ['ignore', 'pipe', 'inherit'] });
  const chunks = [];
  reader.stdout.on('data', (chunk) => chunks.push(chunk));
  const ended = Promise.all([once(container, 'close'), once(reader, 'close')]);

  const isAlive = () => container.exitCode === null && container.signalCode === null;
  const send = (signal) => {
    try {
      const pid = parseInt(read(`/proc/${container.pid}/task/${container.pid}/children`));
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
  return check({
    code,
    stdout,
    stderr,
    ledger,
    jobs: jobs.length,
    maxRetries,
    startsAtStop,
    message: JSON.parse(message),
  });
}

execFileSync('cc', ['-O2', '-Wall', '-Wextra', '-Werror', join(ROOT, 'test/soak/worker.c'), '-o', WORKER]);
const totals = { passed: 0, failed: 0, runs: 0, jobs: 0, bytes: 0 };
for (let seed = Number(values.seed); seed < Number(values.seed) + Number(values.lives); seed++) {
  const directory = join(home, String(seed));
  mkdirSync(directory);
  try {
    for (const [name, count] of Object.entries(await live(seed, directory))) totals[name] += count;
    totals.passed++;
    rmSync(directory, { recursive: true });
  } catch (error) {
    totals.failed++;
    console.error(`seed ${seed}, kept in ${directory}: ${error.message.slice(0, 2000)}`);
  }
}
if (totals.failed === 0) rmSync(home, { recursive: true });
console.log(`${totals.runs} runs, ${totals.jobs} jobs, ${Math.round(totals.bytes / 1e6)} MB of output`);
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exitCode = totals.failed > 0 || totals.runs === 0 ? 1 : 0;
