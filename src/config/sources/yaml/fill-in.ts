// Fills in `${NAME}` and `${NAME:-default}`. A value may be a secret, so no message here holds one.
import type { Lookup } from '../../plan/run-variables.ts';
import { optionOf } from '../../options/names.ts';
import { OPTION_KEYS, type OptionKey } from '../../options/options.ts';
import type { Layer } from '../../options/resolve.ts';
import { toBytes, toText } from '../../values/bytes.ts';
import { BadValue, type Findings, type RawSetting } from '../../values/raw-setting.ts';

// Linux starts no program with a longer one.
const LONGEST_VARIABLE = 128 * 1024;
// A default has no `$`, since nothing is filled in there.
const REFERENCE = /^\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?::-([^$}]*))?\})$/;

/** `reference` is `$NAME` or starts with `${`. `escape` says how to write it as plain text. Throws a BadValue. */
export function valueOf(reference: string, lookup: Lookup, escape: string): string {
  const [, bare, name = bare, fallback] = REFERENCE.exec(reference) ?? [];
  if (name === undefined) {
    throw new BadValue(`has a "\${" that is not \${NAME} or \${NAME:-default}. Write one of those, or ${escape}`);
  }
  const value = fallback === undefined ? lookup(name) : lookup(name) || fallback;
  if (value !== undefined) return value;
  throw new BadValue(`needs the variable ${name}, which is not set. Set it, write \${${name}:-default}, or ${escape}`);
}

/** It takes and gives latin1 strings, one character a byte. Throws a BadValue. */
export function fillIn(bytes: string, lookup: Lookup): string {
  let size = 0;
  return bytes.replace(/\$\$\{|\$\{[^}]*\}?/g, (found) => {
    const value = found === '$${' ? '${' : valueOf(found, lookup, 'write $${ for a plain ${');
    if ((size += value.length) > LONGEST_VARIABLE) throw new BadValue('comes to more than 128 KiB. Shorten it');
    return value;
  });
}

/** Gives undefined only after reporting a problem. */
export function filledIn(raw: RawSetting, lookup: Lookup, findings: Findings): RawSetting | undefined {
  // A message may quote a part of what was filled in, such as one item of a list.
  const concealing: Lookup = (name) => {
    const value = lookup(name);
    if (value) findings.conceal(raw.where, toText(value), `\${${name}}`);
    return value;
  };
  if ('items' in raw) return { ...raw, items: raw.items.flatMap((item) => filledIn(item, concealing, findings) ?? []) };
  if (!('text' in raw) || !raw.text.includes('${')) return raw;
  try {
    return { where: raw.where, text: toText(fillIn(toBytes(raw.text), concealing)), template: raw.text };
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    return findings.problem(raw.where, `the value ${error.message}`);
  }
}

/** A shell command is left to its shell, and a rule's text is what the output must hold. */
const isFilled = (key: OptionKey): boolean => key !== 'rules' && optionOf(key).placeholder !== 'CMD';

const EMPTY = 'the value is empty once it is filled in. Set the variable, or write ${NAME:-default}';

/** Compose passes an unset variable on as an empty one. Taken for no setting, that would run a scheduled job without pause. */
export function withFilledOptions(layer: Layer, lookup: Lookup, findings: Findings): Layer {
  const filled = OPTION_KEYS.filter((key) => layer[key] && isFilled(key)).map((key) => {
    const raw = layer[key] && filledIn(layer[key], lookup, findings);
    return [key, raw && 'text' in raw && raw.text === '' ? findings.problem(raw.where, EMPTY) : raw] as const;
  });
  return { ...layer, ...Object.fromEntries(filled) };
}
