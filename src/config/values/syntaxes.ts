import { MOST_INSTANCES } from './limits.ts';
import { BadValue } from './raw-setting.ts';
import {
  parseDuration,
  parsePercent,
  parseSize,
  parseWholeNumber,
  printDuration,
  printSize,
  withoutExponent,
} from './quantities.ts';
import { exitCodeOf, SIGCHLD, SIGKILL, SIGRTMIN, SIGSTOP, signalName, signalNumber } from './signals.ts';
import type { JsonSchema, Syntax } from './value-type.ts';

const QUANTITY: JsonSchema = { type: ['string', 'number'], minimum: 0, pattern: '^[0-9.]' };
const WORD_OR_NUMBER: JsonSchema = { type: ['string', 'integer'] };

export const duration: Syntax<number> = { schema: QUANTITY, parse: parseDuration, print: printDuration };

export const positiveDuration: Syntax<number> = {
  ...duration,
  parse(text: string): number {
    const milliseconds = parseDuration(text);
    if (milliseconds === 0) throw new BadValue('is out of range. Use a duration above 0');
    return milliseconds;
  },
};

export function sizeFrom(smallest: number): Syntax<number> {
  return {
    schema: QUANTITY,
    print: printSize,
    parse(text: string): number {
      const bytes = parseSize(text);
      if (bytes < smallest) throw new BadValue(`is out of range. Use ${printSize(smallest)} or more`);
      return bytes;
    },
  };
}

export const percent: Syntax<number> = { schema: QUANTITY, parse: parsePercent, print: (value) => `${value}%` };

export type MemoryLimit = { readonly bytes: number } | { readonly percent: number };

export const memoryLimit: Syntax<MemoryLimit> = {
  schema: QUANTITY,
  print: (limit) => ('bytes' in limit ? printSize(limit.bytes) : percent.print(limit.percent)),
  doubt: (text, limit) =>
    'bytes' in limit && limit.bytes < 1024 * 1024 && /\d$/.test(text)
      ? `has no unit, so it means ${limit.bytes} bytes, which every run exceeds. Did you mean ${limit.bytes}Mi?`
      : undefined,
  parse(text: string): MemoryLimit {
    if (!text.endsWith('%')) return { bytes: sizeFrom(1).parse(text) };
    if (parsePercent(text) === 0) throw new BadValue('is out of range. Use a percentage above 0%');
    return { percent: parsePercent(text) };
  },
};

export function wholeNumber(lowest: number, highest: number = Number.MAX_SAFE_INTEGER): Syntax<number> {
  return {
    schema: { type: ['integer', 'string'], minimum: lowest, maximum: highest, pattern: '^[0-9]+$' },
    parse: (text) => parseWholeNumber(text, lowest, highest),
    print: String,
  };
}

export interface InstanceRange {
  readonly min: number;
  readonly max: number;
}

export const countOrRange: Syntax<number | InstanceRange> = {
  form: 'a number, or MIN-MAX such as 1-8',
  schema: { ...wholeNumber(1, MOST_INSTANCES).schema, pattern: '^[0-9]+(-[0-9]+)?$' },
  print: (value) => (typeof value === 'number' ? String(value) : `${value.min}-${value.max}`),
  parse(text: string): number | InstanceRange {
    const [, first, sign, last] = /^[[(]?(\d+)\s*(\p{Dash}|\.{2,3}|[:,~\u2026]|to| )\s*(\d+)[\])]?$/u.exec(text) ?? [];
    if (first === undefined) {
      if (/^[-+]?[\d.]+(e[-+]?\d+)?$/i.test(text)) return parseWholeNumber(text, 1, MOST_INSTANCES);
      throw new BadValue(`is not a whole number from 1 to ${MOST_INSTANCES}, or MIN-MAX. Write it like 4 or 1-8`);
    }
    const [min, max] = [Number(first), Number(last)];
    if (Math.max(min, max) > MOST_INSTANCES) throw new BadValue(`is out of range. Use ${MOST_INSTANCES} at most`);
    if (min > max) throw new BadValue(`runs backwards. Write ${max}-${min}`);
    if (max === 0) throw new BadValue('would never run anything. Use a MAX of 1 or more');
    if (sign !== '-') throw new BadValue(`is not MIN-MAX. Write ${min}-${max}, with a plain hyphen`);
    return { min, max };
  },
};

const LARGEST_INTEGER = 2 ** 31 - 1;

export const integer: Syntax<number> = {
  schema: { type: ['integer', 'string'], pattern: '^-?[0-9]+$' },
  parse: (text) => parseWholeNumber(text, -LARGEST_INTEGER, LARGEST_INTEGER),
  print: String,
};

export function truthOf(text: string): boolean | undefined {
  if (/^(true|1|yes|on)$/i.test(text)) return true;
  return /^(false|0|no|off)$/i.test(text) ? false : undefined;
}

export const yesOrNo: Syntax<boolean> = {
  schema: { enum: [true, false, 1, 0, 'true', 'false', 'yes', 'no', 'on', 'off'] },
  print: String,
  parse(text: string): boolean {
    const truth = truthOf(text);
    if (truth === undefined) throw new BadValue('is neither on nor off. Use true or false');
    return truth;
  },
};

