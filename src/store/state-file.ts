// runagain.json, whose format docs/state.md describes. Every later release must read version 1.
import { constants, fsyncSync, readFileSync, renameSync } from 'node:fs';
import type { Result, StreakEnds } from '../core/instance/state.ts';
import { type PublicRun, STATE_NAMES, type Status } from '../report/status.ts';
import { codeOf } from '../system/errors.ts';
import { withFile } from '../system/files.ts';
import { statePath } from './layout.ts';
import { createScratch, writeAll } from './safe-files.ts';

export const FORMAT_VERSION = 1;

export interface HeldSuccess {
  /** SHA-256 of the command and its arguments. */
  readonly command: string;
  readonly reason: Result['reason'];
}

export interface Stored {
  readonly version: typeof FORMAT_VERSION;
  readonly status: Status;
  /** The ended runs whose output is kept, oldest first. */
  readonly kept: readonly PublicRun[];
  readonly streak: StreakEnds | null;
  readonly heldSuccess: HeldSuccess | null;
  /** Where the supervisor answers, if it is alive. */
  readonly socket: string | null;
  /** Output went straight to a terminal, and so is not in the logs. */
  readonly terminal: boolean;
}

export type Reading =
  | { readonly kind: 'stored'; readonly stored: Stored }
  | { readonly kind: 'absent' }
  | { readonly kind: 'corrupt' }
  | { readonly kind: 'newer'; readonly version: number };

type Fields = Readonly<Record<string, unknown>>;

const isObject = (value: unknown): value is Fields => typeof value === 'object' && value !== null;
const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && Number(value) >= 0;
const isText = (value: unknown): boolean => typeof value === 'string';
const isTime = (value: unknown): boolean => typeof value === 'string' && !Number.isNaN(Date.parse(value));
const isListOfRuns = (value: unknown): boolean => Array.isArray(value) && value.every(isRun);

function isRun(run: unknown): boolean {
  return (
    isObject(run) &&
    isCount(run.run) &&
    isCount(run.durationMs) &&
    isTime(run.startedAt) &&
    isText(run.outcome) &&
    (run.exitCode === null || isCount(run.exitCode))
  );
}

export function isStatus(status: unknown): status is Status {
  return (
    isObject(status) &&
    STATE_NAMES.some((name) => name === status.state) &&
    isCount(status.run) &&
    (status.runStartedAt === null || isTime(status.runStartedAt)) &&
    (status.lastFailure === null || isRun(status.lastFailure)) &&
    isListOfRuns(status.recentRuns)
  );
}

function isStored(fields: Fields): fields is Fields & Stored {
  const { version, status, kept, streak, heldSuccess, socket } = fields;
  return (
    version === FORMAT_VERSION &&
    isStatus(status) &&
    isListOfRuns(kept) &&
    (streak === null || (isObject(streak) && isCount(streak.first) && isCount(streak.last))) &&
    (heldSuccess === null || (isObject(heldSuccess) && isText(heldSuccess.command) && isText(heldSuccess.reason))) &&
    (socket === null || isText(socket))
  );
}

/** Throws if the file is there but may not be read. */
export function readState(directory: string): Reading {
  let fields: unknown;
  try {
    const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    fields = JSON.parse(withFile(statePath(directory), flags, (fd) => readFileSync(fd, 'utf8')));
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return { kind: 'absent' };
    if (error instanceof SyntaxError || codeOf(error) === 'ELOOP') return { kind: 'corrupt' };
    throw error;
  }
  if (!isObject(fields)) return { kind: 'corrupt' };
  if (Number(fields.version) > FORMAT_VERSION) return { kind: 'newer', version: Number(fields.version) };
  return isStored(fields) ? { kind: 'stored', stored: fields } : { kind: 'corrupt' };
}

export function describeNewer(directory: string, version: number): string {
  const what = `${directory} holds state of format version ${version}, newer than the version ${FORMAT_VERSION} that this runagain knows`;
  return `${what}. It is left untouched. Upgrade runagain, or use another --state-dir`;
}

/** `durable` also waits for the disk, so that the state outlives a crash of the node. */
export function writeState(directory: string, stored: Stored, durable: boolean): void {
  const scratch = createScratch(directory, (fd) => {
    writeAll(fd, Buffer.from(`${JSON.stringify(stored)}\n`), 0);
    if (durable) fsyncSync(fd);
  });
  renameSync(scratch, statePath(directory));
  if (durable) withFile(directory, constants.O_RDONLY, fsyncSync);
}
