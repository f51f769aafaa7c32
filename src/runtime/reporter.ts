// Tells the log, the state directory, the metrics, the termination file and waiting clients what has happened.
import type { Plan } from '../config/plan/plan.ts';
import type { Reply } from '../core/control.ts';
import type { Result, Tails } from '../core/instance/state.ts';
import type { Notice } from '../core/notices.ts';
import type { Pool } from '../core/pool/state.ts';
import type { Origin } from '../core/protocol.ts';
import { lastOutput, utf8Size } from '../report/excerpt.ts';
import { finishedLine, type LogLine, line, noticeLine } from '../report/log-lines.ts';
import { describeRun } from '../report/phrases.ts';
import type { Subject } from '../report/subject.ts';
import { terminationMessage } from '../report/termination.ts';
import { moment, monotonicNow } from './clock.ts';
import type { NoticeOrigin } from './extension-port.ts';
import type { Slot } from './slot.ts';
import { snapshotOf } from './snapshot.ts';
import type { Archive, TerminationFile } from './store-port.ts';

export type Report = { readonly slot: Slot | null | undefined } & (
  | { readonly notice: Notice; readonly origin: Origin | null; readonly pid: number | null }
  | { readonly reply: Reply; readonly deliver: (reply: Reply) => void }
);

export interface ReportTargets {
  readonly log: (line: LogLine) => void;
  readonly archive: Archive;
  readonly terminationFile: TerminationFile | null;
  readonly subjectOf: (plan: Plan) => Subject;
  /** For output that leaves the logs: in the termination message, in status, or in a command's reply. */
  readonly hideSecrets: (output: string) => string;
  /** Writes the log's opening lines. They wait as notices do, so that the first runs need not wait for the logger. */
  readonly introduce: () => void;
  readonly onNotice: (notice: Notice, origin: NoticeOrigin | null) => void;
  /** Called after each batch of notices. */
  readonly onTold: () => void;
}

// Not at once, which is just when a short command writes its own termination message.
const SAVE_DELAY_MS = 10;
// Quick clean runs share one write, and a larger pool has more to write.
const SAVE_SPACING_MS = 100;
const SAVE_SPACING_FOR_AN_INSTANCE_MS = 8;
const OUTPUT_IN_REPLY = 4096;

export class Reporter {
  readonly #targets: ReportTargets;
  readonly #slots: ReadonlyMap<number, Slot>;
  /** The output of each instance's last run, if that failed, with its secrets hidden. */
  readonly #failureTails = new WeakMap<Slot, Tails>();
  #hasTold = false;
  #lastFailed: Slot | undefined;
  #saved: Readonly<Pool> | null = null;
  #savedAt = 0;
  #unsaved: Readonly<Pool> | null = null;
  #saveTimer: NodeJS.Timeout | null = null;

  constructor(slots: ReadonlyMap<number, Slot>, targets: ReportTargets) {
    this.#slots = slots;
    this.#targets = targets;
  }

