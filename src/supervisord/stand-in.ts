// The supervisord that clients see: its processes, the file as it was last read, and whether it is running.
import { differenceOf } from '../config/plan/difference.ts';
import type { Plan, Program } from '../config/plan/plan.ts';
import type { ControlCommand, Reply } from '../core/control.ts';
import type { InstanceName } from '../core/instance/state.ts';
import type { Notice } from '../core/notices.ts';
import type { NoticeOrigin, Supervisor } from '../runtime/extension-port.ts';
import type { Addon } from '../system/addon.ts';
import type { Bytes } from '../system/launch.ts';
import { AnswerBudget } from './answer-budget.ts';
import type { Change } from './changes.ts';
import { type Daemon, type DaemonMeans, openDaemon } from './daemon/daemon.ts';
import { groupsOf, Processes } from './processes.ts';
import type { TrackedProcess } from './tracked-process.ts';
import { type Unusable, unusableCommand } from './unusable-command.ts';

export function targetsOf(processes: readonly TrackedProcess[]): readonly InstanceName[] {
  return processes.map(({ id: { program, instance } }) => ({ program, instance }));
}

/** A new program starts as soon as it is in the plan, so one that must follow an old one is held back for a moment. */
function withoutLatecomers(read: Plan, active: Plan): Plan {
  const old = read.programs.filter(({ name }) => active.programs.some((each) => each.name === name));
  const isLate = ({ priority, dependsOn }: Program): boolean =>
    old.some((each) => each.priority < priority || dependsOn.some(({ program }) => program === each.name));
  return { ...read, programs: read.programs.filter((program) => old.includes(program) || !isLate(program)) };
}

export class StandIn {
  readonly supervisor: Supervisor;
  readonly addon: Addon;
  readonly daemon: Daemon;
  readonly processes: Processes;
  readonly answerBudget = new AnswerBudget();
  /** The file as it was last read. Its groups can be added. */
  available: Plan;
  /** The core keeps this list from the reading that it last applied, so it tells one reading from another. */
  #appliedGroups: unknown;
  #phase: 'running' | 'restarting' | 'stopping' = 'running';
  readonly #environment: readonly Bytes[];

  constructor(supervisor: Supervisor, platform: Omit<DaemonMeans, 'restart'>) {
    this.supervisor = supervisor;
    this.addon = platform.addon;
    this.#environment = platform.launch.environment;
    this.available = supervisor.plan();
    this.#appliedGroups = this.available.supervisord?.groups;
    this.daemon = openDaemon(supervisor, { ...platform, restart: () => void this.restart() });
    this.processes = new Processes(supervisor, this.publish, (process) => this.unusableCommandOf(process)?.text);
  }

  get isRunning(): boolean {
    return this.#phase === 'running';
  }

  readonly publish = (change: Change): void => this.daemon.onChange(change);

  /** Tells of the groups that there are, and that the supervisor is running. */
  announce(groups: readonly string[] = groupsOf(this.supervisor.plan())): void {
    for (const group of groups) this.publish({ kind: 'group', group, isAdded: true });
    this.publish({ kind: 'supervisor', to: 'RUNNING' });
  }

  onNotice(notice: Notice, origin: NoticeOrigin | null): void {
    if (notice.event === 'stopping') this.#leaveRunning('stopping');
    if (!origin) return;
    const process = this.processes.onNotice(notice, origin);
    if (process && notice.event === 'run.killing' && !notice.onlyLeftovers)
      this.daemon.log('warn', `killing '${process.id.name}' (${process.pid}) with SIGKILL`);
  }

  onSettled(): void {
    const plan = this.supervisor.plan();
    const groups = plan.supervisord?.groups;
    // `runagain reload` reads the file too. Without this, `add` would bring back a program as it was before.
    if (groups !== this.#appliedGroups && groups !== this.available.supervisord?.groups) this.available = plan;
    this.#appliedGroups = groups;
    this.processes.onSettled();
  }

  unusableCommandOf({ program, id }: TrackedProcess): Unusable | undefined {
    return unusableCommand(program, id.instance, this.#environment);
  }

  /** Resolves to null once the command has got that far, or else to why it has not. */
  order(command: ControlCommand, until: 'accepted' | 'done'): Promise<string | null> {
    return new Promise((resolve) =>
      this.supervisor.command(command, (reply: Reply) => {
        if (reply.kind === 'refused' || reply.kind === 'failed') resolve(reply.message);
        else if (reply.kind === until) resolve(null);
      }),
    );
  }

  /** Reads the file again. Returns its problems, if it has any. */
  reread(): string | null {
    const { plan, problems } = this.supervisor.readPlan();
    if (problems.length > 0) return problems.join('\n');
    this.available = plan;
    return null;
  }

  /** Stops everything, and starts what the file now says. A file with problems changes nothing, and they are returned. */
  restart(): string | null {
    if (!this.isRunning) return null;
    const problems = this.reread();
    if (problems === null) void this.#startAfresh(this.available);
    else this.#complain(`the file was not applied: ${problems}`);
    return problems;
  }

  #leaveRunning(phase: 'restarting' | 'stopping'): void {
    if (this.isRunning) this.publish({ kind: 'supervisor', to: 'STOPPING' });
    this.#phase = phase;
  }

  #complain(message: string): void {
    this.daemon.log('error', message);
    this.supervisor.log({ level: 'error', msg: message, fields: { event: 'reload.failed' } });
  }

  async #startAfresh(plan: Plan): Promise<void> {
    const { processes } = this;
    const isOvertaken = (): boolean => this.#phase === 'stopping';
    this.#leaveRunning('restarting');
    for (const name of differenceOf(this.supervisor.plan(), plan).needsNewContainer)
      this.#complain(`${name} has changed, which needs a new container`);
    // The signal that asked for this may still be on its way through the event queue.
    await Promise.resolve();
    processes.refresh();
    const targets = targetsOf(processes.all);
    const whyNotStopped = targets.length > 0 ? await this.order({ name: 'pause', targets }, 'done') : null;
    if (isOvertaken()) return;
    if (whyNotStopped !== null) this.#complain(`not every program was stopped for the restart: ${whyNotStopped}`);
    processes.refresh();
    for (const process of processes.all) process.forgetHistory();
    const kept = groupsOf(this.supervisor.plan()).filter((group) => groupsOf(plan).includes(group));
    this.announce(kept);
    const early = withoutLatecomers(plan, this.supervisor.plan());
    let objection = await this.order({ name: 'reload', plan: early }, 'accepted');
    if (isOvertaken()) return;
    processes.refresh();
    const toStart = processes.all.filter(({ program, isIdle }) => isIdle && !program.startsPaused);
    if (toStart.length > 0) await this.order({ name: 'resume', targets: targetsOf(toStart) }, 'accepted');
    if (early.programs.length < plan.programs.length)
      objection ??= await this.order({ name: 'reload', plan }, 'accepted');
    if (isOvertaken()) return;
    if (objection !== null) this.#complain(`the file was not applied: ${objection}`);
    this.#phase = 'running';
  }
}
