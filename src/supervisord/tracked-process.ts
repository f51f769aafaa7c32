// One instance as supervisord would see it. Its state follows the notices about its runs.
import type { Program } from '../config/plan/plan.ts';
import type { RunRecord } from '../core/instance/state.ts';
import { isCleanCode } from '../core/instance/verdict.ts';
import type { Detail } from '../report/status.ts';
import type { ProcessChange, ProcessName, ProcessState } from './changes.ts';

const TOO_QUICKLY = 'Exited too quickly (process log may have details)';
// supervisord's exit status for a death by any signal.
const KILLED = -1;

interface LiveRun {
  readonly run: number;
  readonly pid: number;
  readonly startedAt: number;
}

export interface Observer {
  readonly publish: (change: ProcessChange) => void;
  /** Brings `detail` up to date. */
  readonly refresh: () => void;
}

/** `startsecs`, in milliseconds. */
export const startMsOf = ({ settings }: Program): number => settings.replacementMustLastMs ?? 0;

export function isAtRest(state: ProcessState): boolean {
  return state === 'STOPPED' || state === 'EXITED' || state === 'FATAL';
}

export class TrackedProcess {
  id: ProcessName;
  program: Program;
  state: ProcessState = 'STOPPED';
  /** From the latest status. */
  detail: Detail = 'starting';
  /** A program that it waits for, and whose group has not been added. */
  lacks: string | undefined;
  /** Milliseconds since 1970; 0 for never. */
  startedAt: number = 0;
  stoppedAt: number = 0;
  exitStatus: number = 0;
  spawnError: string = '';
  readonly #observer: Observer;
  readonly #waiting = new Set<() => void>();
  /** Oldest first. There are two during an overlap, which is one unbroken RUNNING. */
  #runs: readonly LiveRun[] = [];
  #tries: number = 0;
  /** `startsecs` have passed since the latest start. */
  #hasLasted: boolean = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(id: ProcessName, program: Program, observer: Observer) {
    this.id = id;
    this.program = program;
    this.#observer = observer;
  }

  get pid(): number {
    return this.#runs.at(-1)?.pid ?? 0;
  }

  /** supervisord forks before it answers, so a client never sees a start that has been decided but not made. */
  get shownState(): ProcessState {
    return isAtRest(this.state) && this.detail === 'starting' ? 'STARTING' : this.state;
  }

  /** No run will follow unless someone asks for one. */
  get isIdle(): boolean {
    return this.detail === 'paused' || this.detail === 'finished' || this.detail === 'failed' || this.detail === 'held';
  }

  /** Its fate is open, and only the status can tell it. */
  get needsStatus(): boolean {
    return this.state === 'BACKOFF' || (this.state === 'STARTING' && this.#hasLasted) || this.#waiting.size > 0;
  }

  /** Resolves to the first answer of `judge`, which is asked now and after every change. */
  when<T>(judge: () => T | undefined): Promise<T> {
    return new Promise((resolve) => {
      const look = (): void => {
        const answer = judge();
        if (answer === undefined) return;
        this.#waiting.delete(look);
        resolve(answer);
      };
      this.#waiting.add(look);
      look();
    });
  }

  lookAgain(): void {
    for (const look of this.#waiting) look();
  }

  onStarted(run: number, pid: number): void {
    const isOverlap = this.#runs.length > 0 && this.state !== 'STOPPING';
    const live = { run, pid, startedAt: Date.now() };
    if (this.state === 'STOPPING') this.#become('STOPPED');
    this.#runs = isOverlap ? [...this.#runs, live] : [live];
    if (isOverlap) return this.#followNewest();
    this.#begin(live.startedAt);
    const ms = startMsOf(this.program);
    if (ms === 0 && this.program.settings.readyCmd === null) this.#confirmRunning();
    else this.#timer = setTimeout(() => this.#onStartSecs(), Math.min(ms, 2 ** 31 - 1));
  }

  #onStartSecs(): void {
    this.#observer.refresh();
    this.#hasLasted = true;
    this.onStatus(this.detail);
  }

  #confirmRunning(isEarly: boolean = false): void {
    if (this.state !== 'STARTING') return;
    this.#tries = 0;
    this.#become('RUNNING', { isEarly });
  }

  onAskedToEnd(run: number): void {
    if (this.#runs.length === 1 && this.#runs[0]?.run === run) this.#become('STOPPING');
    else if (this.#runs.length > 1) this.#forget(run);
  }

  /** `whyNotStarted` is set if the command never ran. */
  onEnded(record: RunRecord, whyNotStarted: string | null): void {
    if (this.#runs.some(({ run }) => run !== record.run)) return this.#forget(record.run);
    if (whyNotStarted !== null) {
      this.#begin(record.startedAt);
      return this.#backOff(whyNotStarted, { spawnError: whyNotStarted });
    }
    if (this.#runs.length === 0) return;
    const { signal, outcome, cause, durationMs } = record;
    const { settings } = this.program;
    const code = signal === null ? (record.exitCode ?? KILLED) : KILLED;
    const exit = { code, signal, isExpected: signal === null && isCleanCode(settings, code) };
    const isEarly = durationMs < startMsOf(this.program);
    if (cause === 'stop' || (outcome === 'recycled' && cause !== 'job-timeout')) this.#become('STOPPING');
    // A clean exit is never a failed start, however soon it comes.
    else if (outcome === 'clean' || (settings.readyCmd === null && !isEarly)) this.#confirmRunning(isEarly);
    const { pid } = this;
    this.#runs = [];
    this.stoppedAt = Date.now();
    if (this.state === 'STARTING') return this.#backOff(TOO_QUICKLY, { pid, exit: { ...exit, isExpected: false } });
    this.exitStatus = code;
    if (this.state === 'STOPPING') return this.#become('STOPPED', { pid, exit });
    if (outcome !== 'clean') this.spawnError = `Bad exit code ${code}`;
    this.#become('EXITED', { pid, exit: { ...exit, isExpected: outcome === 'clean' } });
  }

  onStatus(detail: Detail): void {
    this.detail = detail;
    // A run that has died is not reported until its leftovers have gone, and `ready_cmd` may not have passed.
    if (this.#hasLasted && (detail === 'running' || detail === 'recycling')) this.#confirmRunning();
    if (this.state === 'BACKOFF' && detail === 'paused') this.#become('STOPPED');
    else if (this.state === 'BACKOFF' && (this.isIdle || detail === 'scheduled')) {
      this.#tries = 0;
      this.#become('FATAL');
    }
    this.lookAgain();
  }

  /** As after a restart of supervisord, which knows nothing of earlier runs. */
  forgetHistory(): void {
    if (!isAtRest(this.state)) return;
    this.state = 'STOPPED';
    this.startedAt = this.stoppedAt = this.exitStatus = this.#tries = 0;
    this.spawnError = '';
  }

  #forget(ended: number): void {
    this.#runs = this.#runs.filter(({ run }) => run !== ended);
    this.#followNewest();
  }

  #followNewest(): void {
    this.startedAt = this.#runs.at(-1)?.startedAt ?? this.startedAt;
  }

  #begin(startedAt: number): void {
    this.startedAt = startedAt;
    this.#hasLasted = false;
    this.exitStatus = 0;
    this.spawnError = '';
    this.#become('STARTING');
  }

  #backOff(why: string, facts: Partial<ProcessChange>): void {
    this.spawnError = why;
    this.#tries++;
    this.#become('BACKOFF', facts);
  }

  #become(to: ProcessState, facts: Partial<ProcessChange> = {}): void {
    const { id, state: from, pid } = this;
    if (from === to) return;
    clearTimeout(this.#timer);
    this.state = to;
    const plain = {
      kind: 'process',
      process: id,
      from,
      to,
      pid,
      tries: this.#tries,
      exit: null,
      spawnError: null,
    } as const;
    this.#observer.publish({ ...plain, ...facts });
    this.lookAgain();
  }
}
