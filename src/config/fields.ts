import { type Findings, fold, type Given, quote } from './raw-setting.ts';
import { nearest } from './nearest.ts';

/** The entries of a map under their proper names, whatever their letter case. Reports unknown and repeated keys. */
export function readFields<Key extends string>(
  given: Given,
  keys: readonly Key[],
  findings: Findings,
  aliases: Readonly<Record<string, Key>> = {},
): Partial<Record<Key, Given>> | undefined {
  if (!('entries' in given)) {
    const found = 'text' in given ? quote(given.text) : 'a list';
    return findings.problem(given.where, `expected "key: value" lines, but found ${found}. Start with "${keys[0]}: …"`);
  }
  const byFolded = new Map<string, Key>([...keys.map((key) => [fold(key), key] as const), ...Object.entries(aliases)]);
  const fields: Partial<Record<Key, Given>> = {};
  for (const { key, value } of given.entries) {
    const name = byFolded.get(fold(key));
    const earlier = name && fields[name];
    if (name === undefined) {
      findings.problem(value.where, `unknown key ${quote(key)}. Did you mean ${nearest(key, keys)}?`);
    } else if (earlier) {
      findings.problem(value.where, `duplicate key ${quote(key)}, first set at ${earlier.where}. Remove one`);
    } else {
      fields[name] = value;
    }
  }
  return fields;
}
