import type * as Commander from 'commander';
import { type Flags, flagTable, syntaxOf } from './flag-table.ts';

/** Set by the build. */
declare const RUNAGAIN_VERSION: string;
declare const RUNAGAIN_COMMIT: string;

const WIDTH = 80;

const USAGE = `[options] [--] COMMAND [ARG...]
       runagain [options] --config FILE
       runagain SUBCOMMAND [ARG...]`;

const DESCRIPTION = `Runs COMMAND, or the programs in FILE, as a container's init: again at once
after a clean exit, and with backoff after a failure, up to a cap.

Subcommands:
  status    Show what the supervisor in this container is doing
  logs      Print the output that was kept of a run
  restart   Recycle runs, without cutting a job short
  pause     Let runs finish their jobs, and start no others
  resume    Start again after a pause
  stop      Pause the instances that are named
  start     Resume the instances that are named, even after a failure
  scale     Change the number of instances
  signal    Send a signal to runs
  reload    Read the --config file again, and apply the difference
  check     Check the settings, and explain them, without running anything
  install   Copy runagain into a directory, for an image or a volume
  help      Print this help, or a subcommand's: runagain help logs`;

const CLOSING = `
Each option is also a variable (RUNAGAIN_MAX_RETRIES=3) and a key in the
--config file (maxRetries: 3). A flag beats a variable, which beats the file.
D is a duration (500ms, 30s, 1m30s), SIZE is a size (512Mi), and LIST is a list
of exit codes (12,64-78,SIGTERM).

Examples:
  runagain -- php bin/console messenger:consume --limit=100
  runagain --instances 8 -e 12 --max-memory 80% -- php artisan queue:work
  runagain --instances 0-32 --backlog laravel:default -- php artisan queue:work
  runagain --schedule '*/5 * * * *' -- ./report
  runagain --restart on-failure --rule BadConfig:78:Fail -- ./import
  runagain --config /etc/supervisor/supervisord.conf
`;

const SUMMARY = `runagain runs a command as a container's init: again at once after a clean exit,
and with backoff after a failure.

Examples:
  runagain -- node worker.js                      Keep a worker running
  runagain --instances 8 -- bundle exec sidekiq   Run eight copies
  runagain --instances 0-32 -- rq worker mail     Follow the queue's backlog
  runagain --schedule '*/5 * * * *' -- ./report   Run at cron times
  runagain --once -- ./import                     Run once
  runagain --config runagain.yaml                 Run a file's programs

Common options:
  --max-retries N      Retries after failures in a row (default: 5)
  --max-memory SIZE    Recycle a run that uses more, such as 512Mi or 80%
  --timeout D          Fail a run that lasts this long, such as 1h
  --env-file FILE      Variables for the runs, in dotenv format
  --listen PORT        Serve /livez, /readyz, /status and /metrics

To see what would be run:     runagain check [options] -- COMMAND
To see what is running:       runagain status, runagain logs
To control it:                runagain restart, stop, start, scale, reload

runagain --help lists every option, and runagain help SUBCOMMAND explains one.
`;

const CHECK_HELP = `Usage: runagain check [options] [--exit CODE]... [-- COMMAND [ARG...]]

Reads the flags, the variables and the file as runagain would, and runs nothing.
It first prints each setting that is not a default, with its source, and what it
made of each program: a known worker, a one-off, a schedule's next times or a
backlog's keys. The order of starts and the defaults follow, and then warnings.
It exits 0 if all is well, and 125 if not.

Options:
  --config <FILE>  Read this YAML, JSON or supervisord file
  --exit <CODE>    Explain what follows this exit code or signal. Repeatable
  -h, --help       Print this help

Every option in runagain --help can be given too.

Examples:
  runagain check --config /etc/supervisor/supervisord.conf
  runagain check --rule BadConfig:78:Fail --exit 78 --exit SIGKILL
`;

export function answerTo(request: NonNullable<Flags['request']>, isCheck: boolean): string {
  if (request === 'version') return `${RUNAGAIN_VERSION} (commit ${RUNAGAIN_COMMIT}, Node ${process.versions.node})\n`;
  if (isCheck) return CHECK_HELP;
  if (request === 'summary') return SUMMARY;
  const { Command, Option } = require('commander') as typeof Commander;
  const program = new Command('runagain').helpOption(false).usage(USAGE).description(DESCRIPTION);
  for (const flag of flagTable(false))
    program.addOption(new Option(syntaxOf(flag), flag.help()).helpGroup(`${flag.group}:`));
  program.configureOutput({ getOutHelpWidth: () => WIDTH, getOutHasColors: () => false });
  return program.helpInformation() + CLOSING;
}
