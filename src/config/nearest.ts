import { distance } from 'fastest-levenshtein';
import { fold } from './given.ts';

/** The known word that a mistyped one was most likely meant to be. */
export function nearest(word: string, known: readonly string[]): string {
  const typed = fold(word).slice(0, 64);
  const cost = (candidate: string): number => {
    const folded = fold(candidate);
    const edits = distance(typed, folded);
    // Someone who types "retries" means "max-retries", however many letters that is short.
    return typed.length > 3 && folded.includes(typed) ? 1 + edits / 100 : edits;
  };
  return known.reduce((best, candidate) => (cost(candidate) < cost(best) ? candidate : best));
}
