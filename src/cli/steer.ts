// runagain restart, pause, resume and scale.
import type { Command } from 'commander';
import { quote } from '../config/raw-setting.ts';
import { send } from '../control/send.ts';
import type { ControlCommand } from '../core/control.ts';
import { printable } from '../report/excerpt.ts';
import { Refusal } from '../system/errors.ts';
import { isTerminal, print } from '../system/stdio.ts';
import type { Context } from './context.ts';
import { findSupervisor, perform, subcommand } from './subcommand.ts';

type Name = ControlCommand['name'];

const HELP: Readonly<Record<Name, readonly [description: string, examples: string]>> = {
  restart: [
    'Recycle runs without cutting a job short, cut a backoff short, or leave a hold. It rolls through a pool, and stops at the first replacement that fails before it is ready.',
    `  runagain restart           Every instance, a few at a time
  runagain restart mail:2    One instance of the program mail`,
  ],
  pause: [
    'Let runs finish their jobs, and start no others until runagain resume.',
    `  runagain pause         Every instance
  runagain pause mail    The instances of the program mail`,
  ],
  resume: [
    'Start paused instances again.',
    `  runagain resume         Every instance
  runagain resume mail    The instances of the program mail`,
  ],
  scale: [
    'Change the number of instances, until runagain exits. The highest-numbered ones finish their jobs and go.',
    `  runagain scale 8         Where there is one program
  runagain scale mail 2    The program mail`,
  ],
};

const CLOSING = `
It waits until it is done, and exits 0, or 1 if it failed. Interrupting it does
not undo the request.

Examples:
`;

const MOST_NAMED = 4;
const CLEAR_LINE = '\r\u001b[K';

function listOf(instances: readonly string[]): string {
  const more = instances.length - MOST_NAMED;
  return instances.slice(0, MOST_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function outcome(command: ControlCommand, instances: readonly string[], isDone: boolean): string {
  if (command.name === 'scale') {
    const program = command.program === null ? '' : ` ${command.program}`;
    return `${isDone ? 'scaled' : 'scaling'}${program} to ${command.count}`;
  }
  if (instances.length === 0) return `nothing to ${command.name}`;
  return `${command.name.replace(/e$/, '')}${isDone ? 'ed' : 'ing'} ${listOf(instances)}`;
}

async function steer(context: Context, command: ControlCommand, waits: boolean): Promise<number> {
  const showsProgress = waits && isTerminal(2);
  const progress = (text: string): boolean => showsProgress && print(2, CLEAR_LINE + text.slice(0, 79));
  let instances: readonly string[] = [];
  try {
    for await (const reply of send(await findSupervisor(context, undefined), command)) {
      if (reply.kind === 'refused') throw new Refusal(printable(reply.message));
      if (reply.kind === 'failed') {
        const output = reply.output ? `\nLast output:\n${reply.output}` : '';
        throw new Refusal(printable(`${command.name} failed: ${reply.message}${output}`));
      }
      if (reply.kind === 'accepted') instances = reply.instances;
      if (reply.kind === 'done' || !waits) break;
      const left = reply.kind === 'progress' ? reply.left : instances;
      progress(`${instances.length - left.length} of ${instances.length} done; waiting for ${listOf(left)}`);
    }
  } finally {
    progress('');
  }
  print(1, `${outcome(command, instances, waits)}\n`);
  return 0;
}

function scaleCommand(parser: Command): ControlCommand {
  const [count = '', program = null] = parser.args.toReversed();
  if (!/^\d{1,9}$/.test(count))
    parser.error(`error: ${quote(count)} is not a number of instances. Write runagain scale [PROGRAM] N`);
  return { name: 'scale', program, count: Number(count) };
}

export function execute(context: Context, name: Name): Promise<number> {
  const [description, examples] = HELP[name];
  const parser = subcommand(name, description)
    .option('--no-wait', 'Exit as soon as the supervisor has accepted it')
    .addHelpText('after', CLOSING + examples);
  if (name === 'scale') parser.usage('[options] [PROGRAM] N').argument('[PROGRAM]').argument('[N]');
  else parser.argument('[TARGET...]', 'PROGRAM, PROGRAM:N or N; by default, every instance');
  return perform(parser, context, 1, () => {
    const command = name === 'scale' ? scaleCommand(parser) : { name, targets: parser.args };
    return steer(context, command, parser.opts<{ wait: boolean }>().wait);
  });
}
