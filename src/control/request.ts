// Reads the line of JSON that a client sends.
import type { ControlCommand } from '../core/control.ts';

/** Null for anything that is not a command of this release. */
export function parseRequest(line: string): ControlCommand | null {
  let fields: Readonly<Record<string, unknown>>;
  try {
    fields = Object(JSON.parse(line)) as Record<string, unknown>;
  } catch {
    return null;
  }
  const { name, targets, program, count } = fields;
  if (name === 'scale')
    return (program === null || typeof program === 'string') && typeof count === 'number'
      ? { name, program, count }
      : null;
  if (name !== 'restart' && name !== 'pause' && name !== 'resume') return null;
  return Array.isArray(targets) && targets.every((target) => typeof target === 'string') ? { name, targets } : null;
}

/** As it would be typed, after `runagain`. */
export function wordsOf(command: ControlCommand): readonly string[] {
  if (command.name !== 'scale') return [command.name, ...command.targets];
  return [command.name, ...(command.program === null ? [] : [command.program]), String(command.count)];
}
