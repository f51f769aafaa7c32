// What the subcommands share.
import { Command, CommanderError } from 'commander';
import { unquote } from '../../config/values/raw-setting.ts';
import { EXIT_OWN_FAULT } from '../../core/instance/verdict.ts';
import { codeOf, Refusal } from '../../system/errors.ts';
import { toText, toTextMap } from '../../system/launch.ts';
import type { Found } from '../../control/ask.ts';
import { locate } from '../../control/locate.ts';
import { print } from '../../system/stdio.ts';
import type { Context } from '../context.ts';

export function subcommand(name: string, description: string): Command {
  return new Command(`runagain ${name}`)
    .description(description)
    .configureHelp({ helpWidth: 80 })
    .exitOverride()
    .showHelpAfterError(`See runagain ${name} --help. To supervise a program called ${name}, write runagain -- ${name}`)
    .configureOutput({ writeOut: (text) => print(1, text), writeErr: (text) => print(2, text) });
}

/** Bad usage exits 125. Anything else that is not a bug of ours gets one line, and `failureCode`. */
export async function perform(
  command: Command,
  { launch }: Context,
  failureCode: number,
  action: () => Promise<number> | number,
): Promise<number> {
  try {
    command.parse(launch.arguments.map(toText), { from: 'user' });
    return await action();
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_OWN_FAULT;
    if (!(error instanceof Error) || (!(error instanceof Refusal) && codeOf(error) === undefined)) throw error;
    print(2, `runagain: ${error.message}\n`);
    return failureCode;
  }
}

export const STATE_DIR_FLAG = [
  '--state-dir <DIR>',
  'Read this directory instead of finding the supervisor in this container',
] as const;

export async function findSupervisor(context: Context, stateDir: string | undefined): Promise<Found> {
  const variables = toTextMap(context.launch.environment);
  const fromVariable = unquote(variables.get('RUNAGAIN_STATE_DIR') ?? '');
  const fallback = fromVariable === '' || fromVariable.toLowerCase() === 'none' ? undefined : fromVariable;
  return locate({ named: stateDir, fallback, temporaryDirectory: variables.get('TMPDIR') }, context);
}
