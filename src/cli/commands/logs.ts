import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { isInUse } from '../../control/locate.ts';
import type { RunIdentity } from '../../core/instance/state.ts';
import { instanceKey } from '../../core/retention.ts';
import { roughly, summarizeEnd } from '../../report/phrases.ts';
import { fromPublic } from '../../report/status.ts';
import { table } from '../../report/table.ts';
import { Catalog } from '../../store/catalog.ts';
import { type Following, follow } from '../../store/follow.ts';
import { logPath } from '../../store/layout.ts';
import { sizeOfLog } from '../../store/log-file.ts';
import { LogPrinter } from '../../store/log-printer.ts';
import { attempt, codeOf, Refusal } from '../../system/errors.ts';
import { print } from '../../system/stdio.ts';
import type { Context } from '../context.ts';
import { findSupervisor, perform, STATE_DIR_FLAG, subcommand } from './subcommand.ts';

interface Options {
  readonly run?: number;
  readonly previous?: boolean;
  readonly failed?: boolean;
  readonly list?: boolean;
  readonly follow?: boolean;
  readonly tail?: number;
  readonly stateDir?: string;
}

const EXAMPLES = `
Examples:
  runagain logs --failed             Why the latest failed run failed
  runagain logs mail:2 --previous    The run before that instance's latest
  runagain logs --tail 20            The last 20 lines of the latest run
  runagain logs --follow             Every instance, as it prints`;

function runNumber(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Runs are numbered from 1.');
  return Number(text);
}

function lineCount(text: string): number {
  // Docker and kubectl have these words for every line.
  if (text === 'all' || text === '-1') return Number.POSITIVE_INFINITY;
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a number of lines, such as 20.');
  return Number(text);
}

function describeRun(catalog: Catalog, run: number): readonly string[] {
  const { status, stored } = catalog;
  const record = catalog.recordOf(run);
  if (!record) {
    // A large pool saves seldom, so a run may have ended with no record yet.
    const current = (catalog.isPool ? status.instances : [status]).find((each) => each.run === run)?.runStartedAt;
    const saved = stored?.pool?.running.find((each) => each.run === run)?.startedAt;
    const isGoing = !catalog.isPool || Boolean(current) || (stored?.pool?.overlap === true && saved !== undefined);
    return [current ?? saved ?? '', '', status.live && isGoing ? 'running' : '?'];
  }
  const { startedAt, durationMs, outcome, exitCode } = record;
  const detail = outcome === 'unknown' ? '' : summarizeEnd(fromPublic({ ...record, outcome }));
  return [startedAt, exitCode === null ? '?' : roughly(durationMs), outcome, String(exitCode ?? '?'), detail];
}

function listing(catalog: Catalog): string {
  const showsInstances = catalog.isPool || catalog.logs.some(({ program }) => program !== undefined);
  const rows = catalog.logs.map((run) => [
    String(run.run),
    instanceKey(run),
    String(sizeOfLog(logPath(catalog.directory, run)) ?? '?'),
    ...describeRun(catalog, run.run),
  ]);
  const all = [['RUN', 'INSTANCE', 'BYTES', 'STARTED', 'LASTED', 'OUTCOME', 'CODE', 'DETAIL'], ...rows];
  return table(showsInstances ? all : all.map((row) => row.toSpliced(1, 1)));
}

function chooseInPool(catalog: Catalog, isPrevious: boolean): number {
  const runs = catalog.runs();
  const latest = runs.at(-1);
  if (!latest) throw new Refusal('no run has started yet');
  const chosen = isPrevious ? runs.filter((run) => instanceKey(run) === instanceKey(latest)).at(-2) : latest;
  if (!chosen) throw new Refusal(`there is no previous run of ${instanceKey(latest)} yet`);
  return chosen.run;
}

function chooseRun(catalog: Catalog, options: Options): number {
  if (options.run !== undefined) return options.run;
  if (options.failed) {
    const failure = catalog.latestFailure();
    if (!failure) throw new Refusal('no run has failed');
    return failure.run;
  }
  if (catalog.isPool) return chooseInPool(catalog, options.previous === true);
  const { status } = catalog;
  const isPreparing = status.state === 'waiting' && status.runStartedAt !== null;
  const latest = Math.max(status.run - Number(isPreparing), catalog.logs.at(-1)?.run ?? 0);
  if (options.previous && latest < 2) throw new Refusal('there is no previous run yet');
  return options.previous ? latest - 1 : Math.max(latest, 1);
}

