import type * as Pino from 'pino';
import type { Settings } from '../config/options/options.ts';
import { asText, type LogLine, line } from '../report/log-lines.ts';
import { plural } from '../report/phrases.ts';
import { jsonFormat } from './json-log.ts';

// As in pino, which neither a line below the level nor a line of text should load.
const LEVELS: readonly Pino.Level[] = ['trace', 'debug', 'info', 'warn', 'error', 'fatal'];

function jsonOrText(level: Pino.Level): (entry: LogLine) => string {
  try {
    return jsonFormat(level);
  } catch {
    return asPlainText; // our files were removed while we ran, which is no reason to stop the command
  }
}

/** Warns once for each event, or once for each of its subjects. */
export type WarnOnce = (event: string, message: string, subject?: string) => void;

// Control characters, and those that turn text around, could forge a line or drive a terminal.
const UNPRINTABLE = /[^ -~\u00a0-\u2027\u202f-\u2065\u206a-\uffff]/g;

/** An escape or a newline in a name or a path is shown as JSON would show it. */
function asPlainText(entry: LogLine): string {
  const escape = (character: string): string =>
    character < ' '
      ? JSON.stringify(character).slice(1, -1)
      : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return asText({ ...entry, msg: entry.msg.replace(UNPRINTABLE, escape) });
}

export class Logger {
  /** Returns false for a line that it had to drop. */
  write: (text: string) => boolean;
  readonly #level: Settings['logLevel'];
  readonly #warned = new Set<string>();
  #format: ((entry: LogLine) => string) | undefined;
  #dropped = 0;

  constructor({ logLevel, logFormat }: Pick<Settings, 'logLevel' | 'logFormat'>, write: (text: string) => boolean) {
    this.#level = logLevel;
    this.#format = logFormat === 'text' ? asPlainText : undefined;
    this.write = write;
  }

  readonly log = (entry: LogLine): void => {
    const level = this.#level;
    if (level === 'silent' || LEVELS.indexOf(entry.level) < LEVELS.indexOf(level)) return;
    const format = (this.#format ??= jsonOrText(level));
    const admission = this.#dropped > 0 ? format(this.#droppedLine()) : '';
    this.#dropped = this.write(admission + format(entry)) ? 0 : this.#dropped + 1;
  };

  readonly warnOnce: WarnOnce = (event, message, subject = '') => {
    if (this.#warned.has(event + subject)) return;
    this.#warned.add(event + subject);
    this.log(line('warn', event, message));
  };

  /** Where only errors are written, errors are what was lost. */
  #droppedLine(): LogLine {
    const dropped = this.#dropped;
    const msg = `dropped ${plural(dropped, 'log line')} while nobody read stderr`;
    return line(this.#level === 'error' ? 'error' : 'warn', 'log.dropped', msg, { dropped });
  }
}
