import type { Settings } from '../config/options.ts';
import { exitCodeOf, SIGCHLD, SIGCONT, SIGKILL, SIGSTOP, SIGTSTP, signalName } from '../config/signals.ts';
import type { Variables } from '../core/protocol.ts';
import type { Exit } from '../core/instance/state.ts';
import type { Processes, Send, Warn } from '../runtime/ports.ts';
import { type Command, candidatePaths, doomedByEnv, startFailure } from './command.ts';
import { systemError } from '../system/errors.ts';
import { signalGroup, signalProcess } from '../system/kill.ts';
import type { Bytes } from '../system/launch.ts';
import { ownChildren, treesOf } from '../system/proc.ts';
import { isTerminal } from '../system/stdio.ts';
import { type Addon, checked } from '../system/addon.ts';
import { type Family, Sweep } from './leftovers.ts';
import { SentSignals } from './sent-signals.ts';
import { Terminal } from './terminal.ts';

// A storm of orphans must leave signals their turn.
const MOST_REAPED_AT_ONCE = 256;

function terminated(strings: readonly Bytes[]): Bytes {
  return strings.map((string) => `${string}\0`).join('');
}

function exitOf(status: number): Exit {
  const signal = status & 0x7f;
  return signal === 0 ? { exitCode: status >> 8, signal: null } : { exitCode: exitCodeOf(signal), signal };
}

export class NativeProcesses implements Processes {
  readonly #addon: Addon;
  readonly #settings: Settings;
  readonly #command: Command;
  readonly #outputs: readonly [number, number];
  readonly #warn: Warn;
  readonly #paths: Buffer;
  readonly #arguments: Buffer;
  readonly #environment: Bytes;
  readonly #signalFd: number;
  readonly #signalBuffer = Buffer.alloc(64);
  readonly #terminal: Terminal | null;
  readonly #family: Family = { group: 0, spared: new Set(), lent: new Set(), requests: new SentSignals() };
  #send: Send = () => {};
  #run = 0;
  /** 0 once it is reaped, when its number may be another's. */
  #pid = 0;
  #childChanged = false;
  #killing = false;
  #sweep: Sweep | null = null;

  constructor(addon: Addon, settings: Settings, command: Command, outputs: readonly [number, number], warn: Warn) {
    this.#addon = addon;
    this.#settings = settings;
    this.#command = command;
    this.#outputs = outputs;
    this.#warn = warn;
    this.#paths = Buffer.from(terminated(candidatePaths(command)), 'latin1');
    this.#arguments = Buffer.from(terminated(command.arguments), 'latin1');
    this.#environment = terminated(command.environment.filter((entry) => !/^RUNAGAIN_(RUN|FAILURES)=/.test(entry)));
    this.#signalFd = checked(addon.openSignals());
    const terminalFd = [0, 1, 2].find(isTerminal);
    this.#terminal = terminalFd === undefined ? null : new Terminal(addon, terminalFd);
    if (process.pid !== 1 && addon.becomeSubreaper() < 0) {
      warn('subreaper.failed', 'cannot become a subreaper, so leftovers will escape. Run runagain as PID 1');
    }
    this.#spareChildren();
  }

