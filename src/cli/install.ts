import { EXIT_OWN_FAULT } from '../core/instance/verdict.ts';
import { causeOf, codeOf, Refusal } from '../system/errors.ts';
import { install } from '../install/install.ts';
import { print } from '../system/stdio.ts';
import type { Context } from './context.ts';
import { perform, subcommand } from './subcommand.ts';

const EXAMPLE = `
Example:
  runagain install /opt/runagain --standalone

Then, in a Dockerfile:
  COPY --from=build /opt/runagain /opt/runagain
  ENV PATH=$PATH:/opt/runagain
  ENTRYPOINT ["/opt/runagain/runagain", "--"]`;

export function execute(context: Context): Promise<number> {
  const command = subcommand('install', 'Write DIR/runagain, to be an ENTRYPOINT, and all that it needs.')
    .argument('<DIR>')
    .option('--standalone', 'Add Node, for an image that has none')
    .addHelpText('after', EXAMPLE);
  return perform(command, context, EXIT_OWN_FAULT, async () => {
    const { addon, library } = context;
    const [directory = ''] = command.args;
    if (directory === '') throw new Refusal('DIR is empty. Give a directory, such as /opt/runagain');
    try {
      const standalone = command.opts().standalone === true;
      print(1, `${await install(directory, library, typeof addon === 'string' ? null : addon, standalone)}\n`);
    } catch (error) {
      throw codeOf(error)
        ? new Refusal(`cannot install into ${directory}: ${causeOf(error)}. Choose a writable directory`)
        : error;
    }
    if (typeof addon === 'string')
      print(2, `runagain: warning: this copy has no native addon (${addon}), and is not a full init\n`);
    return 0;
  });
}
