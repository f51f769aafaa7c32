// The processes of one instance: starts its runs, signals them, and sees them and their leftovers out.
import { SIGHUP, SIGKILL, SIGSTOP, SIGTERM, SIGTSTP, signalName } from '../config/values/signals.ts';
import type { Variables } from '../core/protocol.ts';
import type { InstanceProcesses, InstanceSetup, Warn } from '../runtime/ports.ts';
import type { Addon } from '../system/addon.ts';
import { signalGroup, signalProcess } from '../system/kill.ts';
import { dispositionsOf, withDescendants } from '../system/proc.ts';
import type { Command, Commands } from './spawn/command.ts';
import { Hooks } from './spawn/hooks.ts';
import type { KeeperSetup } from './keepers/keeper.ts';
import { type Family, Sweep } from './leftovers/leftovers.ts';
import type { OomWatch } from './memory/oom.ts';
import { oomScoreForRun } from './memory/oom-score.ts';
import { OpenStdin } from './spawn/open-stdin.ts';
import { type ChildExit, exitOf, type Parent } from './parent.ts';
import { continueStopped, SentSignals } from './leftovers/sent-signals.ts';
import { failureAt, SpawnRequest } from './spawn/spawn-request.ts';
import { doomedByEnv, refusedStart, spawnFailure } from './spawn/start-errors.ts';
import { warnOfSu } from './spawn/su.ts';
import type { Terminal } from './terminal.ts';

export interface NativeInstanceSetup extends InstanceSetup {
  readonly addon: Addon;
  readonly warn: Warn;
  readonly isPool: boolean;
  readonly commands: Commands;
  readonly terminal: Terminal | null;
  readonly oom: OomWatch;
  readonly openParent: (setup: Pick<KeeperSetup, 'descriptors' | 'group' | 'onExits'>) => Parent;
  readonly onOrphanReaped: (pid: number) => void;
  readonly onClose: () => void;
}

export class NativeInstance implements InstanceProcesses {
  /** Null once it is reaped, when its number may be another's. */
  pid: number | null = null;
  readonly #setup: NativeInstanceSetup;
  readonly #family: Family;
  readonly #hooks: Hooks;
  readonly #openStdin: OpenStdin | null;
  #prepared: { readonly command: Command; readonly request: SpawnRequest } | undefined;
  #run = 0;
  /** What is to be done to a run whose keeper has not yet told us its pid. */
  #onceStarted: (() => void)[] | null = null;
  #killing = false;
  #sweep: Sweep | null = null;

