// Keeps the state directory. No fault here reaches the command: it costs one warning, and we try again.
import type { Plan } from '../config/plan/plan.ts';
import type { InstanceName, RunIdentity, RunRecord, StreakEnds } from '../core/instance/state.ts';
import { defaultSizeOnTmpfs } from '../core/log-sizes.ts';
import { instanceKey, Retention } from '../core/retention.ts';
import type { RunLog } from '../runtime/output-port.ts';
import type { Warn } from '../runtime/ports.ts';
import type { Pause } from '../core/protocol.ts';
import type { Archive, Snapshot } from '../runtime/store-port.ts';
import { cgroupMemoryLimit } from '../system/cgroup.ts';
import { codeOf } from '../system/errors.ts';
import type { Directory } from './directory.ts';
import { fingerprintOf, isOfVersion1 } from './fingerprint.ts';
import { KeptLogs } from './kept-logs.ts';
import { statePath } from './layout.ts';
import { writePauses } from './pauses-file.ts';
import type { Inheritance } from './recover.ts';
import { faultOf, isHung, isOutOfRoom, writeJson } from './safe-files.ts';
import type { HeldSuccess, Stored } from './state-schema.ts';

export interface ArchiveSetup {
  /** As it is at first. A reload may change its programs. */
  readonly plan: Plan;
  readonly warn: Warn;
  readonly inheritance: Inheritance;
  readonly pauses: readonly Pause[];
  /** Called when the directory is first needed. */
  readonly open: () => Directory | null;
  readonly socket: string | null;
  readonly terminal: boolean;
}

interface Opened {
  readonly directory: Directory;
  readonly logs: KeptLogs;
}

// No event tells that a disk has room again, or that a volume answers. The timer runs only while something waits for that.
const RETRY_MS = 1000;
const PAGE_BYTES = 4096;

const overlaps = ({ programs }: Plan): boolean => programs.some(({ settings }) => settings.overlap);

const withTime = <T extends { startedAt: number }>(run: T): Omit<T, 'startedAt'> & { startedAt: string } => ({
  ...run,
  startedAt: new Date(run.startedAt).toISOString(),
});

/** Differs whenever the file of pauses has to be written. */
const pausesMark = ({ claims }: Pick<Directory, 'claims'>, pauses: readonly Pause[]): string =>
  JSON.stringify([claims, pauses]);

function instancesOf({ programs, isPool }: Plan): readonly Partial<InstanceName>[] {
  if (!isPool) return [{}];
  return programs.flatMap(({ name, instances }) =>
    Array.from({ length: instances }, (_none, instance) => ({ program: name, instance })),
  );
}

function retentionFor(currentPlan: () => Plan, inheritance: Inheritance, directory: Directory): Retention {
  const plan = currentPlan();
  const { keepRuns, logMaxSize: usual } = plan.settings;
  const isLowered = !plan.origins.logMaxSize && directory.isInMemory;
  const logMaxSize = isLowered ? defaultSizeOnTmpfs(usual, cgroupMemoryLimit()) : usual;
  const bounds = {
    keepRuns,
    logMaxSize,
    get overlap(): boolean {
      return overlaps(currentPlan());
    },
  };
  const retention = new Retention(bounds, []);
  const streaks = new Map(inheritance.streaks.map((streak) => [streak.last, streak]));
  for (const run of inheritance.kept) retention.end(run, streaks.get(run.record.run) ?? null);
  retention.setInstances(instancesOf(plan));
  return retention;
}

export class DirectoryArchive implements Archive {
  readonly #setup: ArchiveSetup;
  #plan: Plan;
  #opened: Opened | null | undefined;
  #lastFault: string | null = null;
  #unsaved: Snapshot | null = null;
  #savedPauses: string;
  #willRetry = false;

  constructor(setup: ArchiveSetup) {
    this.#setup = setup;
    this.#plan = setup.plan;
    this.#savedPauses = pausesMark({ claims: 0 }, setup.pauses);
  }

  get directory(): string | null {
    return this.#opened?.directory.path ?? null;
  }

  openLog(run: RunIdentity): RunLog | null {
    return this.#open()?.logs.open(run) ?? null;
  }

  closeLog(record: RunRecord, extra: string, streak: StreakEnds | null): void {
    this.#open()?.logs.close(record, extra, streak);
  }

  prune(): void {
    this.#open()?.logs.prune();
  }

  tmpfsBytes(): number {
    const opened = this.#open();
    if (!opened?.directory.isInMemory) return 0;
    const { mostBytes, mostFiles } = opened.logs.retention;
    return mostBytes + mostFiles * PAGE_BYTES;
  }

