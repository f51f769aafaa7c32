// Python's % formatting, by name. Results are latin1 strings, one character a byte, since variables may be any bytes.
import { toBytes, toText } from '../../values/bytes.ts';
import { LARGEST_FILE } from '../../values/limits.ts';
import { suggestionFor } from '../../values/nearest.ts';
import { BadValue, quote } from '../../values/raw-setting.ts';
import type { Entry } from './ini.ts';

export interface Scope {
  /** `here`, `program_name` and their like. */
  readonly names: Readonly<Record<string, string | number>>;
  /** For `ENV_NAME`. */
  readonly variable: (name: string) => string | undefined;
}

const REFERENCE = /%(?:%|\(([^()]*)\)([-0+ #]*)(\d{0,3})(?:\.(\d{0,3}))?[hlL]?([sdiuxXo]))?/g;

function lookUp(name: string, { names, variable }: Scope): string | number {
  const isVariable = name.startsWith('ENV_');
  const value = isVariable ? variable(name.slice(4)) : Object.hasOwn(names, name) ? names[name] : undefined;
  if (value !== undefined) return value;
  if (isVariable) throw new BadValue(`needs the variable ${quote(toText(name.slice(4)))}, which is not set. Set it`);
  const meant = /^[A-Z_\d]+$/.test(name) ? `ENV_${name}` : suggestionFor(name, Object.keys(names));
  const known = `Use ENV_NAME, or one of ${Object.keys(names).join(', ')}`;
  const fix =
    name === 'process_num'
      ? 'In a key of runagain, write $(RUNAGAIN_INSTANCE)'
      : meant
        ? `Did you mean %(${meant})s?`
        : known;
  throw new BadValue(`has the name ${quote(toText(name))}, which cannot be expanded here. ${fix}`);
}

/** Python counts a width in characters, and one may be several bytes. */
const charactersOf = (bytes: string): readonly string[] => bytes.match(/[\xc0-\xff][\x80-\xbf]*|[^]/g) ?? [];

function formatNumber(value: number, flags: string, width: number, digits: number, type: string): string {
  const text = Math.abs(value).toString({ x: 16, X: 16, o: 8 }[type] ?? 10);
  const sign = value < 0 ? '-' : (['+', ' '].find((flag) => flags.includes(flag)) ?? '');
  const zeros = flags.includes('0') && !flags.includes('-') ? width - sign.length : 0;
  return sign + (type === 'X' ? text.toUpperCase() : text).padStart(Math.max(digits, zeros), '0');
}

/** Throws a BadValue, whose message holds no variable's value. */
export function expandBytes(template: string, scope: Scope): string {
  let size = template.length;
  return template.replace(REFERENCE, (whole: string, ...groups: (string | undefined)[]) => {
    const [name, flags = '', width, precision, type = ''] = groups;
    if (whole === '%%') return '%';
    if (name === undefined) {
      throw new BadValue('has a "%" that starts no expansion. Write %% for a percent sign, or the form %(name)s');
    }
    const value = lookUp(name, scope);
    let text = String(value);
    if (precision !== undefined) text = charactersOf(text).slice(0, Number(precision)).join('');
    if (type !== 's') {
      if (typeof value === 'string') throw new BadValue(`formats text as a number. Write %(${toText(name)})s`);
      text = formatNumber(value, flags, Number(width), Number(precision ?? 0), type);
    }
    size += text.length + Number(width);
    if (size > 2 * LARGEST_FILE) throw new BadValue('expands to more than 2 MiB. Shorten it');
    const padding = width ? ' '.repeat(Math.max(0, Number(width) - charactersOf(text).length)) : '';
    return flags.includes('-') ? text + padding : padding + text;
  });
}

export function expand({ text, source }: Entry, scope: Scope): string {
  return expandBytes(toBytes(text), { ...scope, names: { ...scope.names, here: toBytes(source.here) } });
}

/** For showing: whatever came from a variable stands for itself. */
export function expandConcealed(entry: Entry, scope: Scope): string {
  const source = entry.source.isHereSecret ? { ...entry.source, here: '%(here)s' } : entry.source;
  return expand({ ...entry, source }, { ...scope, variable: (name) => `%(ENV_${name})s` });
}

export function withVariables(scope: Scope, variables: ReadonlyMap<string, string>): Scope {
  return { ...scope, variable: (name) => variables.get(name) ?? scope.variable(name) };
}
