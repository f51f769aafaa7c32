import { InvalidArgumentError, Option } from 'commander';
import { Refusal } from '../system/errors.ts';
import { isInUse, storedIn } from '../control/locate.ts';
import { follow, LogPrinter } from '../store/follow.ts';
import { loggedRuns, logPath } from '../store/layout.ts';
import { sizeOfLog } from '../store/log-file.ts';
import type { Stored } from '../store/state-file.ts';
import { print } from '../system/stdio.ts';
import type { Status } from '../report/status.ts';
import { RUN_HEADINGS, runRow } from '../report/status-text.ts';
import { table } from '../report/table.ts';
import type { Context } from './context.ts';
import { findSupervisor, perform, STATE_DIR_FLAG, subcommand } from './subcommand.ts';

interface Options {
  readonly run?: number;
  readonly previous?: boolean;
  readonly failed?: boolean;
  readonly list?: boolean;
  readonly follow?: boolean;
  readonly stateDir?: string;
}

function runNumber(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Runs are numbered from 1.');
  return Number(text);
}

function listing(directory: string, { kept }: Stored, status: Status): string {
  const rows = loggedRuns(directory).map((run) => {
    const record = [...kept, ...status.recentRuns].find((each) => each.run === run);
    const [number = '', ...rest] = record
      ? runRow(record)
      : [String(run), status.runStartedAt ?? '', '', status.live ? 'running' : '?'];
    return [number, String(sizeOfLog(logPath(directory, run)) ?? '?'), ...rest];
  });
  return table([RUN_HEADINGS.toSpliced(1, 0, 'BYTES'), ...rows]);
}

function chooseRun(directory: string, status: Status, options: Options): number {
  if (options.run !== undefined) return options.run;
  if (options.failed && !status.lastFailure) throw new Refusal('no run has failed');
  if (options.failed && status.lastFailure) return status.lastFailure.run;
  const isPreparing = status.state === 'waiting' && status.runStartedAt !== null;
  const latest = Math.max(status.run - Number(isPreparing), loggedRuns(directory).at(-1) ?? 0);
  if (options.previous && latest < 2) throw new Refusal('there is no previous run yet');
  return options.previous ? latest - 1 : Math.max(latest, 1);
}

async function show(context: Context, options: Options): Promise<number> {
  const { status, stateDir } = await findSupervisor(context, options.stateDir);
  if (stateDir === null)
    throw new Refusal(
      'this supervisor keeps no output, since it has no state directory. Give it a writable --state-dir',
    );
  const stored = storedIn(stateDir);
  if (stored.terminal)
    print(2, 'runagain: output that went straight to a terminal is not kept. A named --state-dir keeps it\n');
  if (options.list) return print(1, listing(stateDir, stored, status)) ? 0 : 1;

  const chosen = chooseRun(stateDir, status, options);
  if (options.follow) {
    await follow(stateDir, chosen, () => isInUse(stateDir, context.locks));
    return 0;
  }
  const printer = LogPrinter.open(stateDir, chosen);
  const error = [...stored.kept, ...status.recentRuns].find((each) => each.run === chosen)?.error;
  if (!printer && error) throw new Refusal(`run ${chosen} has no output, since it did not start: ${error}`);
  if (!printer) throw new Refusal(`no output is kept of run ${chosen}. See runagain logs --list`);
  printer.catchUp();
  return 0;
}

export function execute(context: Context): Promise<number> {
  const command = subcommand('logs', "Print a run's output, by default the latest run's.")
    .addOption(new Option('--run <N>', 'That run').argParser(runNumber).conflicts(['previous', 'failed', 'list']))
    .addOption(new Option('--previous', 'The run before the latest').conflicts(['failed', 'list']))
    .addOption(new Option('--failed', 'The latest failed run').conflicts('list'))
    .addOption(new Option('--list', 'List the runs whose output is kept').conflicts('follow'))
    .option('-f, --follow', 'Go on printing, across runs, until the supervisor ends')
    .option(...STATE_DIR_FLAG);
  return perform(command, context, 1, () => show(context, command.opts<Options>()));
}
