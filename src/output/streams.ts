// Which of our stdout and stderr the command reaches through a pipe, and which it is handed directly.
import { fstatSync } from 'node:fs';
import type { Warn } from '../runtime/ports.ts';
import { causeOf } from '../system/errors.ts';
import { isSameFile } from '../system/files.ts';
import { isTerminal } from '../system/stdio.ts';

export interface Streams {
  readonly pipeStdout: boolean;
  readonly pipeStderr: boolean;
  /** Both lead to the same place. One pipe then serves both, which keeps their order. */
  readonly merged: boolean;
  /** Several runs write at once, so output goes out a whole line at a time. */
  readonly wholeLines: boolean;
}

export function planStreams(pipeTerminals: boolean, isPool: boolean): Streams {
  return {
    pipeStdout: pipeTerminals || isPool || !isTerminal(1),
    pipeStderr: pipeTerminals || isPool || !isTerminal(2),
    merged: isSameFile(fstatSync(1), 2),
    wholeLines: isPool,
  };
}

export function warnOfLostOutput(warn: Warn, fd: number, error: unknown): void {
  const name = fd === 1 ? 'stdout' : 'stderr';
  warn(
    `${name}.failed`,
    `cannot write to ${name}: ${causeOf(error)}. The command goes on, and what is refused is dropped`,
  );
}

export function warnOfDroppedHookOutput(warn: Warn): void {
  warn('hook.output.dropped', "stderr's reader is too far behind, so some of what hooks printed was dropped");
}
