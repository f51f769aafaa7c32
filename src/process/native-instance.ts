// The processes of one instance: starts its runs, signals them, and sees them and their leftovers out.
import { SIGHUP, SIGKILL, SIGTERM, signalName } from '../config/values/signals.ts';
import { runsOnce } from '../core/instance/results.ts';
import type { Exit } from '../core/instance/state.ts';
import type { LeftoversEvent, Variables, Terms } from '../core/protocol.ts';
import type { InstanceProcesses, InstanceSetup, Warn } from '../runtime/ports.ts';
import type { Addon } from '../system/addon.ts';
import { signalGroup, signalProcess } from '../system/kill.ts';
import { dispositionsOf, isAlive, withDescendants } from '../system/proc.ts';
import type { Command, Commands } from './spawn/command.ts';
import { Hooks } from './spawn/hooks.ts';
import type { KeeperSetup } from './keepers/keeper.ts';
import type { Family } from './family.ts';
import type * as LeftoversModule from './leftovers/leftovers.ts';
import type { OomWatch } from './memory/oom.ts';
import { oomScoreForRun } from './memory/oom-score.ts';
import { OpenStdin } from './spawn/open-stdin.ts';
import { type ChildExit, exitOf, type Parent } from './parent.ts';
import type * as Deliver from './stop/deliver.ts';
import type * as RunStopModule from './stop/run-stop.ts';
import { SentSignals } from './stop/sent-signals.ts';
import { failureAt, SpawnRequest } from './spawn/spawn-request.ts';
import { doomedByEnv, refusedStart, spawnFailure } from './spawn/start-errors.ts';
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
  /** Unlike `send`, it works after the slot has closed. */
  readonly tell: (event: LeftoversEvent) => void;
  readonly onClose: () => void;
}

const deliver = (): typeof Deliver => require('./stop/deliver.ts') as typeof Deliver;

export class NativeInstance implements InstanceProcesses {
  readonly #setup: NativeInstanceSetup;
  readonly #family: Family;
  readonly #hooks: Hooks;
  readonly #openStdin: OpenStdin | null;
  #prepared: { readonly command: Command; readonly request: SpawnRequest } | undefined;
  #run = 0;
  /** Null once it is reaped, when its number may be another's. */
  #commandPid: number | null = null;
  /** What is to be done to a run whose keeper has not yet told us its pid. */
  #onceStarted: (() => void)[] | null = null;
  #killing = false;
  #killedOthers = false;
  #stop: RunStopModule.RunStop | null = null;
  #leftovers: LeftoversModule.Leftovers | null = null;
  /** No run and no hook has started since the last was cleared. */
  #isIdle = true;
  /** What --before-run had left when the latest run started. */
  #fromHook: readonly number[] = [];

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

  get pid(): number | null {
    return this.#stop ? this.#stop.pid : this.#commandPid;
  }

