import { Option } from 'commander';
import { withDetail } from '../control/ask.ts';
import { print } from '../system/stdio.ts';
import { statusText } from '../report/status-text.ts';
import type { Context } from './context.ts';
import { findSupervisor, perform, STATE_DIR_FLAG, subcommand } from './subcommand.ts';

interface Options {
  readonly json?: boolean;
  readonly check?: 'live' | 'ready';
  readonly stateDir?: string;
}

const EXAMPLES = `
Examples:
  runagain status                  What each instance is doing, and recent runs
  runagain status --check ready    As a readiness probe`;

export function execute(context: Context): Promise<number> {
  const command = subcommand('status', 'Show what the supervisor is doing, and its recent runs.')
    .option('--json', 'Print JSON')
    .addOption(
      new Option('--check <WHAT>', 'Exit 0 if it is so and 1 if not, as a probe needs').choices(['live', 'ready']),
    )
    .option(...STATE_DIR_FLAG)
    .addHelpText('after', EXAMPLES);
  return perform(command, context, 1, async () => {
    const { json, check, stateDir } = command.opts<Options>();
    const found = await findSupervisor(context, stateDir);
    const { status, settings = [] } = check && !json ? found : await withDetail(found);
    if (json) print(1, `${JSON.stringify(status)}\n`);
    else if (check) print(1, status[check] ? `${check}\n` : `not ${check}: ${status.state}\n`);
    else print(1, statusText(status, settings, Date.now()));
    return check && !status[check] ? 1 : 0;
  });
}
