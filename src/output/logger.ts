import type * as Pino from 'pino';
import type { Settings } from '../config/options.ts';
import { asText, type LogLine, line } from '../report/log-lines.ts';
import { plural } from '../report/phrases.ts';

const RANKS: readonly Settings['logLevel'][] = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'];

export class Logger {
  /** Returns false for a line that it had to drop. */
  write: (text: string) => boolean;
  readonly #settings: Pick<Settings, 'logLevel' | 'logFormat'>;
  readonly #warned = new Set<string>();
  #json: ((line: LogLine) => string) | undefined;
  #dropped = 0;

  constructor(settings: Pick<Settings, 'logLevel' | 'logFormat'>, write: (text: string) => boolean) {
    this.#settings = settings;
    this.write = write;
  }

  readonly log = (entry: LogLine): void => {
    if (RANKS.indexOf(entry.level) < RANKS.indexOf(this.#settings.logLevel)) return;
    const format = this.#settings.logFormat === 'text' ? asText : (this.#json ??= jsonFormat());
    const dropped = this.#dropped;
    const msg = `dropped ${plural(dropped, 'log line')} while nobody read stderr`;
    const admission = dropped > 0 ? format(line('warn', 'log.dropped', msg, { dropped })) : '';
    this.#dropped = this.write(admission + format(entry)) ? 0 : dropped + 1;
  };

  readonly warnOnce = (event: string, message: string): void => {
    if (this.#warned.has(event)) return;
    this.#warned.add(event);
    this.log(line('warn', event, message));
  };
}

function jsonFormat(): (entry: LogLine) => string {
  let pino: typeof Pino.pino;
  try {
    ({ pino } = require('pino') as typeof Pino);
  } catch {
    return asText; // our files were removed while we ran, which is no reason to stop the command
  }
  let formatted = '';
  const options: Pino.LoggerOptions = {
    level: 'debug',
    base: { name: 'runagain' },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level: string): object => ({ level }) },
  };
  const logger = pino(options, {
    write(text: string): void {
      formatted = text;
    },
  });
  return ({ level, fields, msg }) => {
    logger[level](fields, msg);
    return formatted;
  };
}