  save(snapshot: Snapshot): string | null {
    this.#plan = snapshot.plan;
    this.#lastFault = null;
    const opened = this.#open();
    if (opened) this.#saveIn(opened, snapshot);
    const { stateDir } = this.#plan.settings;
    if (typeof stateDir !== 'string') return null;
    const isSaved = opened?.directory.isHeld && pausesMark(opened.directory, snapshot.pauses) === this.#savedPauses;
    return isSaved ? null : (this.#lastFault ?? `the state directory ${stateDir} cannot be used`);
  }

  #saveIn(opened: Opened, snapshot: Snapshot): void {
    const { directory, logs } = opened;
    const { instances } = snapshot.status;
    if (this.#plan.isPool && instances.length > 0) logs.retention.setInstances(instances);
    this.#unsaved = snapshot;
    if (!directory.hold()) return this.#retryLater();
    // State comes before logs: a success that is not saved is work that will be done again.
    let steps: Generator<void> | undefined;
    do {
      try {
        this.#write(opened, snapshot);
        this.#unsaved = null;
      } catch (error) {
        if (codeOf(error) === undefined) throw error;
        this.#onError(error);
        if (!isOutOfRoom(error)) return;
      }
    } while (this.#unsaved && !(steps ??= logs.makeRoom(this.#canWait(directory, snapshot))).next().done);
  }

  /** Freed room may go straight to whatever filled the disk, so a failure's last lines are not spent on routine news. */
  #canWait(directory: Directory, { status, success, pauses }: Snapshot): boolean {
    const isOver = status.state === 'finished' || status.state === 'held' || success !== null;
    return !directory.named || (!isOver && pausesMark(directory, pauses) === this.#savedPauses);
  }

  #open(): Opened | null {
    if (this.#opened !== undefined) return this.#opened;
    const directory = this.#setup.open();
    const logs =
      directory &&
      new KeptLogs(
        directory,
        retentionFor(() => this.#plan, this.#setup.inheritance, directory),
        this.#onError,
      );
    this.#opened = directory && logs && { directory, logs };
    return this.#opened;
  }

  #write({ directory, logs }: Opened, { status, streak, success, running, pauses }: Snapshot): void {
    const { socket, terminal } = this.#setup;
    const plan = this.#plan;
    const pausesNow = pausesMark(directory, pauses);
    if (directory.named && pausesNow !== this.#savedPauses) writePauses(directory.path, pauses);
    this.#savedPauses = pausesNow;

    const heldSuccess = directory.named ? this.#heldSuccess(success) : null;
    const kept = logs.retention.kept.map(({ record }) => withTime(record));
    // An overlap may outlast the setting that began it.
    const overlap = overlaps(plan) || new Set(running.map(instanceKey)).size < running.length;
    const pool = plan.isPool ? { overlap, running: running.map(withTime), streaks: logs.retention.streaks } : undefined;
    const isNew =
      pool || kept.some(({ program }) => program !== undefined) || (heldSuccess && !isOfVersion1(heldSuccess.command));
    const stored: Stored = {
      // The lowest that can say it all, so that a rollback loses as little as possible.
      version: directory.named && pauses.some(({ instance }) => instance === null) ? 1.2 : isNew ? 1.1 : 1,
      status,
      kept,
      streak,
      heldSuccess,
      socket,
      terminal,
      pool,
    };
    writeJson(directory.path, statePath(directory.path), stored, heldSuccess !== null);
  }

  #heldSuccess(success: Snapshot['success']): HeldSuccess | null {
    if (success === 'as before') return this.#setup.inheritance.heldSuccess;
    if (!success) return null;
    return {
      command: fingerprintOf(this.#plan),
      reason: success.result.reason,
      programs: success.programs ?? undefined,
    };
  }

  #retryLater(): void {
    if (this.#willRetry) return;
    this.#willRetry = true;
    setTimeout(() => {
      this.#willRetry = false;
      if (this.#unsaved) this.save(this.#unsaved);
      if (!this.#unsaved && this.#opened?.logs.resume() === false) this.#retryLater();
    }, RETRY_MS).unref();
  }

  readonly #onError = (error: unknown): void => {
    const what = `cannot write to the state directory ${this.directory}: ${faultOf(error)}`;
    this.#lastFault = what;
    this.#setup.warn('state.failed', `${what}. The command goes on, but its kept logs and status may be incomplete`);
    if (isOutOfRoom(error) || isHung(error)) this.#retryLater();
  };
}