  constructor(setup: NativeInstanceSetup) {
    const { addon, warn, program, commands, channel, stdin, stdout = -1, send, openParent } = setup;
    this.#setup = setup;
    this.#openStdin = stdin === undefined && program.settings.keepsStdinOpen ? new OpenStdin(addon) : null;
    const parent = openParent({
      descriptors: () => [...Object.values(channel.fds), stdout, this.#stdin() ?? -1],
      group: () => this.#family.group,
      onExits: (exits) => this.#onExits(exits),
    });
    const [spared, sent] = [new Set<number>(), new SentSignals()];
    this.#family = { addon, warn, channel, parent, stdin: () => this.#stdin(), group: 0, spared, sent };
    this.#hooks = new Hooks(commands, parent, channel.fds.hooks, send);
    this.#spareChildren();
  }

  spawn(run: number, variables: Variables): void {
    const { commands, program, terminal, oom, send } = this.#setup;
    const command = commands(run);
    const doomed = this.#family.group === 0 ? (refusedStart(program) ?? doomedByEnv(command)) : undefined;
    if (doomed) return send({ type: 'exited', run, exit: doomed });
    if (program.settings.keepLeftovers) this.#spareChildren();
    const prepared = this.#prepared?.command === command ? this.#prepared.request : this.#prepare(command, variables);
    if (typeof prepared === 'number') return send({ type: 'exited', run, exit: spawnFailure(command, prepared) });
    const terminalFd = terminal?.offer() ?? -1;
    this.#onceStarted = [];
    const request = prepared.with(variables, terminalFd, oomScoreForRun());
    oom.beforeRun();
    this.#family.parent.spawn(request, (pid) => {
      const postponed = this.#onceStarted ?? [];
      this.#onceStarted = null;
      if (pid < 0) {
        terminal?.takeBack();
        oom.explains(0);
        return send({ type: 'exited', run, exit: spawnFailure(command, pid) });
      }
      this.#run = run;
      this.pid = this.#family.group = pid;
      if (terminalFd >= 0 && program.settings.restart !== 'never') terminal?.watchKeys(pid);
      for (const action of postponed) action();
      oom.afterStart();
      send({ type: 'started', run });
    });
  }

  signal(signal: number, wake: boolean): void {
    if (this.#onceStarted) return void this.#onceStarted.push(() => this.signal(signal, wake));
    if (this.pid === null) return;
    const { program, warn } = this.#setup;
    const { group, sent } = this.#family;
    const toGroup = program.settings.signalGroup;
    const members = toGroup && wake ? this.members() : [this.pid];
    const reachedGroup =
      toGroup && (wake ? sent.askGroup(group, members, signal) : signalGroup(group, signal)) === 'sent';
    if (!reachedGroup && signalProcess(this.pid, signal) === 'forbidden') {
      warn(
        'signal.forbidden',
        `cannot send ${signalName(signal)} to the command, which has become another user. Add CAP_KILL`,
      );
    }
    if (!wake || signal === SIGSTOP || signal === SIGTSTP) return;
    continueStopped(members, toGroup ? -group : this.pid);
    warnOfSu(this.pid, warn);
  }

  /** As a terminal signals a job, whatever the settings say. */
  signalWholeGroup(signal: number): void {
    if (this.pid !== null || this.#sweep) signalGroup(this.#family.group, signal);
  }

  /** An interactive shell ignores the SIGTERM of the stop that follows, and ends only on SIGHUP. */
  onHangUp(): void {
    const { pid } = this;
    if (pid !== null && this.#setup.terminal && dispositionsOf(pid).ignores.includes(SIGTERM))
      signalProcess(pid, SIGHUP);
  }

  clear(signal: number | null, done: (hadLeftovers: boolean) => void): void {
    const finish = (hadLeftovers: boolean): void => {
      this.#sweep = null;
      this.#killing = false;
      this.#family.sent.forgetAll();
      done(hadLeftovers);
    };
    if (signal === null || !this.#family.parent.hasChildren()) return finish(false);
    this.#sweep = new Sweep(this.#family, signal, this.#hooks, finish);
    if (this.#killing) this.#sweep.kill();
    else this.#sweep.advance();
  }

  kill(): void {
    if (this.#onceStarted) return void this.#onceStarted.push(() => this.kill());
    this.#killing = true;
    if (this.pid !== null && !this.#setup.program.settings.keepLeftovers) signalGroup(this.#family.group, SIGKILL);
    this.signal(SIGKILL, false);
    this.#sweep?.kill();
  }

  startHook(id: number, command: string, variables: Variables): void {
    this.#hooks.start(id, command, variables);
  }

  signalHook(id: number, signal: number): void {
    this.#hooks.signal(id, signal);
  }

  members(): readonly number[] {
    const { parent, spared } = this.#family;
    const isTheRuns = (pid: number): boolean =>
      !spared.has(pid) && !this.#hooks.has(pid) && pid !== this.#setup.terminal?.witness;
    return withDescendants(parent.children()?.filter(isTheRuns) ?? []);
  }

  close(): void {
    this.#family.parent.close();
    this.#openStdin?.close();
    this.#setup.onClose();
  }

  /** A descriptor that replaces the usual stdin, or a negative errno. */
  #stdin(): number | undefined {
    return this.#setup.stdin ?? this.#openStdin?.open();
  }

  /** Returns a negative result if it fails. */
  #prepare(command: Command, variables: Variables): SpawnRequest | number {
    const { channel, isPool, stdout = channel.fds.stdout } = this.#setup;
    const stdin = this.#stdin();
    if (stdin !== undefined && stdin < 0) return failureAt('stdin', stdin);
    const wiring = { stdin: stdin ?? (isPool ? 'null' : -1), stdout, stderr: channel.fds.stderr } as const;
    this.#prepared = { command, request: new SpawnRequest(command, wiring, Object.keys(variables)) };
    return this.#prepared.request;
  }

  #spareChildren(): void {
    const { parent, spared } = this.#family;
    if (parent.hasChildren()) for (const pid of parent.children() ?? []) spared.add(pid);
  }

  #onExits(exits: readonly ChildExit[]): void {
    const { terminal, oom, send, onOrphanReaped } = this.#setup;
    const { spared, sent, group } = this.#family;
    const ofRun = exits.find(({ pid }) => pid === this.pid);
    const run = this.#run;
    if (ofRun) this.pid = null;
    for (const { pid, status } of exits) {
      spared.delete(pid);
      sent.forget(pid);
      if (pid === terminal?.witness) terminal.witnessEnded(status, ofRun ? 0 : group);
      else if (pid !== ofRun?.pid && !this.#hooks.has(pid)) onOrphanReaped(pid);
    }
    if (ofRun) {
      terminal?.takeBack();
      const exit = exitOf(ofRun.status);
      const evidence = oom.explains(exit.exitCode);
      send({ type: 'exited', run, exit: evidence ? { ...exit, oom: evidence } : exit });
    }
    for (const { pid, status } of exits) this.#hooks.onExit(pid, exitOf(status).exitCode);
    if (this.pid !== null) terminal?.followSuspension(this.pid);
    else this.#sweep?.advance();
  }
}
