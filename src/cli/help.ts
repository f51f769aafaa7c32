import { defineFlags, type Flags, noFlags } from './flags.ts';

/** Set by the build. */
declare const RUNAGAIN_VERSION: string;

const USAGE = `[options] [--] COMMAND [ARG...]
       runagain check [options] [--exit CODE]...
       runagain status [--json] [--check live|ready] [--state-dir DIR]
       runagain logs [--run N | --previous | --failed | --list] [--follow] [--state-dir DIR]
       runagain install DIR [--standalone]`;

const DESCRIPTION =
  "Runs COMMAND as a container's init: again at once after a clean exit, and with backoff after a failure, up to a cap.";

const CLOSING = `
Each option is also a variable (RUNAGAIN_MAX_RETRIES=3) and a key in the --config file (maxRetries: 3).
A flag beats a variable, which beats the file.
D is a duration (500ms, 30s, 1m30s), SIZE a size (512Mi), LIST exit codes (12,64-78,SIGTERM).

Examples:
  runagain -- php bin/console messenger:consume --limit=100
  runagain -e 12 --max-memory 80% -- php artisan queue:work
  runagain --restart on-failure --rule BadConfig:78:Fail -- ./migrate
  runagain check --config runagain.yaml --exit 78
`;

export function answerTo(request: NonNullable<Flags['request']>, withExit: boolean): string {
  if (request === 'version') return `${RUNAGAIN_VERSION}\n`;
  const program = defineFlags(noFlags(0), withExit).usage(USAGE).description(DESCRIPTION);
  program.configureOutput({ getOutHelpWidth: () => 110, getOutHasColors: () => false });
  return program.helpInformation() + CLOSING;
}