export const signal: Syntax<number> = {
  schema: WORD_OR_NUMBER,
  print: signalName,
  parse(text: string): number {
    const number = signalNumber(text);
    if (number === undefined) throw new BadValue('is not a signal. Write it like TERM, SIGTERM, 15 or RTMIN+3');
    return number;
  },
};

export const catchableSignal: Syntax<number> = {
  ...signal,
  parse(text: string): number {
    const number = signal.parse(text);
    const reservedByLibc = number > 31 && number < SIGRTMIN;
    if (number === SIGKILL || number === SIGSTOP || number === SIGCHLD || reservedByLibc) {
      throw new BadValue('is a signal that runagain cannot be sent. Use another, such as TERM or HUP');
    }
    return number;
  },
};

export interface Rewrite {
  readonly from: number;
  /** 0 drops the signal. */
  readonly to: number;
}

export const rewrite: Syntax<Rewrite> = {
  schema: { type: 'string', pattern: ':' },
  print: ({ from, to }) => `${signalName(from)}:${to === 0 ? 0 : signalName(to)}`,
  parse(text: string): Rewrite {
    const [from, to, ...rest] = text.split(':').map((part) => part.trim());
    if (!from || !to || rest.length > 0 || (to !== '0' && !signalNumber(to)) || !signalNumber(from)) {
      throw new BadValue('is not FROM:TO, with a signal on each side. Write it like TERM:QUIT, or HUP:0 to drop one');
    }
    return { from: catchableSignal.parse(from), to: to === '0' ? 0 : signal.parse(to) };
  },
};

export interface CodeRange {
  readonly from: number;
  readonly to: number;
}

export const codeRange: Syntax<CodeRange> = {
  schema: { ...WORD_OR_NUMBER, minimum: 0, maximum: 255 },
  print: ({ from, to }) => (from === to ? String(from) : `${from}-${to}`),
  parse(text: string): CodeRange {
    const [, first, last] = /^(\d+)(?:\.0|\s*-\s*(\d+))?$/.exec(withoutExponent(text)) ?? [];
    if (first === undefined) {
      const number = signalNumber(text);
      if (number === undefined) throw new BadValue('is not an exit code. Write it like 12, 64-78 or SIGTERM');
      return { from: exitCodeOf(number), to: exitCodeOf(number) };
    }
    const [from, to] = [Number(first), Number(last ?? first)];
    if (from > 255 || to > 255) throw new BadValue('is out of range. Use exit codes from 0 to 255');
    if (from > to) throw new BadValue(`runs backwards. Write ${to}-${from}`);
    return { from, to };
  },
};

export function includesCode(ranges: readonly CodeRange[], code: number): boolean {
  return ranges.some(({ from, to }) => code >= from && code <= to);
}

export interface Address {
  /** Null for every interface. */
  readonly host: string | null;
  readonly port: number;
}

export const address: Syntax<Address> = {
  schema: WORD_OR_NUMBER,
  print: ({ host, port }) => (host === null ? String(port) : `${host.includes(':') ? `[${host}]` : host}:${port}`),
  parse(text: string): Address {
    const [, name, bracketed, port] = /^(?:(?:([\w.-]*)|\[([\da-f:.]+)\]):)?(\d+)$/i.exec(text) ?? [];
    if (port === undefined) throw new BadValue('is not [HOST:]PORT. Write it like 9090, 127.0.0.1:9090 or [::1]:9090');
    return { host: bracketed ?? (name || null), port: parseWholeNumber(port, 1, 65535) };
  },
};

function someText(what: string, tidy: (text: string) => string): Syntax<string> {
  return {
    schema: { type: 'string' },
    verbatim: true,
    print: (text) => text,
    parse(text: string): string {
      if (text.trim() === '' || text.includes('\0')) throw new BadValue(`is not usable. Give ${what}`);
      return tidy(text);
    },
  };
}

export const path: Syntax<string> = someText('a path', (text) => text.trim());
export const shellCommand: Syntax<string> = {
  ...someText('a shell command', (text) => text.trim()),
  form: 'the whole shell command, in quotes',
};
// A YAML block ends in a line end that its author did not mean.
export const outputText: Syntax<string> = someText('the text to look for', (text) => text.replace(/[\r\n]+$/, ''));
export const anyText: Syntax<string> = someText('some text', (text) => text.trim());

const LARGEST_ID = 2 ** 32 - 2;

/** `USER[:GROUP]`, as written: names are looked up only when runagain starts. */
export const userAndGroup: Syntax<string> = {
  schema: WORD_OR_NUMBER,
  print: (text) => text,
  parse(text: string): string {
    const parts = text.split(':').map((part) => part.trim());
    if (parts.length > 2 || parts.some((part) => /^$|^-|[\s,/]|[^ -~\xa0-\uffff]/.test(part))) {
      throw new BadValue('is not USER[:GROUP]. Write it like www-data, www-data:www-data or 1000:1000');
    }
    return parts
      .map((part) => (/^\d+(\.\d+)?(e\+\d+)?$/.test(part) ? parseWholeNumber(part, 0, LARGEST_ID) : part))
      .join(':');
  },
};
