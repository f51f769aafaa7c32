import { dirname } from 'node:path';
import { EXIT_OWN_FAULT } from '../../core/instance/verdict.ts';
import { causeOf, codeOf, Refusal } from '../../system/errors.ts';
import { install } from '../../install/install.ts';
import { foundEarlier, makeLinks } from '../../install/links.ts';
import { toText, valueOf } from '../../system/launch.ts';
import { print } from '../../system/stdio.ts';
import type { Context } from '../context.ts';
import { perform, subcommand } from './subcommand.ts';

const EXAMPLE = `
Example:
  runagain install /opt/runagain --standalone

Then, in a Dockerfile:
  COPY --from=build /opt/runagain /opt/runagain
  ENV PATH=$PATH:/opt/runagain
  ENTRYPOINT ["/opt/runagain/runagain", "--"]

Or, in an image that runs supervisord:
  COPY --from=build /opt/runagain /opt/runagain
  RUN /opt/runagain/runagain install --as-supervisord /usr/bin`;

function linkAsSupervisord(directory: string, { addon, library, launch }: Context): void {
  if (typeof addon === 'string')
    throw new Refusal(
      `--as-supervisord needs the native addon (${addon}). Install runagain on Linux, with a C compiler`,
    );
  for (const report of makeLinks(directory, library)) print(1, `${report}\n`);
  for (const path of foundEarlier(directory, toText(valueOf(launch.environment, 'PATH') ?? ''))) {
    const fix = `Run this again with --as-supervisord ${dirname(path)}`;
    print(2, `runagain: warning: PATH leads to ${path}, and not to the link. ${fix}\n`);
  }
}

async function copyInto(directory: string, { addon, library }: Context, standalone: boolean): Promise<void> {
  print(1, `${await install(directory, library, typeof addon === 'string' ? null : addon, standalone)}\n`);
  if (typeof addon === 'string')
    print(2, `runagain: warning: this copy has no native addon (${addon}), and is not a full init\n`);
}

export function execute(context: Context): Promise<number> {
  const command = subcommand('install', 'Write DIR/runagain, to be an ENTRYPOINT, and all that it needs.')
    .argument('<DIR>')
    .option('--standalone', 'Add Node, for an image that has none')
    .option('--as-supervisord', 'Only make the links DIR/supervisord and DIR/supervisorctl, to this copy')
    .addHelpText('after', EXAMPLE);
  return perform(command, context, EXIT_OWN_FAULT, async () => {
    const [directory = ''] = command.args;
    const { standalone = false, asSupervisord = false } = command.opts<Record<string, boolean>>();
    if (directory === '')
      throw new Refusal(`DIR is empty. Give a directory, such as ${asSupervisord ? '/usr/bin' : '/opt/runagain'}`);
    if (standalone && asSupervisord)
      throw new Refusal('--as-supervisord copies nothing. Install with --standalone first, and run that copy');
    try {
      if (asSupervisord) linkAsSupervisord(directory, context);
      else await copyInto(directory, context, standalone);
    } catch (error) {
      throw codeOf(error)
        ? new Refusal(`cannot install into ${directory}: ${causeOf(error)}. Choose a writable directory`)
        : error;
    }
    return 0;
  });
}
