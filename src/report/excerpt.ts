// Makes any output fit to be shown in a pod's status, within a number of bytes.
import type { Tails } from '../core/instance/state.ts';

/** How many bytes a text takes once it is written out. */
export type Measure = (text: string) => number;

export const utf8Size: Measure = (text) => new TextEncoder().encode(text).length;
export const jsonSize: Measure = (text) => utf8Size(JSON.stringify(text)) - 2;

export function printable(text: string): string {
  return (
    text
      // oxlint-disable-next-line no-control-regex -- terminal colours and cursor moves
      .replace(/\u001b\[[0-9;?]*[ -/]*[@-~]/g, '')
      .replace(/\r\n?/g, '\n')
      .replace(/[^\P{Cc}\n\t]|\p{Cs}/gu, '\ufffd')
      .replace(/\ufffd+/g, '\ufffd')
      .trimEnd()
  );
}

function longestFit(
  text: string,
  bytes: number,
  measure: Measure,
  cut: (letters: string[], count: number) => string,
): string {
  if (measure(text) <= bytes) return text;
  const letters = Array.from(text);
  let [fits, tooLong] = [0, letters.length];
  while (tooLong - fits > 1) {
    const count = (fits + tooLong) >> 1;
    if (measure(cut(letters, count)) <= bytes) fits = count;
    else tooLong = count;
  }
  return fits === 0 ? '' : cut(letters, fits);
}

export function startOf(text: string, bytes: number, measure: Measure): string {
  return longestFit(text, bytes, measure, (letters, count) => `${letters.slice(0, count).join('')}…`);
}

/** Whole lines, unless the last one alone is too long or a long one would go to waste. */
function endOf(text: string, bytes: number, measure: Measure): string {
  const end = longestFit(text, bytes, measure, (letters, count) => `…${letters.slice(-count).join('')}`);
  return end === text ? text : end.replace(/^.{0,200}\n(?=.)/, '');
}

const LONGEST_ERROR_LINE = 300;
/** With more ordinary output than this after it, an error was survived. */
const MOST_LINES_AFTER_ERROR = 8;
const LAST_WORDS = 3;

const CRASH_LINES: readonly RegExp[] = [
  /\b(Fatal|Parse) error: /, // PHP
  /^\[[^\]]+\] \w+\.(ERROR|CRITICAL|ALERT|EMERGENCY): /, // Monolog, as in Laravel
  /^(Uncaught )?[\w.$\\]*(Error|Exception)( \[\w+\])?(: |$)/, // Python, Node, Java
  /^Exception in thread "/, // Java
  /^(panic|fatal error|FATAL ERROR): /, // Go, and V8 out of memory
  /^\S+:\d+:(in [`'].*':| syntax error)/, // Ruby
];
const TRACE_LINE = /^(\s|$|#\d+ |- |goroutine \d|created by |Caused by: |\S+\(.*\)$)/;
const TROUBLE = /error|exception|fatal|fail|cannot|could not|unable|denied|refused|not found|no such/i;

/** Python ends a traceback with its error, and Symfony's console and Laravel's set the message under a heading. */
function errorUnder(lines: readonly string[], index: number): number {
  const heading = lines[index] ?? '';
  const next = (isIt: (line: string) => boolean): number => lines.findIndex((line, at) => at > index && isIt(line));
  if (heading === 'Traceback (most recent call last):') return next((line) => /^\S/.test(line));
  const isHeading = /^In \S+ line \d+:$|^ {2,3}[\w\\]*(Error|Exception) *$/.test(heading);
  return isHeading ? next((line) => line.trim() !== '') : -1;
}

/** The line that says what the last crash was, or -1. */
function findCrash(lines: readonly string[]): number {
  for (let index = lines.length - 1, ordinary = 0; index >= 0 && ordinary <= MOST_LINES_AFTER_ERROR; index--) {
    const line = (lines[index] ?? '').slice(0, LONGEST_ERROR_LINE);
    if (CRASH_LINES.some((pattern) => pattern.test(line))) return index;
    const under = errorUnder(lines, index);
    if (under >= 0) return under;
    if (!TRACE_LINE.test(line)) ordinary++;
  }
  return -1;
}

/** The line above the first frame of the last stack trace, whatever it says, or -1. */
function findTraceStart(lines: readonly string[]): number {
  const isFrame = (line: string): boolean => /^(\s+(at|from) |#\d+ )/.test(line);
  const last = lines.findLastIndex(isFrame);
  if (last < 0 || lines.length - last > MOST_LINES_AFTER_ERROR) return -1;
  return lines.findLastIndex((line, at) => at < last && !TRACE_LINE.test(line) && !/^\[?stack ?trace/i.test(line));
}

function findError(lines: readonly string[]): number {
  const crash = findCrash(lines);
  return crash >= 0 ? crash : findTraceStart(lines);
}

/** The one line of a failed run's output that says what went wrong, or null if none seems to. */
export function errorLineOf(text: string): string | null {
  const lines = printable(text).split('\n');
  const line = lines[findError(lines)] ?? lines.slice(-LAST_WORDS).findLast((each) => TROUBLE.test(each));
  if (line === undefined) return null;
  // Monolog appends the whole exception to its message.
  const message = line.replace(/ \{"exception":.*/, '').replaceAll('\t', ' ');
  return startOf(message.trim(), LONGEST_ERROR_LINE, utf8Size);
}

/** As `endOf`, but a stack trace that is cut keeps the line that names its error. */
function endWithError(text: string, bytes: number, measure: Measure): string {
  const end = endOf(text, bytes, measure);
  if (end === text) return text;
  const lines = text.split('\n');
  const index = findError(lines);
  if (index < 0 || lines.slice(index).join('\n').length <= end.length) return end;
  const first = startOf(lines[index] ?? '', index === lines.length - 1 ? bytes : Math.floor(bytes / 3), measure);
  const rest = lines.slice(index + 1).join('\n');
  const restEnd = endOf(rest, bytes - measure(`${first}\n…\n`), measure);
  if (first === '' || (restEnd === '' && rest !== '')) return end;
  return [first, restEnd === rest || restEnd.startsWith('…') ? '' : '…', restEnd].filter(Boolean).join('\n');
}

/** stdout and then stderr. A flood on one cannot push out the other's last words. */
export function lastOutput(tails: Pick<Tails, 'stdout' | 'stderr'>, bytes: number, measure: Measure): string {
  const [stdout, stderr] = [printable(tails.stdout), printable(tails.stderr)];
  const bytesLeft = bytes - measure('\n');
  const errors = endWithError(stderr, bytesLeft - Math.min(measure(stdout), Math.floor(bytesLeft / 3)), measure);
  return [endWithError(stdout, bytesLeft - measure(errors), measure), errors].filter(Boolean).join('\n');
}
