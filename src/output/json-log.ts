// Log lines as JSON, which pino writes.
import type * as Pino from 'pino';
import type { LogLine } from '../report/log-lines.ts';

// Google Cloud Logging's words. Without one, it takes every line on stderr for an error.
const SEVERITIES: Readonly<Record<string, string>> = { debug: 'DEBUG', info: 'INFO', warn: 'WARNING', error: 'ERROR' };

/** Loads pino. The function that it returns gives '' for a line below the level. */
export function jsonFormat(level: Pino.LevelWithSilent): (entry: LogLine) => string {
  const { pino } = require('pino') as typeof Pino;
  let formatted = '';
  const options: Pino.LoggerOptions = {
    level,
    base: { name: 'runagain' },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label: string): object => ({ level: label, severity: SEVERITIES[label] }) },
  };
  const root = pino(options, {
    write(text: string): void {
      formatted = text;
    },
  });
  const children = new Map<string, Pino.Logger>();
  const loggerOf = (program: unknown, instance: unknown): Pino.Logger => {
    if (program === undefined && instance === undefined) return root;
    const key = `${String(program)}:${String(instance)}`;
    const child = children.get(key) ?? root.child({ program, instance });
    children.set(key, child);
    return child;
  };
  return (entry) => {
    const { program, instance, ...fields } = entry.fields;
    formatted = '';
    loggerOf(program, instance)[entry.level](fields, entry.msg);
    return formatted;
  };
}
