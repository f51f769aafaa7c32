import type * as Pino from 'pino';
import type { Settings } from '../config/options.ts';
import { asText, type LogLine, line } from '../report/log-lines.ts';
import { plural } from '../report/phrases.ts';
import { jsonFormat } from './json-log.ts';

// pino's table of levels alone, so that neither a line below the level nor a line of text loads the rest of it.
const { DEFAULT_LEVELS } = require('pino/lib/constants.js') as { DEFAULT_LEVELS: Record<Pino.Level, number> };

function jsonOrText(level: Pino.Level): (entry: LogLine) => string {
  try {
    return jsonFormat(level);
  } catch {
    return asText; // our files were removed while we ran, which is no reason to stop the command
  }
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
    this.#format = logFormat === 'text' ? asText : undefined;
    this.write = write;
  }

  readonly log = (entry: LogLine): void => {
    const level = this.#level;
    if (level === 'silent' || DEFAULT_LEVELS[entry.level] < DEFAULT_LEVELS[level]) return;
    const format = (this.#format ??= jsonOrText(level));
    const admission = this.#dropped > 0 ? format(this.#droppedLine()) : '';
    this.#dropped = this.write(admission + format(entry)) ? 0 : this.#dropped + 1;
  };

  readonly warnOnce = (event: string, message: string): void => {
    if (this.#warned.has(event)) return;
    this.#warned.add(event);
    this.log(line('warn', event, message));
  };

  /** Where only errors are written, errors are what was lost. */
  #droppedLine(): LogLine {
    const dropped = this.#dropped;
    const msg = `dropped ${plural(dropped, 'log line')} while nobody read stderr`;
    return line(this.#level === 'error' ? 'error' : 'warn', 'log.dropped', msg, { dropped });
  }
}
