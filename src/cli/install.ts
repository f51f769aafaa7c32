import { EXIT_OWN_FAULT } from '../core/instance/verdict.ts';
import { causeOf, codeOf, Refusal } from '../system/errors.ts';
import { install } from '../install/install.ts';
import { print } from '../system/stdio.ts';
import type { Context } from './context.ts';
import { perform, subcommand } from './subcommand.ts';

export function execute(context: Context): Promise<number> {
  const command = subcommand('install', 'Write DIR/runagain, to be an ENTRYPOINT, and all that it needs.')
    .argument('<DIR>')
    .option('--standalone', 'Add Node and its libraries, so that DIR runs in any Linux image of this CPU');
  return perform(command, context, EXIT_OWN_FAULT, () => {
    const { addon, library } = context;
    const [directory = ''] = command.args;
    if (directory === '') throw new Refusal('DIR is empty. Give a directory, such as /opt/runagain');
    try {
      print(1, `${install(directory, library, typeof addon !== 'string', command.opts().standalone === true)}\n`);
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
