// Gives each instance its processes: our own children for a single command, and a keeper's in a pool.
import type { Plan, Program } from '../config/plan/plan.ts';
import type { Event } from '../core/protocol.ts';
import type {
  InstanceProcesses,
  InstanceSetup,
  Processes,
  RunningShell,
  Send,
  ShellListener,
  Warn,
} from '../runtime/ports.ts';
import { type Addon, checked } from '../system/addon.ts';
import { Refusal } from '../system/errors.ts';
import type { Bytes } from '../system/launch.ts';
import { isTerminal } from '../system/stdio.ts';
import { type Commands, commandsOf, type ReadEnvFiles, type User } from './spawn/command.ts';
import { IncomingSignals } from './incoming-signals.ts';
import type * as KeeperModule from './keepers/keeper.ts';
import type * as KeepersModule from './keepers/keepers.ts';
import { NativeInstance } from './native-instance.ts';
import { OomWatch } from './memory/oom.ts';
import { OwnChildren } from './own-children.ts';
import type { Parent } from './parent.ts';
import type * as ShellModule from './spawn/shell.lazy.ts';
import { Terminal } from './terminal.ts';
import { usableUser } from './spawn/user.ts';

export interface NativeSetup {
  readonly addon: Addon;
  /** As at the start. Its programs are only checked, since a reload brings others. */
  readonly plan: Plan;
  readonly environment: readonly Bytes[];
  readonly readEnvFiles: ReadEnvFiles;
  readonly libraryDirectory: string;
  readonly warn: Warn;
  readonly onOrphanReaped: (pid: number) => void;
}

export class NativeProcesses implements Processes {
  readonly #setup: NativeSetup;
  readonly #own: OwnChildren;
  readonly #signals: IncomingSignals;
  readonly #oom: OomWatch;
  readonly #instances = new Set<NativeInstance>();
  readonly #users = new WeakMap<Program, User | null>();
  #pendingEvents: Event[] | undefined;

  constructor(setup: NativeSetup) {
    const { addon, plan, warn } = setup;
    this.#setup = setup;
    this.#own = new OwnChildren(addon);
    for (const program of plan.programs) this.#userOf(program);
    this.#signals = new IncomingSignals(addon, {
      signalRuns: (signal) => this.#instances.forEach((instance) => instance.signalWholeGroup(signal)),
      onHangUp: () => this.#instances.forEach((instance) => instance.onHangUp()),
    });
    this.#oom = new OomWatch(addon);
    if (process.pid !== 1 && addon.becomeSubreaper() < 0) {
      warn('subreaper.failed', 'cannot become a subreaper, so leftovers will escape. Run runagain as PID 1');
    }
    if (plan.parentDeathSignal !== null) checked(addon.setParentDeathSignal(plan.parentDeathSignal));
  }

  listen(send: Send): void {
    this.#signals.send = send;
    this.#own.listen(this.#signals.onSignal);
  }

  takePendingEvents(): readonly Event[] | undefined {
    this.#own.takePendingSignals(this.#keepPending);
    const events = this.#pendingEvents;
    this.#pendingEvents = undefined;
    return events;
  }

  obstacleTo(program: Program): string | null {
    try {
      this.#userOf(program);
      return null;
    } catch (error) {
      if (error instanceof Refusal) return error.message;
      throw error;
    }
  }

  open(setup: InstanceSetup): InstanceProcesses {
    const { addon, plan, warn, onOrphanReaped } = this.#setup;
    const { program, instance } = setup;
    const { isPool } = plan;
    const terminalFd = isPool ? undefined : [0, 1, 2].find(isTerminal);
    const onSignal = program.settings.forwardsParentSignals ? this.#signals.onSignal : undefined;
    const opened: NativeInstance = new NativeInstance({
      ...setup,
      addon,
      warn,
      isPool,
      commands: this.#commandsOf(program, instance),
      terminal:
        terminalFd === undefined
          ? null
          : new Terminal(addon, terminalFd, this.#signals.onTerminalSignal, plan.endsAfterInput),
      oom: this.#oom,
      openParent: (parentSetup) => {
        if (isPool) return this.#openKeeper({ ...parentSetup, onSignal, takesStrays: true });
        this.#own.onExits = parentSetup.onExits;
        return this.#own;
      },
      onOrphanReaped,
      tell: (event) => this.#signals.send(event),
      onClose: () => this.#instances.delete(opened),
    });
    this.#instances.add(opened);
    return opened;
  }

  endLingering(run: number, signal: number | null, killAfterMs: number | null): void {
    for (const instance of this.#instances) instance.endLingering(run, signal, killAfterMs);
  }

  runShell(program: Program, script: string, listener: ShellListener): RunningShell {
    const { Shell } = require('./spawn/shell.lazy.ts') as typeof ShellModule;
    const command = this.#commandsOf(program, 0)(0);
    return new Shell({ addon: this.#setup.addon, command, openKeeper: this.#openKeeper }, script, listener);
  }

  readonly #keepPending = (signal: number, sender: number): void => {
    const event = this.#signals.eventOf(signal, sender);
    if (event) (this.#pendingEvents ??= []).push(event);
  };

  readonly #openKeeper = (setup: KeeperModule.KeeperSetup): Parent => {
    const { addon, libraryDirectory, warn } = this.#setup;
    const { Keeper } = require('./keepers/keeper.ts') as typeof KeeperModule;
    const { Keepers } = require('./keepers/keepers.ts') as typeof KeepersModule;
    const own = this.#own;
    own.keepers ??= new Keepers(addon, libraryDirectory, warn, (own.hasChildren() && own.children()) || []);
    return new Keeper(own.keepers, setup);
  };

  #commandsOf(program: Program, instance: number): Commands {
    const { environment, readEnvFiles, plan } = this.#setup;
    return commandsOf(program, instance, {
      environment,
      readEnvFiles,
      isPool: plan.isPool,
      user: this.#userOf(program),
    });
  }

  /** Looked up once, so that a later change to /etc/passwd cannot fail a start. */
  #userOf(program: Program): User | null {
    if (!this.#users.has(program)) this.#users.set(program, usableUser(this.#setup.addon, program));
    return this.#users.get(program) ?? null;
  }
}
