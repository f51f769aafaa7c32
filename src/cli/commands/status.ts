import { Option } from 'commander';
import { withDetail } from '../../control/ask.ts';
import { printable } from '../../report/excerpt.ts';
import type { Status } from '../../report/status.ts';
import { statusFor } from '../../report/status-of-targets.ts';
import { Refusal } from '../../system/errors.ts';
import { print } from '../../system/stdio.ts';
import { statusText } from '../../report/status-text.ts';
import type { Context } from '../context.ts';
import { findSupervisor, perform, STATE_DIR_FLAG, subcommand } from './subcommand.ts';

interface Options {
  readonly json?: boolean;
  readonly check?: 'live' | 'ready';
  readonly stateDir?: string;
}

const EXAMPLES = `
Examples:
  runagain status                  What each instance is doing, and recent runs
  runagain status mail             Only the program mail
  runagain status --check ready    As a readiness probe`;

function whyCheckFails({ live, state, notReady }: Status): string {
  if (live) return notReady ?? state;
  return state === 'finished' ? state : 'the supervisor is not answering';
}

export function execute(context: Context): Promise<number> {
  const command = subcommand('status', 'Show what the supervisor is doing, and its recent runs.')
    .argument('[TARGET...]', 'PROGRAM, PROGRAM:N or N; by default, every instance')
    .option('--json', 'Print JSON')
    .addOption(
      new Option('--check <WHAT>', 'Exit 0 if it is so and 1 if not, as a probe needs').choices(['live', 'ready']),
    )
    .option(...STATE_DIR_FLAG)
    .addHelpText('after', EXAMPLES);
  return perform(command, context, 1, async () => {
    const { json, check, stateDir } = command.opts<Options>();
    const found = await findSupervisor(context, stateDir);
    const { status: whole, settings = [], errorLines = [] } = check && !json ? found : await withDetail(found);
    const status = command.args.length === 0 ? whole : statusFor(whole, command.args);
    if (typeof status === 'string') throw new Refusal(status);
    const isShown = (program: string | null): boolean =>
      status.instances.some((each) => each.program === (program ?? each.program));
    const shownSettings = status === whole ? settings : settings.filter(({ program }) => isShown(program));
    if (json) print(1, `${JSON.stringify(status)}\n`);
    else if (check) print(1, status[check] ? `${check}\n` : `not ${check}: ${printable(whyCheckFails(status))}\n`);
    else print(1, statusText(status, shownSettings, errorLines, Date.now()));
    return check && !status[check] ? 1 : 0;
  });
}
