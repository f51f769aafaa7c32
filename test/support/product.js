// Runs the installed product as PID 1 of PID and mount namespaces of its own, which end with the test.
import { spawn, spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test as plainTest, inject, onTestFinished } from 'vitest';
import { needs } from './needs.js';

export const RUNAGAIN = join(inject('home'), 'installed/runagain');
export const PATH = `${dirname(process.execPath)}:${process.env.PATH}:/usr/sbin:/sbin`;

const IS_ROOT = process.getuid() === 0;
export const UNSHARE = ['unshare', ...(IS_ROOT ? [] : ['-Ur']), '--pid', '--fork', '--mount-proc', '--kill-child'];

/** Vitest's `test`, skipped with a reason where namespaces are not to be had. */
export function test(name, body, timeout) {
  plainTest(
    name,
    (context) => {
      needs(context, 'PID namespaces (unshare)', `${UNSHARE.join(' ')} true`);
      return body(context);
    },
    timeout,
  );
}

/** A directory for one test, removed with all the others. */
export function scratch(files = {}) {
  const directory = mkdtempSync(join(inject('home'), 't'));
  chmodSync(directory, 0o777);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(directory, name), content, { mode: 0o755 });
  return directory;
}

/** Resolves to the first truthy value of `condition`. */
export async function until(condition, describe = () => '') {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(5)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${String(condition)}\n${describe()}`);
}

export const readOrEmpty = (path) => {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
};

export const childrenOf = (pid) =>
  readOrEmpty(`/proc/${pid}/task/${pid}/children`).split(' ').filter(Boolean).map(Number);

/** Any process, with its output collected. It is killed when the test ends. */
export class Process {
  #chunks = { stdout: [], stderr: [] };

  constructor([program, ...args], { dir = scratch(), env = {}, stdio = ['ignore', 'pipe', 'pipe'] } = {}) {
    this.dir = dir;
    this.env = { PATH, TMPDIR: dir, R: RUNAGAIN, ...env };
    this.child = spawn(program, args, { cwd: dir, env: this.env, stdio });
    for (const name of ['stdout', 'stderr']) this.child[name]?.on('data', (chunk) => this.#chunks[name].push(chunk));
    /** Resolves to this object once the process has ended. */
    this.ended = new Promise((resolve, reject) => {
      this.child.on('error', reject).on('close', (code, signal) => {
        this.code = code ?? signal;
        resolve(this);
      });
    });
    onTestFinished(() => {
      // unshare's --kill-child misses a child that has changed its user.
      if (program === 'unshare' && this.child.exitCode === null)
        spawnSync('sh', ['-c', `kill -KILL ${childrenOf(this.child.pid).join(' ')}`]);
      this.child.kill('SIGKILL');
    });
  }

  get bytes() {
    return Buffer.concat(this.#chunks.stdout);
  }

  get stdout() {
    return this.bytes.toString();
  }

  get stderr() {
    return Buffer.concat(this.#chunks.stderr).toString();
  }

  get lines() {
    return this.stdout.split('\n').filter(Boolean);
  }

  /** runagain's own complete log lines. */
  get log() {
    const lines = this.stderr.split('\n').slice(0, -1);
    return lines.filter((line) => line.startsWith('{"level"')).map((line) => JSON.parse(line));
  }

  events(name) {
    return this.log.filter(({ event }) => event === name);
  }

  get runs() {
    return this.events('run.ended');
  }

  get warnings() {
    return this.log.filter(({ level, event }) => level === 'warn' && event !== 'run.ended');
  }

  get reason() {
    return this.events('finished')[0]?.reason;
  }

  get message() {
    return this.read('message');
  }

  path(name) {
    return join(this.dir, name);
  }

  read(name) {
    return readOrEmpty(this.path(name));
  }

  has(name) {
    return existsSync(this.path(name));
  }

  write(name, content = '') {
    writeFileSync(this.path(name), content);
  }

  until(condition) {
    return until(
      condition,
      () => `exit: ${this.code}\nstdout: ${this.stdout.slice(-2000)}\nstderr: ${this.stderr.slice(-4000)}`,
    );
  }

  printed(text) {
    return this.until(() => this.stdout.includes(text));
  }

  logged(event, count = 1) {
    return this.until(() => this.events(event).length >= count);
  }
}

/** A process that is PID 1 of its namespace. `within` is a command that enters a network first. */
export class Container extends Process {
  constructor(argv, { within = [], ...options } = {}) {
    super([...within, ...UNSHARE, ...(options.unshare ?? []), ...argv], options);
    this.within = within;
  }

  /** PID 1's pid as seen from here. */
  pid() {
    return this.until(() => childrenOf(this.child.pid)[0]);
  }

  async signal(signal) {
    process.kill(await this.pid(), signal);
  }

  async stop(signal = 'SIGTERM') {
    await this.signal(signal);
    return this.ended;
  }

  /** As `kubectl exec` does: in the container, but not a descendant of PID 1. */
  async enter(argv, env = {}) {
    const user = IS_ROOT ? [] : ['-U', '--preserve-credentials'];
    const nsenter = ['nsenter', '-t', String(await this.pid()), ...user, '-p', '-m', `--wd=${this.dir}`];
    return new Process([...this.within, ...nsenter, ...argv], { dir: this.dir, env: { ...this.env, ...env } });
  }

  async exec(...args) {
    return (await this.enter([RUNAGAIN, ...args])).ended;
  }

  async status() {
    return JSON.parse((await this.exec('status', '--json')).stdout);
  }

  /** With no options this takes 10 s, so it asks seldom. */
  async ready(...targets) {
    const isReady = async () => (await this.exec('status', '--check', 'ready', ...targets)).code === 0;
    await this.until(async () => (await isReady()) || sleep(250, false));
  }
}

const wordsOf = (options) => (Array.isArray(options) ? options : options.split(' ').filter(Boolean));

/**
 * Starts `runagain OPTIONS -- COMMAND` as PID 1. A COMMAND that is a string is a shell script. The termination message
 * goes to the file `message`. `setup` is a script that runs in the namespaces first.
 */
export function start(options, command, { setup, launcher = RUNAGAIN, ...rest } = {}) {
  const words = typeof command === 'string' ? ['sh', '-c', command] : command;
  const argv = [launcher, '--termination-log', 'message', ...wordsOf(options), '--', ...words];
  return new Container(setup ? ['sh', '-ec', `${setup}\nexec "$@"`, 'sh', ...argv] : argv, rest);
}

export const run = (...args) => start(...args).ended;

/** Runs a script as PID 1, with the launcher's path in $R. */
export const shell = (script, options) => new Container(['sh', '-c', script], options).ended;

/** Runs a runagain command that supervises nothing. */
export const cli = (args, options) => new Process([RUNAGAIN, ...wordsOf(args)], options).ended;

/** Shell: prints "ready", then waits for signals and acts on each at once. */
export const IDLE = 'echo ready; while :; do sleep 1000 & wait $!; done';

/** Shell: waits until a file exists. */
export const awaitFile = (name) => `until [ -e ${name} ]; do sleep 0.01; done`;
