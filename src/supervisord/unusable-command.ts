// Why a command cannot be run, in supervisord's terms. Its API says so before it tries to start anything.
import { type Stats, statSync } from 'node:fs';
import { commandOf, conceal } from '../config/plan/instance-command.ts';
import type { Program } from '../config/plan/plan.ts';
import { candidatePaths } from '../process/spawn/command.ts';
import { attempt } from '../system/errors.ts';
import { type Bytes, toBytes, toText } from '../system/launch.ts';

const ANY_EXECUTE_BIT = 0o111;

export interface Unusable {
  readonly fault: 'NO_FILE' | 'NOT_EXECUTABLE';
  readonly text: string;
}

export function unusableCommand(
  program: Program,
  instance: number,
  environment: readonly Bytes[],
): Unusable | undefined {
  const { arguments: words, variables, directory } = commandOf(program, instance, null);
  // The hook may be what makes the command.
  if (program.settings.beforeRun !== null) return undefined;
  const statsOf = (path: Bytes): Stats | undefined => {
    const whole = path.startsWith('/') || directory === null ? path : `${toBytes(directory)}/${path}`;
    return attempt(() => statSync(Buffer.from(whole, 'latin1')));
  };
  const found = candidatePaths({ arguments: words, environment: [...variables, ...environment] }).flatMap(
    (path) => statsOf(path) ?? [],
  );
  if (found.some((stats) => !stats.isDirectory() && stats.mode & ANY_EXECUTE_BIT)) return undefined;
  const name = `'${conceal(program, toText(words[0] ?? ''))}'`;
  if (!found[0]) return { fault: 'NO_FILE', text: `can't find command ${name}` };
  return {
    fault: 'NOT_EXECUTABLE',
    text: `command at ${name} is ${found[0].isDirectory() ? 'a directory' : 'not executable'}`,
  };
}
