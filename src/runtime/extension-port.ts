// What passes between the supervisor and an extension: code that the core does not know, loaded only when it is used.
import type { Plan, Program } from '../config/plan/plan.ts';
import type { ControlCommand, Reply } from '../core/control.ts';
import type { InstanceName } from '../core/instance/state.ts';
import type { Notice } from '../core/notices.ts';
import type { LogLine } from '../report/log-lines.ts';
import type { Status } from '../report/status.ts';
import type { Output } from './output-port.ts';
import type { Warn } from './ports.ts';

/** The plan that the configuration gives now. It is of use only if there are no problems. */
export interface PlanReading {
  readonly plan: Plan;
  readonly problems: readonly string[];
  readonly warnings: readonly string[];
}

export interface Supervisor {
  /** As of the latest reload. */
  plan(): Plan;
  status(): Status;
  /** `onReply` may be called before this returns. */
  command(command: ControlCommand, onReply: (reply: Reply) => void): void;
  /** Gives the core a signal, without asking the extension about it. */
  signal(signal: number): void;
  /** Reads the configuration again, and applies nothing. */
  readPlan(): PlanReading;
  readonly output: Pick<Output, 'logFiles' | 'say'>;
  readonly isShortOfDescriptors: () => boolean;
  readonly log: (line: LogLine) => void;
  readonly warn: Warn;
}

/** The instance that a notice is about. The pid is that of its current or latest run. */
export interface NoticeOrigin {
  readonly name: InstanceName;
  readonly pid: number | null;
}

/** What an extension adds to one instance, for all its runs. The extension owns the descriptors, and closes them in `close`. */
export interface Attachment {
  readonly stdin?: number;
  readonly stdout?: number;
  readonly onOutput?: (stream: 'stdout' | 'stderr', lines: Buffer) => void;
  /** Called before each run is spawned, when the one before and its leftovers have gone. */
  readonly beforeRun?: () => void;
  close(): void;
}

export interface Extension {
  /** Notices come in order, in batches. `onSettled` follows each batch, and `status()` shows the state at its end. */
  onNotice(notice: Notice, origin: NoticeOrigin | null): void;
  onSettled(): void;
  /** True if the extension has taken the signal, so that the core never sees it. */
  onSignal(signal: number): boolean;
  /** Called before an instance's first run. */
  attach(program: Program, instance: number): Attachment | null;
  /** Called once, after the last notice. */
  close(): void;
}
