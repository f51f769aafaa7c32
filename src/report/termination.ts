import type { Result, RunRecord, State, Tails } from '../core/instance/state.ts';
import { jsonSize, lastOutput, printable, startOf, utf8Size } from './excerpt.ts';
import { describeResult, describeUnfinished, roughly, type Subject, summarizeEnd } from './phrases.ts';
import { toPublic } from './status.ts';

// The kubelet gives a pod 12 KiB for all its messages, so this many survive in a pod of four containers.
export const LONGEST_MESSAGE = 3072;
const LONGEST_SENTENCE = 700;
const LONGEST_COMMAND_MESSAGE = 1024;
const RUNS_SHOWN = 5;
const ROOM_FOR_RUNS = 900;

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
  readonly state: Readonly<State>;
}

function runLine(record: RunRecord): string {
  const { run, outcome, exitCode, durationMs } = record;
  const detail = summarizeEnd(record);
  const facts = exitCode === null ? '' : `, code ${exitCode}, after ${roughly(durationMs)}`;
  return `  run ${run}: ${outcome}${facts}${detail && ` (${detail})`}\n`;
}

function latestThatFit<Shown>(state: Readonly<State>, show: (record: RunRecord) => Shown): readonly Shown[] {
  const shown = state.history.recentRuns.slice(-RUNS_SHOWN).map(show);
  while (shown.length > 1 && utf8Size(JSON.stringify(shown)) > ROOM_FOR_RUNS) shown.shift();
  return shown;
}

function asText({ reason, sentence, state, commandMessage, tails }: Content): string {
  const { clean, recycled, failed } = state.totals;
  let text = `${reason}: ${startOf(sentence, LONGEST_SENTENCE, utf8Size)}\n`;
  text += `Runs: ${clean + recycled + failed} (${clean} clean, ${recycled} recycled, ${failed} failed).`;
  text += ` Failures in a row: ${state.streak.failures}.\n`;
  const runs = latestThatFit(state, runLine);
  if (runs.length > 0) text += `Latest runs:\n${runs.join('')}`;
  const section = (heading: string, fit: (room: number) => string): void => {
    const body = fit(LONGEST_MESSAGE - utf8Size(`${text}${heading}\n\n`));
    if (body !== '') text += `${heading}\n${body}\n`;
  };
  section('From the command:', (room) =>
    startOf(commandMessage, tails ? Math.min(room, LONGEST_COMMAND_MESSAGE) : room, utf8Size),
  );
  section('Last output:', (room) => (tails ? lastOutput(tails, room, utf8Size) : ''));
  return text;
}

function asJson({ reason, exitCode, sentence, state, commandMessage, tails }: Content): string {
  const { clean, recycled, failed } = state.totals;
  const message = {
    version: 1,
    reason,
    exitCode,
    message: startOf(sentence, LONGEST_SENTENCE, jsonSize),
    runs: clean + recycled + failed,
    failures: failed,
    consecutiveFailures: state.streak.failures,
    recentRuns: latestThatFit(state, (record) => toPublic({ ...record, error: undefined })),
    commandMessage: '',
    output: '',
  };
  const room = (): number => LONGEST_MESSAGE - utf8Size(`${JSON.stringify(message)}\n`);
  message.commandMessage = startOf(
    commandMessage,
    tails ? Math.min(room(), LONGEST_COMMAND_MESSAGE) : room(),
    jsonSize,
  );
  message.output = tails ? lastOutput(tails, room(), jsonSize) : '';
  return `${JSON.stringify(message)}\n`;
}

export function terminationMessage(subject: Subject, state: Readonly<State>, evidence: Evidence): string {
  const result: Result | null = 'result' in state.phase ? state.phase.result : null;
  const sentence = result ? describeResult(subject, state, result) : describeUnfinished(subject, state);
  const content: Content = {
    reason: result?.reason ?? (state.stop ? 'Stopping' : 'Running'),
    exitCode: result?.exitCode ?? null,
    sentence: `${printable(sentence).replaceAll('\n', ' ')}${sentence.endsWith('?') ? '' : '.'}`,
    state,
    commandMessage: printable(evidence.commandMessage),
    tails: subject.settings.terminationOutput ? evidence.tails : null,
  };
  return subject.settings.terminationFormat === 'json' ? asJson(content) : asText(content);
}
