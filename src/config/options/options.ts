// The one table of options. Flags, variables, file keys, help, the schema and the reference all come from it.
import { backlogOptions } from './backlog-options.ts';
import type { Conventions } from './conventions.ts';
import { MOST_INSTANCES } from '../values/limits.ts';
import { MINUTE, option, SECOND, supervisorOption } from './option.ts';
import { reportOptions } from './report-options.ts';
import { pathList } from '../values/path-list.ts';
import { ruleList } from '../values/rules.ts';
import { schedule } from '../values/schedule.ts';
import { SIGINT, SIGQUIT, SIGTERM } from '../values/signals.ts';
import * as is from '../values/syntaxes.ts';
import { listOf, oneOf, optional, orWord, scalar } from '../values/value-type.ts';
import { waitTargets } from '../values/wait-target.ts';

const restarting = {
  once: option(null, scalar(is.yesOrNo), false, 'Run one copy of the command, once, and exit with its code', {
    defaultText: 'only for a one-off, such as a migration',
  }),
  worker: option<string | null>(
    'NAME',
    { ...scalar(is.anyText), print: (name) => name ?? 'automatic' },
    null,
    "Use this known worker's defaults, or `none`",
    { defaultText: 'recognised from the command' },
  ),
  restart: option(
    'WHEN',
    scalar(oneOf(['always', 'on-failure', 'never'], { no: 'never' })),
    'always',
    '`always` runs again after a clean exit and retries a failure; `on-failure` finishes on a clean exit; `never` runs once',
    { defaultText: 'always, except for a one-off' },
  ),
  cleanExitCodes: option(
    'LIST',
    listOf(is.codeRange),
    [],
    'Exit codes that count as clean, as 0 does. `-e N` adds one',
  ),
  restartDelay: option('D', scalar(is.duration), 0, 'Wait this long after a clean run'),
  minUptime: option(
    'D',
    scalar(is.duration),
    100,
    'If 10 clean runs in a row are shorter than this, start the next ones this far apart. `0` turns that off',
  ),
  maxRetries: option(
    'N',
    scalar(orWord('unlimited', Infinity, is.wholeNumber(0))),
    5,
    'Give up when this many retries in a row have failed, or never with `unlimited`. N retries are N+1 runs',
  ),
  resetAfter: option(
    'D',
    scalar(orWord('never', Infinity, is.duration)),
    10 * MINUTE,
    'A run that lasts this long resets the count of failures and the backoff. `never` turns that off',
  ),
  backoff: option(
    'D',
    scalar(is.duration),
    SECOND,
    'Wait this long after a failure, and twice as long after each further one',
  ),
  backoffMax: option('D', scalar(is.duration), MINUTE, 'The longest wait after a failure'),
  jitter: option('PERCENT', scalar(is.percent), 10, 'Shorten each backoff and lifetime at random by up to this much'),
  maxRuns: option('N', optional(is.wholeNumber(1)), null, 'Finish after this many runs'),
  hold: option(
    'WHEN',
    scalar(oneOf(['never', 'success', 'failure', 'always'])),
    'never',
    'When to stay alive and idle instead of exiting: `never`, after `success`, after `failure`, or `always`',
  ),
  holdKey: supervisorOption(
    'TEXT',
    optional(is.anyText),
    null,
    'Do the work of a held success again when this text changes',
  ),
  rules: option(
    'NAME:CODES:ACTION',
    ruleList,
    [],
    'On these exit codes, `Restart`, `Ignore`, `Count`, `Fail` or `Succeed`. Repeatable; the first match wins',
    { flag: 'rule' },
  ),
};

const stopping = {
  stopOn: supervisorOption(
    'SIGNALS',
    listOf(is.catchableSignal),
    [SIGTERM, SIGINT, SIGQUIT],
    'The signals that stop runagain. It forwards all others to the command',
  ),
  stopSignal: option('SIG', optional(is.signal), null, 'The signal that asks a run to end', {
    defaultText: 'the one received, else SIGTERM',
  }),
  stopTimeout: option('D', optional(is.duration), null, 'Send SIGKILL this long after asking a run to end', {
    defaultText: 'none for a stop or a recycle, else 30s',
  }),
  stopExitCode: supervisorOption(
    'N',
    optional(is.wholeNumber(0, 255)),
    null,
    'Exit with this code when the reason is `Stopped`',
  ),
  restartOn: option(
    'SIGNALS',
    listOf(is.catchableSignal),
    [],
    'Signals that recycle the run, cut a backoff short, or leave a hold',
  ),
  signalGroup: option(null, scalar(is.yesOrNo), false, "Signal the run's process group, not just the command", {
    short: 'g',
  }),
  rewrite: option(
    'FROM:TO',
    listOf(is.rewrite),
    [],
    'Send the command the signal TO in place of FROM, or nothing if TO is `0`. Repeatable',
    { short: 'r' },
  ),
  keepLeftovers: option(null, scalar(is.yesOrNo), false, 'Do not end the processes that a run leaves behind'),
};

