// supervisord's kinds of value. Each throws a BadValue that does not repeat the text, which may be a variable's.
import { MOST_INSTANCES } from '../../values/limits.ts';
import { BadValue } from '../../values/raw-setting.ts';
import { signalNumber } from '../../values/signals.ts';
import { type Address, type CodeRange, truthOf } from '../../values/syntaxes.ts';
import { LOG_LEVELS, type SupervisordLogLevel } from '../../plan/supervisord/plan.ts';

export function boolean(text: string): boolean {
  const truth = truthOf(text.trim());
  if (truth === undefined) throw new BadValue('is neither on nor off. Use true or false');
  return truth;
}

export function integer(text: string): number {
  const value = /^\s*[-+]?\d+(_\d+)*\s*$/.test(text) ? Number(text.replaceAll('_', '')) : NaN;
  if (!Number.isSafeInteger(value)) throw new BadValue('is not a whole number. Write it like 10, with no unit');
  return value;
}

/** supervisord takes a negative number of anything for none. */
export const count = (text: string): number => Math.max(0, integer(text));

export function numprocs(text: string): number {
  if (count(text) > MOST_INSTANCES) throw new BadValue(`is too many. Use ${MOST_INSTANCES} at most, in all programs`);
  return count(text);
}

export const seconds = (text: string): number => Math.min(count(text), 3650 * 86_400) * 1000;

export function size(text: string): number {
  const [, amount, prefix] = /^\s*([-+]?\d+)\s*(?:([kmg])b)?$/i.exec(text) ?? [];
  if (amount === undefined) throw new BadValue('is not a size. Write it like 50MB, or 0');
  const unit = prefix ? 1024 ** ('kmg'.indexOf(prefix.toLowerCase()) + 1) : 1;
  return Math.min(Math.max(0, Number(amount)) * unit, Number.MAX_SAFE_INTEGER);
}

export function umask(text: string): number {
  const digits = /^\s*(?:0o)?([0-7]{1,8})\s*$/i.exec(text)?.[1];
  if (digits === undefined) throw new BadValue('is not an octal number. Write it like 022');
  return parseInt(digits, 8) & 0o777;
}

export function signal(text: string): number {
  const number = signalNumber(text.trim());
  if (number === undefined) throw new BadValue('is not a signal. Write it like TERM, QUIT or 15');
  return number;
}

export function exitCodes(text: string): readonly CodeRange[] {
  const codes = text === '' ? [] : text.split(',').map((code) => (/^\s*\d+\s*$/.test(code) ? Number(code) : NaN));
  if (!codes.every((code) => code <= 255))
    throw new BadValue('is not a list of codes from 0 to 255. Write it like 0,2');
  return [...new Set(codes)].map((code) => ({ from: code, to: code }));
}

export function autorestart(text: string): 'always' | 'on-failure' | 'never' {
  if (text.trim().toLowerCase() === 'unexpected') return 'on-failure';
  const truth = truthOf(text.trim());
  if (truth === undefined) throw new BadValue('is not a choice. Use true, false or unexpected');
  return truth ? 'always' : 'never';
}

export function user(text: string): string {
  if (!/^[^\s:]+$/.test(text.trim()))
    throw new BadValue("is not a user. Give one user's name or number, with no group");
  return text.trim();
}

export function logLevel(text: string): SupervisordLogLevel {
  const level = LOG_LEVELS.find((name) => name === text.trim().toLowerCase());
  if (!level) throw new BadValue(`is not a level. Use one of ${LOG_LEVELS.join(', ')}`);
  return level;
}

export function hostAndPort(text: string): Address {
  const [, host = '', port] = /^(?:(.*):)?\s*(\d+)$/.exec(text.trim()) ?? [];
  if (port === undefined || Number(port) < 1 || Number(port) > 65535) {
    throw new BadValue('is not HOST:PORT, with a port from 1 to 65535. Write it like 127.0.0.1:9001');
  }
  return { host: host === '' || host === '*' ? null : host.toLowerCase(), port: Number(port) };
}

export const anything = (text: string): string => text;
