// The log files of a state directory: those being written, and those that the retention rules keep.
import { constants } from 'node:fs';
import type { RunIdentity, RunRecord, StreakEnds } from '../core/instance/state.ts';
import type { KeptRun, Retention } from '../core/retention.ts';
import { attempt, codeOf } from '../system/errors.ts';
import type { Directory } from './directory.ts';
import { withFile } from './fs.ts';
import { logPath } from './layout.ts';
import { cutLog, HEADER_SIZE, READ_LOG, trimLog } from './log-file.ts';
import { LogWriter } from './log-writer.ts';
import { isOutOfRoom, remove } from './safe-files.ts';

/** One block of most file systems. */
const LAST_LINES_BYTES = 4096;

export class KeptLogs {
  readonly retention: Retention;
  readonly #directory: Directory;
  readonly #onError: (error: unknown) => void;
  readonly #open = new Map<number, LogWriter>();

  constructor(directory: Directory, retention: Retention, onError: (error: unknown) => void) {
    this.#directory = directory;
    this.retention = retention;
    this.#onError = onError;
  }

  open(run: RunIdentity): LogWriter {
    const log = new LogWriter(this.#pathOf(run), this.retention.start(run), this.#onError);
    this.#open.set(run.run, log);
    if (this.#directory.hold()) log.create();
    return log;
  }

  close(record: RunRecord, extra: string, streak: StreakEnds | null): void {
    const log = this.#open.get(record.run) ?? (extra === '' ? undefined : this.open(record));
    this.#open.delete(record.run);
    this.retention.end({ record, size: log?.close(extra) ?? 0 }, streak);
  }

  prune(): void {
    const { drop, trim } = this.retention.prune();
    if (drop.length + trim.length === 0 || !this.#directory.hold()) return;
    for (const run of drop) this.#remove(run);
    for (const run of trim) this.#trim(run);
  }

  /** Starts the logs that a full disk had stopped. False if some are still waiting. */
  resume(): boolean {
    const waiting = [...this.#open.values()].filter((log) => log.needsRoom);
    if (waiting.length > 0 && this.#directory.hasRoom) for (const log of waiting) log.resume();
    return !waiting.some((log) => log.needsRoom);
  }

  /** Each step frees some more room, starting with what will be missed least. */
  *makeRoom(sparesLastLines: boolean): Generator<void> {
    const { retention } = this;
    for (let run = retention.dropSpare(); run; run = retention.dropSpare()) yield this.#remove(run);
    // All the running logs stop at once, or one would take what another gives up.
    for (const log of this.#open.values()) log.stop();
    for (const size of sparesLastLines ? [LAST_LINES_BYTES] : [LAST_LINES_BYTES, 0]) {
      const ended = retention.kept.map((run) => ({ size: run.size, cut: () => this.#cut(run, size) }));
      const running = [...this.#open.values()].map((log) => ({ size: log.sizeOnDisk, cut: () => log.cut(size) }));
      const logs = [...ended, ...running].filter((log) => log.size > size);
      for (const { cut } of logs.sort((one, other) => other.size - one.size)) yield cut();
    }
  }

  #pathOf(run: RunIdentity): string {
    return logPath(this.#directory.path, run);
  }

  /** A size of 0 means that we made no file, so whatever has that name is not ours. */
  #remove({ record, size }: KeptRun): void {
    if (size > 0) remove(this.#pathOf(record));
  }

  #trim(run: KeptRun): void {
    try {
      trimLog(this.#directory.path, this.#pathOf(run.record), run.size);
    } catch (error) {
      // With no room for a copy, the bound matters more than the lines.
      this.#cut(run, isOutOfRoom(error) ? Math.min(run.size, LAST_LINES_BYTES) : 0);
      if (codeOf(error) !== 'ENOENT') this.#onError(error);
    }
  }

  #cut({ record }: KeptRun, size: number): void {
    const path = this.#pathOf(record);
    const left =
      size > 0 ? attempt(() => withFile(path, READ_LOG | constants.O_RDWR, (fd) => cutLog(fd, size))) : undefined;
    if (left === undefined) remove(path);
    this.retention.resize(record.run, left === undefined ? 0 : HEADER_SIZE + left);
  }
}
