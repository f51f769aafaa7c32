// Ends before anything has run, with a log line for each problem and a termination message.
import type { Result } from '../core/instance/state.ts';
import { initialState } from '../core/pool/state.ts';
import { EXIT_OWN_FAULT } from '../core/instance/verdict.ts';
import type { Logger } from '../output/logger.ts';
import { line } from '../report/log-lines.ts';
import { plural } from '../report/phrases.ts';
import type { Subject } from '../report/subject.ts';
import { terminationMessage } from '../report/termination.ts';
import type { TerminationFile } from '../runtime/store-port.ts';

/** How a command other than `runagain` refuses to start. */
export interface Refusing {
  readonly tell: (problems: readonly string[]) => void;
  readonly exitCode: number;
}

export function refuse(
  reason: 'InvalidConfig' | 'InternalError',
  problems: readonly string[],
  subject: Subject,
  logger: Logger,
  terminationFile: TerminationFile | null,
): void {
  const result: Result = { reason, exitCode: EXIT_OWN_FAULT, detail: problems.join('; ') };
  const state = { ...initialState(subject.plan), phase: { name: 'finished', result } as const };
  terminationFile?.write((commandMessage) => terminationMessage(subject, state, { tails: null, commandMessage }), true);
  terminationFile?.close();
  for (const problem of problems) logger.log(line('error', 'start.refused', problem));
  const msg = `${reason}: nothing was run, because of ${plural(problems.length, 'problem')}`;
  logger.log(line('error', 'finished', msg, { reason, exitCode: result.exitCode }));
}
