import { adviceForForeignName, doubtOfPm2Key } from './foreign-names.ts';
import { type Findings, fold, isBlank, type RawSetting, quote } from './raw-setting.ts';
import { didYouMean } from './nearest.ts';

/** The entries of a map under their proper names, whatever their letter case. Reports unknown and repeated keys. */
export function readFields<Key extends string>(
  raw: RawSetting,
  keys: readonly Key[],
  findings: Findings,
  aliases: Readonly<Record<string, Key>> = {},
): Partial<Record<Key, RawSetting>> | undefined {
  if (!('entries' in raw)) {
    const found = 'text' in raw ? quote(raw.text) : 'a list';
    return findings.problem(raw.where, `expected "key: value" lines, but found ${found}. Start with "${keys[0]}: …"`);
  }
  const byFolded = new Map<string, Key>([...keys.map((key) => [fold(key), key] as const), ...Object.entries(aliases)]);
  const areOptions = keys.length > 8;
  const otherwise = areOptions ? 'See runagain --help for the options' : `Use one of ${keys.join(', ')}`;
  const fields: Partial<Record<Key, RawSetting>> = {};
  for (const { key, value } of raw.entries) {
    if (findings.isFull) return undefined;
    const name = byFolded.get(fold(key));
    const text = 'text' in value ? value.text : '';
    const earlier = name && fields[name];
    if (name === undefined) {
      // Between braces, YAML ends a value at its first comma and takes the rest for a key.
      const comma = isBlank(value) ? '. If it is the rest of a value with a comma, put that value in quotes' : '';
      const advice =
        (areOptions ? adviceForForeignName(key, text) : undefined) ?? didYouMean(key, keys, otherwise + comma);
      findings.problem(value.where, `unknown key ${quote(key)}. ${advice}`);
    } else if (earlier) {
      findings.problem(value.where, `duplicate key ${quote(key)}, first set at ${earlier.where}. Remove one`);
    } else {
      const doubt = doubtOfPm2Key(key, text);
      if (doubt) findings.warning(value.where, doubt);
      fields[name] = value;
    }
  }
  return fields;
}
