// Runs the command through execa, where the addon is not available. docs/reference/limits.md says what is lost.
import { constants } from 'node:os';
import type * as Execa from 'execa';
import { toText } from '../../config/values/bytes.ts';
import type { Settings } from '../../config/options/options.ts';
import { exitCodeOf, SIGCONT, SIGKILL, signalName, signalNumber } from '../../config/values/signals.ts';
import type { Variables, Terms } from '../../core/protocol.ts';
import { monotonicNow } from '../../runtime/clock.ts';
import type { Exit } from '../../core/instance/state.ts';
import type { InstanceProcesses, InstanceSetup } from '../../runtime/ports.ts';
import type { Commands } from '../spawn/command.ts';
import { PortableHooks } from './portable-hooks.ts';
import { doomedByEnv, startFailure } from '../spawn/start-errors.ts';
import { signalGroup, signalProcess } from '../../system/kill.ts';
import { toTextMap } from '../../system/launch.ts';
import { ownDirectory, processTable, withDescendants } from '../../system/proc.ts';
import { isTerminal } from '../../system/stdio.ts';
import type { Streams } from '../../output/streams.ts';
import type { PortableChannel } from '../../output/portable-channel.ts';

// Nothing tells us when a process that is not our child has gone.
const LOOK_AGAIN_MS = 20;

/** The core speaks in Linux's numbers, and this system's may differ. */
function local(signal: number): number {
  return constants.signals[signalName(signal) as NodeJS.Signals] ?? signal;
}

function exitOf(exitCode: number | null, name: string | null): Exit {
  const signal = name === null ? undefined : signalNumber(name);
  return signal === undefined ? { exitCode: exitCode ?? 1, signal: null } : { exitCode: exitCodeOf(signal), signal };
}

export class PortableInstance implements InstanceProcesses {
  pid: number | null = null;
  readonly #settings: Settings;
  readonly #commands: Commands;
  readonly #streams: Streams;
  readonly #output: PortableChannel;
  readonly #send: InstanceSetup['send'];
  readonly #hooks: PortableHooks;
  /** 0 on a terminal, which a run in a session of its own would lose. */
  #group = 0;
  #killing = false;

  constructor(
    settings: Settings,
    commands: Commands,
    streams: Streams,
    output: PortableChannel,
    send: InstanceSetup['send'],
  ) {
    this.#settings = settings;
    this.#commands = commands;
    this.#streams = streams;
    this.#output = output;
    this.#send = send;
    this.#hooks = new PortableHooks(commands(0).environment);
  }

  spawn(run: number, variables: Variables): void {
    const exited = (exit: Exit): void => this.#send({ type: 'exited', run, exit });
    const command = this.#commands(run);
    const doomed = doomedByEnv(command);
    if (doomed) return exited(doomed);
    const [program = '', ...rest] = command.arguments.map(toText);
    const detached = !isTerminal(0);
    const child = (require('execa') as typeof Execa).execa(program, rest, {
      env: { ...Object.fromEntries(toTextMap(command.environment)), ...variables },
      extendEnv: false,
      cwd: ownDirectory(),
      stdio: ['inherit', this.#streams.pipeStdout ? 'pipe' : 'inherit', this.#streams.pipeStderr ? 'pipe' : 'inherit'],
      buffer: false,
      detached,
      cleanup: false,
      forceKillAfterDelay: false,
      reject: false,
    });
    if (child.pid === undefined) return void child.then(({ cause }) => exited(startFailure(command, cause)));
    this.pid = child.pid;
    this.#group = detached ? child.pid : 0;
    if (child.stdout) this.#output.attach(child.stdout, 1);
    if (child.stderr) this.#output.attach(child.stderr, 2);
    // Not execa's promise, which never settles while a grandchild holds a pipe.
    child.once('exit', (exitCode, signal) => {
      this.pid = null;
      exited(exitOf(exitCode, signal));
    });
    this.#send({ type: 'started', run });
  }

  signal(signal: number, wake: boolean): void {
    if (this.#settings.signalGroup && this.#group !== 0) signalGroup(this.#group, local(signal));
    else signalProcess(this.pid ?? 0, local(signal));
    if (wake) this.signal(SIGCONT, false);
  }

  /** What may linger is let go, and nothing waits for it later. */
  clear(signal: number | null, terms: Terms, done: (hadLeftovers: boolean) => void): void {
    const asks = signal !== null && terms.spares !== 'all';
    if (asks) for (const each of [signal, SIGCONT]) signalGroup(this.#group, local(each));
    const waitsUntil = monotonicNow() + (asks ? (terms.askedLingerAfterMs ?? Infinity) : 0);
    const look = (): void => {
      if (monotonicNow() < waitsUntil && !this.#killing && this.#groupHasLife())
        return void setTimeout(look, LOOK_AGAIN_MS);
      this.#group = 0;
      this.#killing = false;
      this.#output.collect(() => done(false));
    };
    look();
  }

  kill(): void {
    this.#killing = true;
    if (!this.#settings.keepLeftovers) signalGroup(this.#group, SIGKILL);
    signalProcess(this.pid ?? 0, SIGKILL);
  }

  members(): readonly number[] {
    return this.pid === null ? [] : withDescendants([this.pid]);
  }

  startHook(id: number, command: string, variables: Variables): void {
    this.#hooks.start(id, command, variables, this.#send);
  }

  signalHook(id: number, signal: number): void {
    this.#hooks.signal(id, signal);
  }

  close(onClosed: () => void): void {
    onClosed();
  }

  /** As PID 1 we cannot reap orphans, and their zombies still answer to the group's number. */
  #groupHasLife(): boolean {
    if (signalGroup(this.#group, 0) !== 'sent') return false;
    return processTable()?.some(({ group, isZombie }) => group === this.#group && !isZombie) ?? true;
  }
}
