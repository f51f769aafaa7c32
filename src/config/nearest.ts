import { distance } from 'fastest-levenshtein';
import { fold } from './raw-setting.ts';

function cost(word: string, candidate: string): number {
  const [typed, known] = [fold(word).slice(0, 64), fold(candidate)];
  const edits = distance(typed, known);
  // Someone who types "retries" means "max-retries", however many letters that is short.
  return typed.length > 3 && known.includes(typed) ? 1 + edits / 100 : edits;
}

/** The known word that a mistyped one was most likely meant to be. */
export function nearest(word: string, known: readonly string[]): string {
  return known.reduce((best, candidate) => (cost(word, candidate) < cost(word, best) ? candidate : best));
}

/** Whether one could be a slip for the other, rather than another program's option. */
export function isClose(word: string, candidate: string): boolean {
  return cost(word, candidate) <= Math.max(2, fold(word).length * 0.4);
}
