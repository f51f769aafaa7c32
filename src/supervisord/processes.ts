// Keeps a supervisord process for each of our instances, and publishes each change of a process or a group.
import { realProcessNameOf } from '../config/plan/instance-command.ts';
import type { Dependency, Plan, Program } from '../config/plan/plan.ts';
import type { InstanceName } from '../core/instance/state.ts';
import type { Notice } from '../core/notices.ts';
import type { NoticeOrigin, Supervisor } from '../runtime/extension-port.ts';
import type { Change, ProcessName } from './changes.ts';
import { compareNames } from './names.ts';
import { isAtRest, type Observer, TrackedProcess } from './tracked-process.ts';

const LATE_REFRESH_MS = 200;

export const groupOf = (program: Program): string => program.group ?? program.name;

/** The order in which supervisord starts programs. */
function comparePrograms(one: Program, other: Program): number {
  const ownPriority = ({ section }: Program): number => section?.ownPriority ?? 0;
  return (
    one.priority - other.priority || compareNames(groupOf(one), groupOf(other)) || ownPriority(one) - ownPriority(other)
  );
}

export const groupsOf = (plan: Plan): readonly string[] => [
  ...new Set(plan.programs.toSorted(comparePrograms).map(groupOf)),
];

export function nameOf(program: Program, instance: number): ProcessName {
  const name = realProcessNameOf(program, instance) ?? program.name;
  return { program: program.name, instance, name, group: groupOf(program) };
}

const keyOf = ({ program, instance }: InstanceName): string => `${program}:${instance}`;

export class Processes {
  readonly #supervisor: Supervisor;
  readonly #publish: (change: Change) => void;
  readonly #whyNotStarted: (process: TrackedProcess) => string | undefined;
  readonly #observer: Observer;
  readonly #byKey = new Map<string, TrackedProcess>();
  #plan: Plan;
  #isStale: boolean = true;
  /** It may be FATAL already, which listeners must hear at once. */
  #hasNewBackoff: boolean = false;
  #lateRefresh: NodeJS.Timeout | undefined;

  constructor(
    supervisor: Supervisor,
    publish: (change: Change) => void,
    whyNotStarted: (process: TrackedProcess) => string | undefined,
  ) {
    this.#supervisor = supervisor;
    this.#publish = publish;
    this.#whyNotStarted = whyNotStarted;
    this.#plan = supervisor.plan();
    this.#observer = { publish, refresh: () => this.refresh() };
  }

  /** As of the last `refresh`, in the order in which they start. */
  get all(): readonly TrackedProcess[] {
    const { programs } = this.#plan;
    return [...this.#byKey.values()].sort(
      (one, other) =>
        comparePrograms(one.program, other.program) ||
        programs.indexOf(one.program) - programs.indexOf(other.program) ||
        one.id.instance - other.id.instance,
    );
  }

  /** Returns the process that the notice is about. */
  onNotice(notice: Notice, origin: NoticeOrigin): TrackedProcess | undefined {
    this.#followPlan();
    const process = this.#processOf(origin.name);
    if (!process) return undefined;
    if (notice.event === 'run.started') process.onStarted(notice.run, origin.pid ?? 0);
    else if (notice.event === 'run.recycling' || notice.event === 'run.stopping') process.onAskedToEnd(notice.run);
    else if (notice.event === 'run.ended') {
      const { cause, error } = notice.record;
      const hasRun = cause !== 'start' && cause !== 'before-run';
      process.onEnded(notice.record, hasRun ? null : (this.#whyNotStarted(process) ?? error ?? 'before_run failed'));
      this.#hasNewBackoff ||= process.state === 'BACKOFF';
    }
    return process;
  }

  /** The status of a large pool takes milliseconds to work out, so most rounds go without it. */
  onSettled(): void {
    this.#isStale = true;
    this.#followPlan();
    if (this.#hasNewBackoff) return this.refresh();
    if (this.#lateRefresh || ![...this.#byKey.values()].some(({ needsStatus }) => needsStatus)) return;
    this.#lateRefresh = setTimeout(() => {
      this.#lateRefresh = undefined;
      this.refresh();
    }, LATE_REFRESH_MS);
  }

  refresh(): void {
    if (!this.#isStale) return;
    this.#isStale = this.#hasNewBackoff = false;
    this.#followPlan();
    const { instances } = this.#supervisor.status();
    const isAbsent = ({ program }: Dependency): boolean => !this.#plan.programs.some(({ name }) => name === program);
    for (const instance of instances) {
      const process = this.#processOf(instance);
      if (!process) continue;
      process.lacks = instance.dependsOn?.find(isAbsent)?.program;
      process.onStatus(instance.detail);
    }
    if (instances.length === this.#byKey.size) return;
    const present = new Set(instances.map(keyOf));
    for (const [key, process] of this.#byKey) if (!present.has(key)) this.#retire(process);
  }

  /** It will not run again, which a client that waits for its start must hear. */
  #retire(process: TrackedProcess): void {
    process.onStatus('paused');
    if (isAtRest(process.state)) this.#byKey.delete(keyOf(process.id));
  }

  #processOf(name: InstanceName): TrackedProcess | undefined {
    const known = this.#byKey.get(keyOf(name));
    const program = known ? undefined : this.#plan.programs.find((each) => each.name === name.program);
    if (!program) return known;
    const process = new TrackedProcess(nameOf(program, name.instance), program, this.#observer);
    this.#byKey.set(keyOf(name), process);
    return process;
  }

  #followPlan(): void {
    const plan = this.#supervisor.plan();
    if (plan === this.#plan) return;
    const [before, after] = [groupsOf(this.#plan), groupsOf(plan)];
    this.#plan = plan;
    for (const process of this.#byKey.values()) {
      const program = plan.programs.find(({ name }) => name === process.id.program);
      if (program) Object.assign(process, { program, id: nameOf(program, process.id.instance) });
      else this.#retire(process);
    }
    for (const group of before) if (!after.includes(group)) this.#publish({ kind: 'group', group, isAdded: false });
    for (const group of after) if (!before.includes(group)) this.#publish({ kind: 'group', group, isAdded: true });
  }
}
