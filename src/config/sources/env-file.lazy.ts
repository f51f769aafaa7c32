// Reads a file in the dotenv format.
import { parse } from 'dotenv';
import { VARIABLE_PREFIX } from '../options/names.ts';
import { toBytes } from '../values/bytes.ts';
import { LARGEST_FILE } from '../values/limits.ts';
import { decode } from './decode.ts';

export interface EnvFileReading {
  /** Names and values are latin1 strings, one character a byte. */
  readonly values: ReadonlyMap<string, string>;
  /** Lines that probably do not mean what their author meant. No value is quoted. */
  readonly doubts: readonly string[];
}

interface Surroundings {
  isFile(path: string): boolean;
  readFile(path: string, most: number): Uint8Array | string;
  variable(name: string): string | undefined;
}

const MOST_DOUBTS = 5;

/** The library passes over what it cannot read, and takes any unquoted "#" for the start of a comment. */
function doubtsOf(lines: readonly string[], parsed: Readonly<Record<string, string>>): readonly string[] {
  const doubts: string[] = [];
  const withinValues = new Set(Object.values(parsed).flatMap((value) => value.split('\n').slice(1)));
  for (const [index, line] of lines.entries()) {
    if (doubts.length === MOST_DOUBTS) break;
    if (/^\s*(#|$)/.test(line) || withinValues.has(line) || withinValues.has(line.replace(/["'`][^"'`]*$/, '')))
      continue;
    const [, name = '', written = ''] = /^(?:export\s+)?([\w.-]+)(?:\s*=|:\s)\s*(.*)/.exec(line.trim()) ?? [];
    const value = parsed[name];
    if (value === undefined) doubts.push(`line ${index + 1} is not NAME=value, and is ignored`);
    else if (written.startsWith(`${value}#`) && value !== '') {
      doubts.push(`line ${index + 1}: the value of ${name} ends at its "#". Put the value in quotes`);
    } else if (/^["'\u2018\u201c]/.test(written) && value.trim() === written && !value.endsWith('\n')) {
      doubts.push(`line ${index + 1}: the value of ${name} keeps its quote. Put it between two plain quotes`);
    }
  }
  return doubts;
}

/**
 * Gives the variables, or why there are none. As Laravel and Compose do, it fills in `${NAME}` outside single quotes,
 * from the file's earlier lines and then from the container. A NAME that is set in neither stays as it is written.
 */
export function readEnvFile(path: string, machine: Surroundings): EnvFileReading | string {
  // A pipe could be read only once, and might block the supervisor.
  if (!machine.isFile(path)) return 'it is missing, or is not a regular file. Check the path, and that it is mounted';
  const bytes = machine.readFile(path, LARGEST_FILE + 1);
  if (typeof bytes === 'string') return bytes;
  const decoded = decode(bytes);
  if ('problem' in decoded) return decoded.problem;
  const { text } = decoded;
  // Without `fast`, the time that it takes is the square of the number of blank lines.
  const parsed = parse(text, { fast: true });
  const literal = new Set(Array.from(text.matchAll(/([\w.-]{1,256})[ \t]*=[ \t]*'/g), ([, name]) => name));
  const values = new Map<string, string>();
  let size = 0;
  const fill = (reference: string, name: string): string => {
    const value = values.get(name) ?? machine.variable(name) ?? reference;
    return (size += value.length) > LARGEST_FILE ? '' : value;
  };
  for (const [name, value] of Object.entries(parsed)) {
    values.set(name, literal.has(name) ? toBytes(value) : toBytes(value).replace(/\$\{(\w+)\}/g, fill));
  }
  if (size > LARGEST_FILE) return 'its ${NAME}s come to more than 1 MiB. Check that it is the right file';
  // The container may have been given the same file, and then the option is in force.
  const option = [...values].find(([name]) => name.startsWith(VARIABLE_PREFIX) && machine.variable(name) === undefined);
  const ignored = option ? [`${option[0]} does not set an option from here. Give it to the container`] : [];
  return { values, doubts: [...doubtsOf(text.split('\n'), parsed), ...ignored] };
}