  beforeRun(state: Readonly<Pool>): void {
    if (this.#targets.terminationFile?.needsReset()) this.#writeMessage(state, true);
  }

  tell(state: Readonly<Pool>, reports: readonly Report[]): void {
    const isFirst = !this.#hasTold;
    this.#hasTold = true;
    if (isFirst) this.#targets.introduce();
    for (const report of reports) {
      if ('reply' in report) {
        this.#reply(state, report);
        continue;
      }
      const { notice, origin, slot, pid } = report;
      if (notice.event === 'run.started' && slot) {
        slot.log = this.#targets.archive.openLog({ run: notice.run, ...(state.plan.isPool && origin?.name) });
      }
      if (notice.event === 'run.ended' && slot) this.#onRunEnded(notice, slot);
      this.#targets.log(noticeLine(this.#targets.subjectOf(state.plan), state, notice, origin));
      this.#targets.onNotice(notice, origin && { name: origin.name, pid });
    }
    this.#targets.onTold();
  }

  /** Brings what is on disk up to date, now or soon. */
  keep(state: Readonly<Pool>, reports: readonly Report[]): void {
    const [first] = state.instances;
    const [before] = (this.#unsaved ?? this.#saved)?.instances ?? [];
    if (reports.length === 0 && before?.phase === first?.phase && before?.run?.stage === first?.run?.stage) return;
    this.#targets.archive.prune();
    this.#unsaved = state;
    if (this.#isUrgent(state, reports)) return void this.#save();
    if (this.#saveTimer) return;
    const spacing = SAVE_SPACING_MS + SAVE_SPACING_FOR_AN_INSTANCE_MS * (state.instances.length - 1);
    this.#saveTimer = setTimeout(
      this.#save,
      Math.max(SAVE_DELAY_MS, Math.ceil(this.#savedAt + spacing - monotonicNow())),
    );
  }

  finish(state: Readonly<Pool>, reports: readonly Report[], result: Result): void {
    this.tell(state, reports);
    this.#targets.archive.prune();
    this.#unsaved = state;
    this.#save();
    this.#targets.log(finishedLine(this.#targets.subjectOf(state.plan), state, result));
  }

  /** The output of the slot's last run, if that failed. */
  failureTailsOf(slot: number): Tails | undefined {
    const found = this.#slots.get(slot);
    return found && this.#failureTails.get(found);
  }

  closeTerminationFile(): void {
    this.#targets.terminationFile?.close();
  }

  bug(error: unknown): void {
    const stack = error instanceof Error ? error.stack : undefined;
    this.#targets.log(line('error', 'internal.error', `internal error: ${String(error)}`, { stack }));
  }

  #isUrgent(state: Readonly<Pool>, reports: readonly Report[]): boolean {
    const saved = this.#saved;
    if (!saved) return true;
    if (!state.plan.isPool) {
      return !state.instances[0]?.run || state.stop !== null || state.history.lastFailure !== saved.history.lastFailure;
    }
    // In a large pool something fails or waits all the time, so only these cannot wait.
    const isHeld = reports.some((report) => 'notice' in report && report.notice.event === 'held');
    return isHeld || (state.stop === null) !== (saved.stop === null);
  }

  #onRunEnded({ record, tails, streak }: Notice & { readonly event: 'run.ended' }, slot: Slot): void {
    const hookOutput = record.cause === 'before-run' ? tails.hooks : '';
    if (record.outcome === 'failed') {
      const { hideSecrets } = this.#targets;
      const [stdout, stderr] = [hideSecrets(tails.stdout), hideSecrets(hookOutput || tails.stderr)];
      this.#failureTails.set(slot, { stdout, stderr, hooks: '' });
      this.#lastFailed = slot;
    } else {
      this.#failureTails.delete(slot);
    }
    slot.log = null;
    this.#targets.archive.closeLog(record, hookOutput, streak);
  }

  #reply(state: Readonly<Pool>, { reply, deliver, slot }: Extract<Report, { reply: Reply }>): void {
    // Whoever is told that a pause is accepted can rely on its being remembered.
    if (reply.kind === 'accepted') {
      this.#unsaved = state;
      const unsaved = this.#save();
      return deliver(unsaved === null ? reply : { ...reply, unsaved });
    }
    if (reply.kind !== 'failed' || !reply.run) return deliver(reply);
    const tails = slot && this.#failureTails.get(slot);
    const message = `${reply.message}: ${describeRun(this.#targets.subjectOf(state.plan), reply.run)}`;
    deliver({ kind: 'failed', message, output: tails ? lastOutput(tails, OUTPUT_IN_REPLY, utf8Size) : '' });
  }

  /** Returns why the pauses are not saved, if they are not. */
  readonly #save = (): string | null => {
    const state = this.#unsaved;
    clearTimeout(this.#saveTimer ?? undefined);
    this.#saveTimer = this.#unsaved = null;
    if (!state) return null;
    this.#saved = state;
    this.#savedAt = monotonicNow();
    this.#writeMessage(state, false);
    return this.#targets.archive.save(snapshotOf(state, moment(), this.#slots));
  };

  #writeMessage(state: Readonly<Pool>, reset: boolean): void {
    const slot = state.decidedBy === null ? this.#lastFailed : this.#slots.get(state.decidedBy);
    const tails = (slot && this.#failureTails.get(slot)) ?? null;
    const { terminationFile, subjectOf, hideSecrets } = this.#targets;
    terminationFile?.write(
      (written) => terminationMessage(subjectOf(state.plan), state, { tails, commandMessage: hideSecrets(written) }),
      reset,
    );
  }
}
