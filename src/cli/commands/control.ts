// Sends a control command to the supervisor, and shows how it goes.
import type { ClientCommand } from '../../control/request.ts';
import { send } from '../../control/send.ts';
import type { Reply } from '../../core/control.ts';
import { printable } from '../../report/excerpt.ts';
import { listOf } from '../../report/phrases.ts';
import { Refusal } from '../../system/errors.ts';
import { toTextMap } from '../../system/launch.ts';
import { isTerminal, print } from '../../system/stdio.ts';
import type { Context } from '../context.ts';
import { type Options, CONTROL_COMMANDS, type ControlName } from './control-commands.ts';
import { findSupervisor, perform, subcommand } from './subcommand.ts';

type Acceptance = Reply & { readonly kind: 'accepted' };

const CLOSING = `
It waits until it is done, and exits 0, or 1 if it failed. Interrupting it does
not undo the request.

Examples:
`;

const CLEAR_LINE = '\r\u001b[K';

function outcome(
  name: ControlName,
  command: ClientCommand,
  { instances, notes }: Acceptance,
  isDone: boolean,
): string | null {
  const verb = CONTROL_COMMANDS[name].verbs[isDone ? 1 : 0];
  if (command.name === 'scale')
    return `${verb}${command.program === null ? '' : ` ${command.program}`} to ${command.count}`;
  if (command.name === 'reload') return notes?.length ? (command.dryRun ? null : verb) : 'no program has changed';
  return instances.length === 0 ? `nothing to ${name}` : `${verb} ${listOf(instances)}`;
}

function tellOf({ name }: ClientCommand, { notes = [], warnings = [], unsaved }: Acceptance): void {
  const isForgotten = unsaved !== undefined && (name === 'pause' || name === 'resume');
  const all = [
    ...warnings,
    ...(isForgotten ? [`this holds only until the container ends, since it was not saved: ${unsaved}`] : []),
  ];
  for (const note of notes) print(1, `${printable(note)}\n`);
  for (const warning of all) print(2, `runagain: warning: ${printable(warning)}\n`);
}

/** Whether a run or a hook has sent a command about its own instance. Each would wait for the other for ever. */
function isAboutSender({ launch }: Context, { name }: ClientCommand, { instances }: Acceptance): boolean {
  const variables = toTextMap(launch.environment);
  if (name === 'signal' || !variables.has('RUNAGAIN_RUN')) return false;
  const program = variables.get('RUNAGAIN_PROGRAM');
  // Only a pool names its instances to them, and anything else has just one.
  return instances.some((key) => program === undefined || key === `${program}:${variables.get('RUNAGAIN_INSTANCE')}`);
}

async function sendAndReport(
  context: Context,
  name: ControlName,
  command: ClientCommand,
  waits: boolean,
): Promise<number> {
  const showsProgress = waits && isTerminal(2);
  const progress = (text: string): boolean => showsProgress && print(2, CLEAR_LINE + printable(text).slice(0, 79));
  let accepted: Acceptance = { kind: 'accepted', instances: [] };
  let isDone = false;
  try {
    for await (const reply of send(await findSupervisor(context, undefined), command)) {
      if (reply.kind === 'refused') throw new Refusal(printable(reply.message));
      if (reply.kind === 'failed') {
        const output = reply.output ? `\nLast output:\n${reply.output}` : '';
        throw new Refusal(printable(`${name} failed: ${reply.message}${output}`));
      }
      if (reply.kind === 'accepted') tellOf(command, (accepted = reply));
      isDone = reply.kind === 'done';
      if (isDone || !waits) break;
      if (isAboutSender(context, command, accepted)) {
        print(2, `runagain: not waiting for the ${name}, since it needs the run that asked for it to end\n`);
        break;
      }
      const { instances } = accepted;
      const left = reply.kind === 'progress' ? reply.left : instances;
      progress(`${instances.length - left.length} of ${instances.length} done; waiting for ${listOf(left)}`);
    }
  } finally {
    progress('');
  }
  const text = outcome(name, command, accepted, isDone);
  if (text !== null) print(1, `${printable(text)}\n`);
  return 0;
}

export function execute(context: Context, name: ControlName): Promise<number> {
  const { description, examples, declare, commandOf } = CONTROL_COMMANDS[name];
  const parser = declare(subcommand(name, description)).addHelpText('after', CLOSING + examples);
  return perform(parser, context, 1, () => {
    const options = parser.opts<Options>();
    return sendAndReport(context, name, commandOf(parser, options), options.wait !== false);
  });
}
