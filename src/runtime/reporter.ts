// Tells the log, the state directory, the metrics and the termination file what has happened.
import type { Notice } from '../core/protocol.ts';
import type { Result, RunRecord, State, Tails } from '../core/instance/state.ts';
import { type LogLine, line, noticeLine, resultLine } from '../report/log-lines.ts';
import type { Subject } from '../report/phrases.ts';
import { terminationMessage } from '../report/termination.ts';
import { monotonicNow } from './clock.ts';
import type { Output, RunLog } from './ports.ts';

export interface Archive {
  openLog(run: number): RunLog | null;
  /** `extra` is output that did not come through the run's own pipes. */
  closeLog(record: RunRecord, extra: string): void;
  prune(state: Readonly<State>, running: boolean): void;
  save(state: Readonly<State>): void;
}

export interface TerminationFile {
  /** Whether the file holds anything that must go before a new run. */
  needsReset(): boolean;
  /** `compose` is given what the command wrote there itself; `reset` drops that. */
  write(compose: (commandMessage: string) => string, reset: boolean): void;
  close(): void;
}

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
  readonly #output: Output;
  readonly #targets: ReportTargets;
  #failureTails: Tails | null = null;
  #runLog: RunLog | null = null;
  #saved: Readonly<State> | null = null;
  #savedAt = 0;
  #unsaved: Readonly<State> | null = null;
  #saveTimer: NodeJS.Timeout | null = null;

  constructor(subject: Subject, output: Output, targets: ReportTargets) {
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
    this.#targets.archive.prune(state, this.#runLog !== null);
    this.#unsaved = state;
    const isRoutine =
      this.#saved && state.run && !state.stop && state.history.lastFailure === this.#saved.history.lastFailure;
    if (!isRoutine) return this.#save();
    const delay = Math.max(SAVE_DELAY_MS, Math.ceil(this.#savedAt + SAVE_SPACING_MS - monotonicNow()));
    this.#saveTimer ??= setTimeout(this.#save, delay);
  }

  finish(state: Readonly<State>, notices: readonly Notice[], result: Result): void {
    this.#tell(state, notices);
    this.#targets.archive.prune(state, false);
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
      if (notice.event === 'run.started') this.#runLog = archive.openLog(notice.run);
      if (notice.event === 'run.ended') {
        const { record, tails } = notice;
        const hookOutput = record.cause === 'before-run' ? tails.hooks : '';
        this.#failureTails = record.outcome === 'failed' ? { ...tails, stderr: hookOutput || tails.stderr } : null;
        this.#runLog = null;
        archive.closeLog(record, hookOutput);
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
    this.#targets.archive.save(state);
  };

  #writeMessage(state: Readonly<State>, reset: boolean): void {
    this.#targets.terminationFile?.write(
      (commandMessage) => terminationMessage(this.#subject, state, { tails: this.#failureTails, commandMessage }),
      reset,
    );
  }
}