const watching = {
  maxLifetime: option('D', optional(is.positiveDuration), null, 'Recycle a run after this long'),
  maxMemory: option(
    'SIZE',
    optional(is.memoryLimit),
    null,
    "Recycle a run whose processes use more: a size, or a percentage of the container's limit",
  ),
  timeout: option('D', optional(is.positiveDuration), null, 'Fail a run that lasts this long'),
  heartbeatFile: option('PATH', optional(is.path), null, 'Fail a run that stops touching this file'),
  heartbeatTimeout: option('D', scalar(is.positiveDuration), MINUTE, 'How long the heartbeat file may go untouched'),
  busyFile: option('PATH', optional(is.path), null, 'The run holds a job while this file exists'),
  silenceTimeout: option('D', optional(is.positiveDuration), null, 'Fail a run that prints nothing for this long'),
  healthCmd: option(
    'CMD',
    optional(is.shellCommand),
    null,
    'Fail a run when this shell command fails 3 times in a row',
  ),
  healthInterval: option('D', scalar(is.positiveDuration), 10 * SECOND, 'Wait this long before each health check'),
  beforeRun: option(
    'CMD',
    optional(is.shellCommand),
    null,
    'Run this shell command before each run. If it fails, the run fails',
  ),
  afterRun: option(
    'CMD',
    optional(is.shellCommand),
    null,
    'Run this shell command after each run. It never changes the result',
  ),
  hookTimeout: option('D', scalar(is.positiveDuration), 30 * SECOND, 'Kill a hook or a health check after this long'),
};

const starting = {
  user: option(
    'USER[:GROUP]',
    optional(is.userAndGroup),
    null,
    'Run the command and its hooks as this user, given by name or number',
  ),
  envFile: option(
    'FILE',
    pathList,
    [],
    'Give the runs the variables in this dotenv file, which is read again for each run. Repeatable',
  ),
  waitFor: option(
    'TARGET',
    waitTargets,
    [],
    'Start no run until this URL is usable, this `HOST:PORT` accepts a connection, or this path exists. Repeatable',
  ),
  waitTimeout: option('D', optional(is.positiveDuration), null, 'Give up on `--wait-for` after this long'),
  readyAfter: option('D', optional(is.duration), null, 'A run is ready once it has lasted this long, or ended clean', {
    defaultText: '10s; 1s once a release is proven',
  }),
  readyCmd: option('CMD', optional(is.shellCommand), null, 'A run is ready when this shell command first succeeds'),
  readyTimeout: option(
    'D',
    scalar(is.positiveDuration),
    MINUTE,
    'Fail a run that `--ready-cmd` has not passed by then',
  ),
  schedule: option(
    'CRON',
    optional(schedule),
    null,
    'Start a run only at these times. Give five cron fields, six with the seconds first, or a name such as `@hourly`',
  ),
};

const pools = {
  instances: option(
    'N|cpus|MIN-MAX',
    optional(orWord('cpus', 'cpus' as const, is.countOrRange)),
    null,
    'Run this many copies, one for each CPU, or as many from MIN to MAX as the backlog needs',
  ),
  minReady: option(
    'N',
    scalar(orWord('all', null, is.wholeNumber(1, MOST_INSTANCES))),
    null,
    'The program is ready while this many instances are. As long as they are, the others retry without limit',
  ),
  prefix: supervisorOption(
    null,
    scalar(is.yesOrNo),
    false,
    "In pool mode, start each line of output with the instance's name",
    { defaultText: 'only for several programs on a terminal' },
  ),
  overlap: option(
    null,
    scalar(is.yesOrNo),
    false,
    'Start a replacement, or the next scheduled run, while the old run goes on',
  ),
  essential: option(null, scalar(is.yesOrNo), true, 'When this program fails for good, stop the others and exit'),
};

export const OPTIONS = {
  ...restarting,
  ...stopping,
  ...watching,
  ...starting,
  ...pools,
  ...backlogOptions,
  ...reportOptions,
};

export type OptionKey = keyof typeof OPTIONS;
export type Settings = { readonly [Key in OptionKey]: (typeof OPTIONS)[Key]['initial'] } & Conventions;

const keysOf = (group: object): readonly OptionKey[] => Object.keys(group) as OptionKey[];

export const OPTION_KEYS: readonly OptionKey[] = keysOf(OPTIONS);
export const OPTION_GROUPS: Readonly<Record<string, readonly OptionKey[]>> = {
  Restarting: keysOf(restarting),
  'Signals and stopping': keysOf(stopping),
  'Watching a run': keysOf(watching),
  'Starting a run': keysOf(starting),
  'Pools and programs': keysOf(pools),
  'Scaling by backlog': keysOf(backlogOptions),
  'Output, state and reports': keysOf(reportOptions),
};
export const PROGRAM_OPTION_KEYS: readonly OptionKey[] = OPTION_KEYS.filter((key) => OPTIONS[key].scope === 'program');
