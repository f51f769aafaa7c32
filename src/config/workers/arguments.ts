// Reads a worker's own command line, as far as getopt, Click, OptionParser and Symfony's console agree.

export interface Arguments {
  readonly positionals: readonly string[];
  /** Each flag in order, with its value, which is empty for a switch. */
  readonly flags: readonly (readonly [string, string])[];
}

/** Every flag but `switches` takes a value. A word that starts with a dash is never taken for one. */
export function readArguments(words: readonly string[], switches: RegExp): Arguments {
  const positionals: string[] = [];
  const flags: [string, string][] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? '';
    // RQ's -ds is a long flag, for all that it has one dash.
    const [, long, longValue, short, shortValue] = /^(--[^=]+|-ds)(?:=(.*))?$|^(-[^-])(.+)?$/s.exec(word) ?? [];
    const [name, joined] = [long ?? short, longValue ?? shortValue];
    const next = words[at + 1];
    if (name === undefined) {
      if (word !== '--') positionals.push(word);
    } else if (switches.test(word) || next === undefined || next.startsWith('-') || joined !== undefined) {
      flags.push(switches.test(word) ? [word, ''] : [name, joined ?? '']);
    } else {
      flags.push([name, next]);
      at++;
    }
  }
  return { positionals, flags };
}

/** The values of a flag that has these spellings. */
export function valuesOf({ flags }: Arguments, ...names: readonly string[]): readonly string[] {
  return flags.filter(([name]) => names.includes(name)).map(([, value]) => value);
}

/** Of several, the last counts. */
export const valueOf = (given: Arguments, ...names: readonly string[]): string | undefined =>
  valuesOf(given, ...names).at(-1);