  listen(send: Send): void {
    this.#send = send;
    const onSignals = (): void => {
      const signals = this.#readSignals();
      if (signals) for (const signal of signals) send({ type: 'signal', signal });
      if (this.#childChanged) this.#reap();
    };
    checked(this.#addon.whenReadable(this.#signalFd, onSignals));
    this.#reap();
  }

  takePendingSignals(): readonly number[] | undefined {
    const signals = this.#readSignals();
    if (this.#childChanged) setImmediate(this.#reap);
    return signals;
  }

  #readSignals(): readonly number[] | undefined {
    let signals: number[] | undefined;
    const count = this.#addon.readSignals(this.#signalFd, this.#signalBuffer);
    for (let index = 0; index < count; index++) {
      const signal = this.#signalBuffer[index] ?? 0;
      if (signal === SIGCHLD) this.#childChanged = true;
      else (signals ??= []).push(signal);
    }
    return signals;
  }

  spawn(run: number, variables: Variables): void {
    const doomed = this.#family.group === 0 ? doomedByEnv(this.#command) : undefined;
    if (doomed) return this.#send({ type: 'exited', run, exit: doomed });
    if (this.#settings.keepLeftovers) this.#spareChildren();
    let environment = this.#environment;
    for (const name in variables) environment += `${name}=${variables[name]}\0`;
    const terminalFd = this.#terminal?.offer() ?? -1;
    const pid = this.#addon.spawn(
      this.#paths,
      this.#arguments,
      Buffer.from(environment, 'latin1'),
      this.#outputs[0],
      this.#outputs[1],
      terminalFd,
    );
    if (pid < 0) {
      this.#terminal?.takeBack();
      return this.#send({ type: 'exited', run, exit: startFailure(this.#command, systemError(pid)) });
    }
    this.#run = run;
    this.#pid = this.#family.group = pid;
    if (terminalFd >= 0 && this.#settings.restart !== 'never') this.#terminal?.watchKeys(pid);
    this.#send({ type: 'started', run });
  }

  signal(signal: number, wake: boolean): void {
    if (this.#pid === 0) return;
    const { group, requests } = this.#family;
    const reachedGroup =
      this.#settings.signalGroup && (wake ? requests.askGroup(group, signal) : signalGroup(group, signal)) === 'sent';
    if (!reachedGroup && signalProcess(this.#pid, signal) === 'forbidden') {
      this.#warn(
        'signal.forbidden',
        `cannot send ${signalName(signal)} to the command, which has become another user. Add CAP_KILL`,
      );
    }
    if (wake && signal !== SIGCONT && signal !== SIGSTOP && signal !== SIGTSTP) this.signal(SIGCONT, false);
  }

  clear(signal: number | null, done: () => void): void {
    const finish = (): void => {
      this.#sweep = null;
      this.#killing = false;
      this.#family.requests.forgetAll();
      done();
    };
    if (signal === null || !this.#hasChildren()) return finish();
    this.#sweep = new Sweep(this.#family, signal, this.#warn, finish);
    if (this.#killing) this.#sweep.kill();
    else this.#sweep.advance();
  }

  kill(): void {
    this.#killing = true;
    if (this.#pid !== 0 && !this.#settings.keepLeftovers) signalGroup(this.#family.group, SIGKILL);
    this.signal(SIGKILL, false);
    this.#sweep?.kill();
  }

  members(): readonly number[] {
    const { spared, lent } = this.#family;
    const isTheRuns = (pid: number): boolean => !spared.has(pid) && !lent.has(pid) && pid !== this.#terminal?.witness;
    return treesOf(({ pid, parent }) => parent === process.pid && isTheRuns(pid)).map(({ pid }) => pid);
  }

  lend(pid: number): () => void {
    this.#family.lent.add(pid);
    return () => {
      this.#family.lent.delete(pid);
      this.#reap(); // it may have hidden other dead children from us
    };
  }

  #hasChildren(): boolean {
    return this.#addon.peekChild() >= 0;
  }

  #spareChildren(): void {
    if (this.#hasChildren()) for (const pid of ownChildren() ?? []) this.#family.spared.add(pid);
  }

  readonly #reap = (): void => {
    this.#childChanged = false;
    let exit: Exit | undefined;
    let key: number | null = null;
    for (let count = 0, pid = this.#addon.peekChild(); pid > 0; pid = this.#addon.peekChild()) {
      if (this.#family.lent.has(pid)) {
        this.#addon.takeSignal(SIGCHLD); // runs libuv's handler, so that execa reaps its own
        break;
      }
      if (++count > MOST_REAPED_AT_ONCE) {
        setImmediate(this.#reap);
        break;
      }
      const status = checked(this.#addon.reap(pid));
      this.#family.spared.delete(pid);
      this.#family.requests.forget(pid);
      if (pid === this.#pid) exit = exitOf(status);
      else if (pid === this.#terminal?.witness) key = this.#terminal.witnessEnded(status);
    }
    if (exit) {
      this.#pid = 0;
      key = this.#terminal?.takeBack() ?? key;
    } else if (key) {
      this.#terminal?.watchKeys(this.#family.group);
    }
    if (key) this.#send({ type: 'keyPressed', signal: key });
    if (exit) this.#send({ type: 'exited', run: this.#run, exit });
    else if (this.#pid !== 0) this.#terminal?.followSuspension(this.#pid);
    else this.#sweep?.advance();
  };
}
