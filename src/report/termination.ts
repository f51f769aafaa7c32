import { resultOf } from '../core/instance/instance.ts';
import type { InstanceName, RunRecord, Tails } from '../core/instance/state.ts';
import { heldBy } from '../core/pool/deciders.ts';
import type { Pool } from '../core/pool/state.ts';
import { describeEnding, describeUnfinished } from './endings.ts';
import { jsonSize, lastOutput, printable, startOf, utf8Size } from './excerpt.ts';
import { roughly, summarizeEnd } from './phrases.ts';
import { toPublic } from './status.ts';
import { mostFailuresInARow } from './status-of-pool.ts';
import type { Subject } from './subject.ts';

// The kubelet gives a pod 12 KiB for all its messages, so this many survive in a pod of four containers.
export const LONGEST_MESSAGE = 3072;
const LONGEST_SENTENCE = 700;
const LONGEST_COMMAND_MESSAGE = 1024;
const RUNS_SHOWN = 5;
const BYTES_FOR_RUNS = 900;

export interface Evidence {
  /** The output of the last run, if that failed. */
  readonly tails: Tails | null;
  /** What the command itself wrote to the termination file. */
  readonly commandMessage: string;
}

interface Content extends Evidence {
  readonly reason: string;
  readonly exitCode: number | null;
  readonly sentence: string;
  /** In pool mode, the instance whose result this is. */
  readonly name: InstanceName | undefined;
  readonly state: Readonly<Pool>;
}

function runLine(record: RunRecord): string {
  const { run, program, instance, outcome, exitCode, durationMs } = record;
  const detail = summarizeEnd(record);
  const facts = exitCode === null ? '' : `, code ${exitCode}, after ${roughly(durationMs)}`;
  return `  run ${run}${program === undefined ? '' : ` of ${program}:${instance}`}: ${outcome}${facts}${detail && ` (${detail})`}\n`;
}

function latestThatFit<Shown>(state: Readonly<Pool>, show: (record: RunRecord) => Shown): readonly Shown[] {
  const shown = state.history.recentRuns.slice(-RUNS_SHOWN).map(show);
  while (shown.length > 1 && utf8Size(JSON.stringify(shown)) > BYTES_FOR_RUNS) shown.shift();
  return shown;
}

function asText({ reason, sentence, state, commandMessage, tails }: Content): string {
  const { clean, recycled, failed } = state.totals;
  let text = `${reason}: ${startOf(sentence, LONGEST_SENTENCE, utf8Size)}\n`;
  text += `Runs: ${clean + recycled + failed} (${clean} clean, ${recycled} recycled, ${failed} failed).`;
  text += ` Failures in a row: ${mostFailuresInARow(state)}.\n`;
  const runs = latestThatFit(state, runLine);
  if (runs.length > 0) text += `Latest runs:\n${runs.join('')}`;
  const section = (heading: string, fit: (bytesLeft: number) => string): void => {
    const body = fit(LONGEST_MESSAGE - utf8Size(`${text}${heading}\n\n`));
    if (body !== '') text += `${heading}\n${body}\n`;
  };
  section('From the command:', (bytesLeft) =>
    startOf(commandMessage, tails ? Math.min(bytesLeft, LONGEST_COMMAND_MESSAGE) : bytesLeft, utf8Size),
  );
  section('Last output:', (bytesLeft) => (tails ? lastOutput(tails, bytesLeft, utf8Size) : ''));
  return text;
}

function asJson({ reason, exitCode, name, sentence, state, commandMessage, tails }: Content): string {
  const { clean, recycled, failed } = state.totals;
  const message = {
    version: 1,
    reason,
    exitCode,
    ...name,
    message: startOf(sentence, LONGEST_SENTENCE, jsonSize),
    runs: clean + recycled + failed,
    failures: failed,
    consecutiveFailures: mostFailuresInARow(state),
    recentRuns: latestThatFit(state, (record) => toPublic({ ...record, error: undefined })),
    commandMessage: '',
    output: '',
  };
  const bytesLeft = (): number => LONGEST_MESSAGE - utf8Size(`${JSON.stringify(message)}\n`);
  message.commandMessage = startOf(
    commandMessage,
    tails ? Math.min(bytesLeft(), LONGEST_COMMAND_MESSAGE) : bytesLeft(),
    jsonSize,
  );
  message.output = tails ? lastOutput(tails, bytesLeft(), jsonSize) : '';
  return `${JSON.stringify(message)}\n`;
}

export function terminationMessage(subject: Subject, state: Readonly<Pool>, evidence: Evidence): string {
  const { plan } = subject;
  const { phase } = state;
  const decider = phase.name === 'finished' ? state.instances[state.decidedBy ?? -1] : heldBy(state);
  const result = phase.name === 'finished' ? phase.result : decider && resultOf(decider);
  const sentence = result ? describeEnding(subject, state, result, decider) : describeUnfinished(subject, state);
  const content: Content = {
    reason: result?.reason ?? (state.stop ? 'Stopping' : 'Running'),
    exitCode: result?.exitCode ?? null,
    sentence: `${printable(sentence).replaceAll('\n', ' ')}${sentence.endsWith('?') ? '' : '.'}`,
    name: plan.isPool ? decider?.name : undefined,
    state,
    commandMessage: printable(evidence.commandMessage),
    tails: plan.settings.terminationOutput ? evidence.tails : null,
  };
  return plan.settings.terminationFormat === 'json' ? asJson(content) : asText(content);
}
