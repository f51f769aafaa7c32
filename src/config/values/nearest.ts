import { distance } from 'fastest-levenshtein';
import { fold } from './raw-setting.ts';

/** Two neighbouring letters that changed places are one slip, where the library counts two. */
function editsBetween(typed: string, known: string): number {
  const at = typed.split('').findIndex((letter, index) => letter !== known[index]);
  const swapped = `${typed.slice(0, at)}${typed.charAt(at + 1)}${typed.charAt(at)}${typed.slice(at + 2)}`;
  return Math.min(distance(typed, known), 1 + distance(swapped, known));
}

function cost(word: string, candidate: string): number {
  const [typed, known] = [fold(word).slice(0, 64), fold(candidate)];
  const edits = editsBetween(typed, known);
  // Someone who types "retries" means "max-retries", however many letters that is short.
  return typed.length > 3 && known.includes(typed) ? 1 + edits / 100 : edits;
}

export function nearest(word: string, known: readonly string[]): string {
  return known.reduce((best, candidate) => (cost(word, candidate) < cost(word, best) ? candidate : best));
}

/** The known word that a mistyped one was meant to be, or undefined if none is near. */
export function suggestionFor(word: string, known: readonly string[]): string | undefined {
  const typed = fold(word);
  // Two edits turn any short word into any other.
  const isSlip = (candidate: string): boolean =>
    typed.length > 4 ? cost(word, candidate) <= typed.length * 0.4 : cost(word, candidate) < 2;
  // "hold-time" has more words than "hold", and means it.
  const isWithin = (candidate: string): boolean => fold(candidate).length > 3 && typed.includes(fold(candidate));
  const near = [known.filter(isSlip), known.filter(isWithin)].find((words) => words.length > 0);
  return near && nearest(word, near);
}

/** The sentence that follows "unknown key": a suggestion if one is near, and else `otherwise`. */
export function didYouMean(word: string, known: readonly string[], otherwise: string): string {
  const meant = suggestionFor(word, known);
  return meant === undefined ? otherwise : `Did you mean ${meant}?`;
}