function whatToFollow(catalog: Catalog, options: Options): Pick<Following, 'wants' | 'prefixOf' | 'first'> {
  if (!catalog.isPool) {
    const first = chooseRun(catalog, options);
    return { wants: ({ run }) => run >= first, prefixOf: () => null, first };
  }
  const prefixOf = (run: RunIdentity): string => `${instanceKey(run)} | `;
  if (options.run !== undefined || options.previous || options.failed) {
    const number = chooseRun(catalog, options);
    const from = catalog.runs().find(({ run }) => run === number);
    if (!from) throw new Refusal(`no output is kept of run ${number}. See runagain logs --list`);
    return { wants: (run) => run.run >= number && instanceKey(run) === instanceKey(from), prefixOf, first: null };
  }
  const past = new Set(catalog.logs.map(({ run }) => run));
  for (const { run } of catalog.current()) past.delete(run);
  return { wants: (run) => !past.has(run.run) && catalog.covers(run), prefixOf, first: null };
}

function printRun(catalog: Catalog, number: number, target: string | undefined, tail: number | undefined): void {
  const log = catalog.logs.find(({ run }) => run === number);
  const printer = log && LogPrinter.open(catalog.directory, log);
  const error = catalog.recordOf(number)?.error;
  if (!printer && error) throw new Refusal(`run ${number} has no output, since it did not start: ${error}`);
  const which = target === undefined ? `run ${number}` : `run ${number} for ${target}`;
  if (!printer) throw new Refusal(`no output is kept of ${which}. See runagain logs --list`);
  const isOneOfSeveral = catalog.status.instances.filter((each) => catalog.covers(each)).length > 1;
  if (isOneOfSeveral) print(2, `runagain: run ${number}, of ${instanceKey(printer.run)}\n`);
  if (tail !== undefined) printer.skipToLast(tail);
  printer.catchUp();
}

async function show(context: Context, target: string | undefined, options: Options): Promise<number> {
  const { status, stateDir } = await findSupervisor(context, options.stateDir);
  if (stateDir === null)
    throw new Refusal(
      'this supervisor keeps no output, since it has no state directory. Give it a writable --state-dir',
    );
  const catalog = new Catalog(stateDir, status, target);
  if (catalog.stored?.terminal)
    print(2, 'runagain: output that went straight to a terminal is not kept. A named --state-dir keeps it\n');
  if (options.list) return print(1, listing(catalog)) ? 0 : 1;
  if (options.follow) {
    const overlap = catalog.stored?.pool?.overlap ?? false;
    const begun = new Set(catalog.logs.map(({ run }) => run));
    await follow(stateDir, {
      ...whatToFollow(catalog, options),
      overlap,
      tailOf: ({ run }) => (begun.has(run) ? options.tail : undefined),
      isAlive: () => isInUse(stateDir, context.locks),
    });
  } else printRun(catalog, chooseRun(catalog, options), target, options.tail);
  return 0;
}

/** The owner of a file, or of the directory that hides it. */
function ownerOf(path: string): number | undefined {
  return attempt(() => statSync(path).uid) ?? (path === dirname(path) ? undefined : ownerOf(dirname(path)));
}

function explainDenial(error: unknown): never {
  if (codeOf(error) !== 'EACCES') throw error;
  const { path = '.' } = error as NodeJS.ErrnoException;
  const owner = ownerOf(path);
  if (owner === process.geteuid?.()) throw new Refusal(`the mode of ${path} or its directory forbids reading. Fix it`);
  throw new Refusal(
    `uid ${process.geteuid?.()} may not read the output kept in ${dirname(path)}. Output can hold secrets, so it is ` +
      `private to the supervisor's user. Run this as uid ${owner}, or read the container's own log`,
  );
}

export function execute(context: Context): Promise<number> {
  const command = subcommand('logs', "Print a run's output, by default the latest run's.")
    .argument('[TARGET]', 'PROGRAM, PROGRAM:N or N; by default, every instance')
    .addOption(new Option('--run <N>', 'That run').argParser(runNumber).conflicts(['previous', 'failed', 'list']))
    .addOption(new Option('--previous', 'The run before the latest').conflicts(['failed', 'list']))
    .addOption(new Option('--failed', 'The latest failed run').conflicts('list'))
    .addOption(new Option('--list', 'List the runs whose output is kept').conflicts('follow'))
    .addOption(new Option('-n, --tail <N>', 'Only the last N lines of a run').argParser(lineCount).conflicts('list'))
    .option('-f, --follow', 'Go on printing, across runs, until the supervisor ends')
    .option(...STATE_DIR_FLAG)
    .configureHelp({ helpWidth: 80 })
    .addHelpText('after', EXAMPLES);
  return perform(command, context, 1, () =>
    show(context, command.args[0], command.opts<Options>()).catch(explainDenial),
  );
}
