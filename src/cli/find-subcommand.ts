import { isSubcommand, type SubcommandName } from '../config/subcommands.ts';
import type { Launch } from '../system/launch.ts';
import { isUsersProgram } from './on-path.ts';

// The first release ran a program of any other name, and that has to keep working.
const ALWAYS_OURS: readonly SubcommandName[] = ['check', 'status', 'logs', 'install'];

export function subcommandIn(launch: Launch): SubcommandName | undefined {
  const [word] = launch.arguments;
  return isSubcommand(word) && (ALWAYS_OURS.includes(word) || !isUsersProgram(word, launch)) ? word : undefined;
}
