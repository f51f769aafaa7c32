// Keeps the state directory. No fault here reaches the command: it costs one warning, and we try again next time.
import { closeSync } from 'node:fs';
import type { Settings } from '../config/options.ts';
import { type KeptRun, prune, sizeOfOneLog } from '../core/retention.ts';
import type { RunIdentity, RunRecord, StreakEnds } from '../core/instance/state.ts';
import { toPublic } from '../report/status.ts';
import type { RunLog } from '../runtime/output-port.ts';
import type { Warn } from '../runtime/ports.ts';
import type { Archive, Snapshot } from '../runtime/store-port.ts';
import { causeOf, codeOf } from '../system/errors.ts';
import { type Claim, claim, wasDeleted } from './claim.ts';
import { logPath } from './layout.ts';
import type { Locks } from './locks.ts';
import { LogWriter, trimLog } from './log-file.ts';
import type { Inheritance } from './recover.ts';
import { remove } from './safe-files.ts';
import { FORMAT_VERSION, type HeldSuccess, writeState } from './state-file.ts';

export interface ArchiveSetup {
  readonly settings: Settings;
  readonly locks: Locks;
  readonly warn: Warn;
  readonly inheritance: Inheritance;
  /** Called when the directory is first needed. */
  readonly open: () => Claim | null;
  readonly fingerprint: () => string;
  readonly socket: string | null;
  readonly terminal: boolean;
}

export class DirectoryArchive implements Archive {
  readonly #setup: ArchiveSetup;
  #claim: Claim | null | undefined;
  #kept: readonly KeptRun[];
  #log: LogWriter | null = null;
  #streak: StreakEnds | null;

  constructor(setup: ArchiveSetup) {
    this.#setup = setup;
    this.#kept = setup.inheritance.kept;
    this.#streak = setup.inheritance.history.streakEnds;
  }

  get directory(): string | null {
    return this.#claim?.directory ?? null;
  }

  openLog({ run }: RunIdentity): RunLog | null {
    this.#use((directory) => {
      this.#log = new LogWriter(logPath(directory, run), sizeOfOneLog(this.#setup.settings), this.#onError);
    });
    return this.#log?.failed ? null : this.#log;
  }

  closeLog(record: RunRecord, extra: string, streak: StreakEnds | null): void {
    this.#streak = streak;
    if (!this.#log && extra !== '') this.openLog(record);
    const size = this.#log?.close(extra) ?? 0;
    this.#log = null;
    if (this.#claim !== null) this.#kept = [...this.#kept, { record, size }];
  }

  prune(): void {
    const { drop, trim } = prune(this.#setup.settings, this.#kept, this.#streak, this.#log !== null);
    if (drop.length === 0 && trim.length === 0) return;
    // A size of 0 means that we made no file, so whatever has that name is not ours.
    const files = this.#kept.filter(({ record, size }) => size > 0 && drop.includes(record.run));
    this.#kept = this.#kept
      .filter(({ record }) => !drop.includes(record.run))
      .map((kept) => ({ ...kept, size: trim.find(({ run }) => run === kept.record.run)?.size ?? kept.size }));
    this.#use((directory) => {
      for (const { record } of files) remove(logPath(directory, record.run));
      for (const { run, size } of trim) this.#trim(directory, run, size);
    });
  }

  save({ status, streak, success }: Snapshot): void {
    const { socket, terminal } = this.#setup;
    this.#use((directory, named) => {
      const heldSuccess = named ? this.#heldSuccess(success) : null;
      const kept = this.#kept.map(({ record }) => toPublic(record));
      const stored = {
        version: FORMAT_VERSION,
        status,
        kept,
        streak,
        heldSuccess,
        socket,
        terminal,
      } as const;
      writeState(directory, stored, heldSuccess !== null);
    });
  }

  #heldSuccess(success: Snapshot['success']): HeldSuccess | null {
    const { inheritance, fingerprint } = this.#setup;
    return success === 'as before'
      ? inheritance.heldSuccess
      : success && { command: fingerprint(), reason: success.reason };
  }

  #trim(directory: string, run: number, size: number): void {
    try {
      trimLog(directory, logPath(directory, run), size);
    } catch (error) {
      remove(logPath(directory, run)); // with no room for a copy, the bound matters more than the lines
      if (codeOf(error) !== 'ENOENT') this.#onError(error);
    }
  }

  #use(action: (directory: string, named: boolean) => void): void {
    if (this.#claim === undefined) this.#claim = this.#setup.open();
    if (this.#claim && wasDeleted(this.#claim) && !this.#reclaim(this.#claim)) return;
    try {
      if (this.#claim) action(this.#claim.directory, this.#claim.named);
    } catch (error) {
      if (codeOf(error) === undefined) throw error;
      this.#onError(error);
    }
  }

  #reclaim(lost: Claim): boolean {
    this.#setup.warn('state.failed', `the state directory ${lost.directory} was deleted, with the logs that it held`);
    const claiming = claim(lost, this.#setup.locks);
    if (claiming.kind !== 'claimed') return false;
    closeSync(lost.lockFd);
    this.#claim = claiming.claim;
    return true;
  }

  readonly #onError = (error: unknown): void => {
    const what = `cannot write to the state directory ${this.directory}: ${causeOf(error)}`;
    this.#setup.warn('state.failed', `${what}. The command goes on, but its kept logs and status may be incomplete`);
  };
}
