// Runs a subcommand.
import { didYouMean } from '../../config/values/nearest.ts';
import { quote } from '../../config/values/raw-setting.ts';
import { isSubcommand, SUBCOMMAND_NAMES, type SubcommandName } from '../../config/subcommands.ts';
import { EXIT_OWN_FAULT } from '../../core/instance/verdict.ts';
import { type Launch, toText } from '../../system/launch.ts';
import { print } from '../../system/stdio.ts';
import type { Context } from '../context.ts';
import { answerTo } from '../help.ts';

const HELP_HELP = `Usage: runagain help [SUBCOMMAND]

Print runagain's help, or a subcommand's.

Example:
  runagain help restart
`;

function help(context: Context): Promise<number> | number {
  const [topic] = context.launch.arguments;
  if (topic === undefined) return print(1, answerTo('help', false)) ? 0 : 1;
  if (['help', '--help', '-h'].includes(topic)) return print(1, HELP_HELP) ? 0 : 1;
  if (isSubcommand(topic)) return execute(topic, context, ['--help']);
  const word = toText(topic);
  print(
    2,
    `runagain: there is no subcommand ${quote(word)}. ${didYouMean(word, SUBCOMMAND_NAMES, 'See runagain --help')}\n`,
  );
  return EXIT_OWN_FAULT;
}

/** Each is loaded only when it is asked for. */
export async function execute(name: SubcommandName, outer: Context, words: Launch['arguments']): Promise<number> {
  const context = { ...outer, launch: { ...outer.launch, arguments: words } };
  switch (name) {
    case 'check':
      return (await import('./check.ts')).execute(context);
    case 'status':
      return (await import('./status.ts')).execute(context);
    case 'logs':
      return (await import('./logs.ts')).execute(context);
    case 'install':
      return (await import('./install.ts')).execute(context);
    case 'help':
      return help(context);
    default:
      return (await import('./control.ts')).execute(context, name);
  }
}
