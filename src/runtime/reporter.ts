// Tells the log, the state directory, the metrics and the termination file what has happened.
import type { Notice } from '../core/protocol.ts';
import type { Result, RunRecord, State, Tails } from '../core/instance/state.ts';
import { type LogLine, line, noticeLine, resultLine } from '../report/log-lines.ts';
import type { Subject } from '../report/phrases.ts';
import { terminationMessage } from '../report/termination.ts';
import { monotonicNow } from './clock.ts';
import type { Channel, RunLog } from './output-port.ts';
import type { Archive, TerminationFile } from './store-port.ts';
import { statusOf } from '../report/status.ts';
import { successToRemember } from '../core/instance/results.ts';

export interface ReportTargets {
  readonly log: (line: LogLine) => void;
  readonly archive: Archive;
  readonly terminationFile: TerminationFile | null;
  readonly onRunEnded: (record: RunRecord) => void;
}

// Not at once, which is just when a short command writes its own termination message.
const SAVE_DELAY_MS = 10;
// Quick clean runs share one write.
const SAVE_SPACING_MS = 100;

export class Reporter {
  readonly #subject: Subject;
  readonly #output: Channel;
  readonly #targets: ReportTargets;
  #failureTails: Tails | null = null;
  #runLog: RunLog | null = null;
  #saved: Readonly<State> | null = null;
  #savedAt = 0;
  #unsaved: Readonly<State> | null = null;
  #saveTimer: NodeJS.Timeout | null = null;

  constructor(subject: Subject, output: Channel, targets: ReportTargets) {
    this.#subject = subject;
    this.#output = output;
    this.#targets = targets;
  }

  beforeRun(state: Readonly<State>): void {
    if (this.#targets.terminationFile?.needsReset()) this.#writeMessage(state, true);
  }

  report(state: Readonly<State>, notices: readonly Notice[]): void {
    try {
      this.#tell(state, notices);
    } finally {
      if (this.#output.paused) this.#output.resume(this.#runLog);
    }
    const last = this.#unsaved ?? this.#saved;
    if (notices.length === 0 && last?.phase === state.phase && last.run?.stage === state.run?.stage) return;
    this.#targets.archive.prune();
    this.#unsaved = state;
    const isRoutine =
      this.#saved && state.run && !state.stop && state.history.lastFailure === this.#saved.history.lastFailure;
    if (!isRoutine) return this.#save();
    const delay = Math.max(SAVE_DELAY_MS, Math.ceil(this.#savedAt + SAVE_SPACING_MS - monotonicNow()));
    this.#saveTimer ??= setTimeout(this.#save, delay);
  }

  finish(state: Readonly<State>, notices: readonly Notice[], result: Result): void {
    this.#tell(state, notices);
    this.#targets.archive.prune();
    this.#unsaved = state;
    this.#save();
    this.#targets.log(resultLine('finished', this.#subject, state, result));
  }

  closeTerminationFile(): void {
    this.#targets.terminationFile?.close();
  }

  bug(error: unknown): void {
    const stack = error instanceof Error ? error.stack : undefined;
    this.#targets.log(line('error', 'internal.error', `internal error: ${String(error)}`, { stack }));
  }

  #tell(state: Readonly<State>, notices: readonly Notice[]): void {
    const { archive, onRunEnded, log } = this.#targets;
    for (const notice of notices) {
      if (notice.event === 'run.started') this.#runLog = archive.openLog({ run: notice.run });
      if (notice.event === 'run.ended') {
        const { record, tails } = notice;
        const hookOutput = record.cause === 'before-run' ? tails.hooks : '';
        this.#failureTails = record.outcome === 'failed' ? { ...tails, stderr: hookOutput || tails.stderr } : null;
        this.#runLog = null;
        archive.closeLog(record, hookOutput, state.history.streakEnds);
        onRunEnded(record);
      }
      log(noticeLine(this.#subject, state, notice));
    }
  }

  readonly #save = (): void => {
    const state = this.#unsaved;
    clearTimeout(this.#saveTimer ?? undefined);
    this.#saveTimer = this.#unsaved = null;
    if (!state) return;
    this.#saved = state;
    this.#savedAt = monotonicNow();
    this.#writeMessage(state, false);
    this.#targets.archive.save({
      status: statusOf(state, monotonicNow()),
      streak: state.history.streakEnds,
      success: successToRemember(this.#subject.settings, state),
      running: state.run ? [{ run: state.run.number, startedAt: state.run.startedAtWall }] : [],
      pauses: [],
    });
  };

  #writeMessage(state: Readonly<State>, reset: boolean): void {
    this.#targets.terminationFile?.write(
      (commandMessage) => terminationMessage(this.#subject, state, { tails: this.#failureTails, commandMessage }),
      reset,
    );
  }
}
