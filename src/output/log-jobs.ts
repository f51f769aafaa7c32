// Waits for jobs in the queues of the addon's log files, for as long as each file's queue moves.
import type { Addon } from '../system/addon.ts';

// Ticks are counted, and not the clock, so that a container that was frozen does not blame the volume.
const TICK_MS = 250;

export interface Job {
  readonly file: number;
  readonly request: number;
  readonly patienceMs: number;
  readonly from?: number;
  readonly into?: Buffer;
}

export interface Answer {
  /** How many bytes were read, or a negative errno. */
  readonly got: number;
  readonly size: number;
  readonly inode: number;
}

interface Pending {
  /** It also keeps the job's buffer alive for as long as a writer may fill it. */
  readonly job: Job;
  readonly resolve: (answer: Answer | null) => void;
  progress: number;
  waitedMs: number;
}

const isOverdue = ({ job, waitedMs }: Pending): boolean => waitedMs >= job.patienceMs;

export class LogJobs {
  readonly #addon: Addon;
  readonly #pending = new Map<number, Pending>();
  #lastTicket = 0;
  #willTick = false;

  constructor(addon: Addon) {
    this.#addon = addon;
  }

  /** Null if the file is stalled. Nothing is queued behind a job that is overdue. */
  ask(job: Job): Promise<Answer | null> {
    const progress = this.#addon.logProgress(job.file);
    for (const each of this.#pending.values())
      if (each.job.file === job.file && isOverdue(each) && each.progress === progress) return Promise.resolve(null);
    const ticket = ++this.#lastTicket;
    const error = this.#addon.askLogFile(job.file, job.request, ticket, job.from, job.into);
    if (error < 0) return Promise.resolve({ got: error, size: 0, inode: 0 });
    this.#tickLater();
    return new Promise((resolve) => this.#pending.set(ticket, { job, resolve, progress, waitedMs: 0 }));
  }

  readAnswers(): void {
    for (let next = this.#addon.nextLogAnswer(); next; next = this.#addon.nextLogAnswer()) {
      const [ticket, got, size, inode] = next;
      this.#pending.get(ticket)?.resolve({ got, size, inode });
      this.#pending.delete(ticket);
    }
  }

  #tickLater(): void {
    if (!this.#willTick) setTimeout(() => this.#tick(), TICK_MS);
    this.#willTick = true;
  }

  #tick(): void {
    this.#willTick = false;
    this.readAnswers();
    for (const pending of this.#pending.values()) {
      if (isOverdue(pending)) continue;
      const progress = this.#addon.logProgress(pending.job.file);
      pending.waitedMs = progress === pending.progress ? pending.waitedMs + TICK_MS : 0;
      pending.progress = progress;
      if (isOverdue(pending)) pending.resolve(null);
      else this.#tickLater();
    }
  }
}