  spawn(run: number, variables: Variables): void {
    const { commands, program, terminal, oom, send } = this.#setup;
    const command = commands(run);
    this.#isIdle = false;
    const doomed = this.#family.group === 0 ? (refusedStart(program) ?? doomedByEnv(command)) : undefined;
    if (doomed) return send({ type: 'exited', run, exit: doomed });
    if (program.settings.keepLeftovers) this.#spareChildren();
    if (program.settings.beforeRun !== null)
      this.#fromHook = this.#family.parent.hasChildren() ? this.#ownChildren() : [];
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
      this.#commandPid = this.#family.group = pid;
      if (terminalFd >= 0 && program.settings.restart !== 'never') terminal?.watchKeys(pid);
      for (const action of postponed) action();
      oom.afterStart();
      send({ type: 'started', run });
    });
  }

  signal(signal: number, wake: boolean): void {
    if (this.#onceStarted) return void this.#onceStarted.push(() => this.signal(signal, wake));
    const { pid } = this;
    if (pid === null) return;
    if (wake) return (this.#stop ??= this.#openStop(pid)).ask(signal);
    if (this.#setup.program.settings.signalGroup && signalGroup(this.#family.group, signal) === 'sent') return;
    if (deliver().forward(pid, signal) === 'forbidden') this.#warnOfForbidden(signal);
  }

  /** As a terminal signals a job, whatever the settings say. */
  signalWholeGroup(signal: number): void {
    if (this.pid !== null || this.#leftovers?.isClearing) signalGroup(this.#family.group, signal);
  }

  /** An interactive shell ignores the SIGTERM of the stop that follows, and ends only on SIGHUP. */
  onHangUp(): void {
    const { pid } = this;
    if (pid !== null && this.#setup.terminal && dispositionsOf(pid).ignores.includes(SIGTERM))
      signalProcess(pid, SIGHUP);
  }

  clear(signal: number | null, terms: Terms, done: (hadLeftovers: boolean) => void): void {
    const finish = (hadLeftovers: boolean): void => {
      this.#isIdle = true;
      this.#killing = false;
      this.#family.sent.forgetAll();
      done(hadLeftovers);
    };
    if (signal === null || !this.#family.parent.hasChildren()) return finish(false);
    const { program, instance } = this.#setup;
    const of = { program, instance, run: this.#run };
    this.#leftovers ??= this.#openLeftovers();
    this.#leftovers.clear({ of, signal, terms, fromHook: this.#fromHook, done: finish }, this.#killing);
  }

  endLingering(run: number, signal: number | null, killAfterMs: number | null): void {
    this.#leftovers?.endLingering(run, signal, killAfterMs);
  }

  kill(): void {
    if (this.#onceStarted) return void this.#onceStarted.push(() => this.kill());
    this.#killing = true;
    const { pid } = this;
    const { settings, section } = this.#setup.program;
    const killsGroup = settings.signalGroup || section?.killsAsGroup || !this.#sparesBackground();
    const isOther = (member: number): boolean => member !== pid && isAlive(member);
    this.#killedOthers ||= pid !== null && killsGroup && this.members().some(isOther);
    this.#stop?.kill();
    if (pid !== null && deliver().killWithWorker(pid) === 'forbidden') this.#warnOfForbidden(SIGKILL);
    if (pid !== null && killsGroup) signalGroup(this.#family.group, SIGKILL);
    this.#leftovers?.kill();
  }

  startHook(id: number, command: string, variables: Variables): void {
    this.#isIdle = false;
    this.#hooks.start(id, command, variables);
  }

  signalHook(id: number, signal: number): void {
    this.#hooks.signal(id, signal);
  }

  members(): readonly number[] {
    return withDescendants(this.#ownChildren());
  }

  close(onClosed: () => void): void {
    const close = (): void => {
      this.#family.parent.close();
      this.#openStdin?.close();
      this.#setup.onClose();
      onClosed();
    };
    if (this.#leftovers) this.#leftovers.whenNoneLingers(close);
    else close();
  }

  #ownChildren(): readonly number[] {
    const { parent, spared } = this.#family;
    const isTheRuns = (pid: number): boolean =>
      !spared.has(pid) &&
      !this.#hooks.has(pid) &&
      pid !== this.#setup.terminal?.witness &&
      !this.#leftovers?.isLingering(pid);
    return parent.children()?.filter(isTheRuns) ?? [];
  }

  #sparesBackground(): boolean {
    const { keepLeftovers, leftovers } = this.#setup.program.settings;
    return keepLeftovers || leftovers === 'daemons';
  }

  #openLeftovers(): LeftoversModule.Leftovers {
    const { Leftovers } = require('./leftovers/leftovers.ts') as typeof LeftoversModule;
    return new Leftovers({
      family: this.#family,
      isHook: (pid) => this.#hooks.has(pid),
      isIdle: () => this.#isIdle,
      tell: this.#setup.tell,
    });
  }

  #openStop(pid: number): RunStopModule.RunStop {
    const { RunStop } = require('./stop/run-stop.ts') as typeof RunStopModule;
    const { settings } = this.#setup.program;
    return new RunStop({
      family: this.#family,
      pid,
      toGroup: settings.signalGroup,
      sparesBackground: this.#sparesBackground(),
      runsOnce: runsOnce(settings),
      ownChildren: () => this.#ownChildren(),
      onForbidden: (signal) => this.#warnOfForbidden(signal),
      onEnd: (exit) => this.#onRunEnded(exit),
    });
  }

  #warnOfForbidden(signal: number): void {
    const what = `cannot send ${signalName(signal)} to the command, which has become another user`;
    this.#setup.warn('signal.forbidden', `${what}. Add CAP_KILL`);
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
    const { terminal, onOrphanReaped } = this.#setup;
    const { spared, sent, group } = this.#family;
    const ofRun = exits.find(({ pid }) => pid === this.#commandPid);
    if (ofRun) this.#commandPid = null;
    for (const { pid, status } of exits) {
      spared.delete(pid);
      sent.forget(pid);
      if (pid === terminal?.witness) terminal.witnessEnded(status, ofRun ? 0 : group);
      else if (pid !== ofRun?.pid && !this.#hooks.has(pid)) onOrphanReaped(pid);
    }
    if (this.#stop) this.#stop.onExits(exits);
    else if (ofRun) this.#onRunEnded(exitOf(ofRun.status));
    for (const { pid, status } of exits) this.#hooks.onExit(pid, exitOf(status).exitCode);
    if (this.#commandPid !== null) terminal?.followSuspension(this.#commandPid);
    this.#leftovers?.onExits(exits);
  }

  #onRunEnded(ended: Exit): void {
    const { terminal, oom, send } = this.#setup;
    this.#stop = null;
    const withKills = this.#killedOthers ? { ...ended, killedOthers: true } : ended;
    this.#killedOthers = false;
    const exit = terminal?.takeBack() ? { ...withKills, readInput: true } : withKills;
    const evidence = oom.explains(exit.exitCode);
    send({ type: 'exited', run: this.#run, exit: evidence ? { ...exit, oom: evidence } : exit });
  }
}
