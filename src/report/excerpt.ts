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
export function endOf(text: string, bytes: number, measure: Measure): string {
  const end = longestFit(text, bytes, measure, (letters, count) => `…${letters.slice(-count).join('')}`);
  return end === text ? text : end.replace(/^.{0,200}\n(?=.)/, '');
}

/** stdout and then stderr. A flood on one cannot push out the other's last words. */
export function lastOutput(tails: Pick<Tails, 'stdout' | 'stderr'>, bytes: number, measure: Measure): string {
  const [stdout, stderr] = [printable(tails.stdout), printable(tails.stderr)];
  const room = bytes - measure('\n');
  const errors = endOf(stderr, room - Math.min(measure(stdout), Math.floor(room / 3)), measure);
  return [endOf(stdout, room - measure(errors), measure), errors].filter(Boolean).join('\n');
}
