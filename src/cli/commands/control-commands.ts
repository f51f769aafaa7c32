// The subcommands that control a running supervisor: the help of each, its arguments, and what it sends.
import { type Command, InvalidArgumentError } from 'commander';
import { BadValue, quote } from '../../config/values/raw-setting.ts';
import * as is from '../../config/values/syntaxes.ts';
import type { ClientCommand } from '../../control/request.ts';

export type ControlName = 'restart' | 'pause' | 'resume' | 'stop' | 'start' | 'scale' | 'signal' | 'reload';

export interface Options {
  readonly wait?: boolean;
  readonly timeout?: number;
  readonly together?: boolean;
  readonly dryRun?: boolean;
}

export interface ControlSubcommand {
  readonly description: string;
  readonly examples: string;
  /** What it is doing, and what it has done. */
  readonly verbs: readonly [going: string, done: string];
  readonly declare: (parser: Command) => Command;
  readonly commandOf: (parser: Command, options: Options) => ClientCommand;
}

const reading =
  (syntax: { parse(text: string): number }) =>
  (text: string): number => {
    try {
      return syntax.parse(text);
    } catch (error) {
      throw error instanceof BadValue ? new InvalidArgumentError(`It ${error.message}`) : error;
    }
  };

const waiting = (parser: Command): Command =>
  parser.option('--no-wait', 'Exit as soon as the supervisor has accepted it');
const draining = (parser: Command): Command =>
  waiting(parser).option(
    '--timeout <D>',
    'Kill a run that has not ended after this long. It costs no retry',
    reading(is.duration),
  );
const anyTargets = (parser: Command): Command =>
  parser.argument('[TARGET...]', 'PROGRAM, PROGRAM:N or N; by default, every instance');
const someTargets = (parser: Command): Command => parser.argument('<TARGET...>', 'PROGRAM, PROGRAM:N, N or all');

const pauseCommand: ControlSubcommand['commandOf'] = ({ args }, { timeout }) => ({
  name: 'pause',
  targets: args,
  timeoutMs: timeout,
});

export const CONTROL_COMMANDS: Readonly<Record<ControlName, ControlSubcommand>> = {
  restart: {
    description:
      'Recycle runs without cutting a job short, cut a backoff short, or leave a hold. It rolls through a pool, and stops at the first replacement that fails before it is ready.',
    examples: `  runagain restart                         Every instance, a few at a time
  runagain restart --together              No old code takes another job
  runagain restart --timeout 10s mail:2    One instance that has hung`,
    verbs: ['restarting', 'restarted'],
    declare: (parser) => anyTargets(draining(parser)).option('--together', 'Drain them all, and only then start them'),
    commandOf: ({ args }, { together, timeout }) => ({ name: 'restart', targets: args, together, timeoutMs: timeout }),
  },
  pause: {
    description: 'Let runs finish their jobs, and start no others until runagain resume.',
    examples: `  runagain pause         Every instance
  runagain pause mail    The instances of the program mail`,
    verbs: ['pausing', 'paused'],
    declare: (parser) => anyTargets(draining(parser)),
    commandOf: pauseCommand,
  },
  resume: {
    description: 'Start paused instances again. With a TARGET, also those that have finished or failed for good.',
    examples: `  runagain resume         Every instance that was paused
  runagain resume mail    The instances of the program mail`,
    verbs: ['resuming', 'resumed'],
    declare: (parser) => anyTargets(waiting(parser)),
    commandOf: ({ args }) => ({ name: 'resume', targets: args }),
  },
  stop: {
    description: 'Let these runs finish their jobs, and start no others until runagain start. The container goes on.',
    examples: `  runagain stop mail                    The instances of the program mail
  runagain stop --timeout 10s mail:2    One instance that has hung`,
    verbs: ['stopping', 'stopped'],
    declare: (parser) => someTargets(draining(parser)),
    commandOf: pauseCommand,
  },
  start: {
    description:
      'Start instances that are stopped, have finished or have failed for good. A scheduled program runs now.',
    examples: `  runagain start mail      The instances of the program mail
  runagain start mail:2    One of them`,
    verbs: ['starting', 'started'],
    declare: (parser) => someTargets(waiting(parser)),
    commandOf: ({ args }) => ({ name: 'resume', targets: args, runsNow: true }),
  },
  scale: {
    description:
      'Change the number of instances, until runagain exits. The highest-numbered ones finish their jobs and go.',
    examples: `  runagain scale 8         Where there is one program
  runagain scale mail 2    The program mail`,
    verbs: ['scaling', 'scaled'],
    declare: (parser) => draining(parser).usage('[options] [PROGRAM] N').argument('[PROGRAM]').argument('[N]'),
    commandOf(parser, { timeout }) {
      const [count = '', program = null] = parser.args.toReversed();
      if (!/^\d{1,9}$/.test(count))
        parser.error(`error: ${quote(count)} is not a number of instances. Write runagain scale [PROGRAM] N`);
      return { name: 'scale', program, count: Number(count), timeoutMs: timeout };
    },
  },
  signal: {
    description: 'Send a signal to runs. It exits 1 if none of the instances has a run.',
    examples: `  runagain signal USR1 nginx    Have nginx reopen its logs`,
    verbs: ['signalling', 'signalled'],
    declare: (parser) => anyTargets(parser.argument('<SIG>', 'Such as HUP, SIGUSR1 or 10', reading(is.signal))),
    commandOf: ({ args, processedArgs }) => ({
      name: 'signal',
      signal: Number(processedArgs[0]),
      targets: args.slice(1),
    }),
  },
  reload: {
    description:
      'Read the --config file again. New programs start, changed ones get a rolling restart, and those that are gone drain. A file with a mistake changes nothing.',
    examples: `  runagain reload --dry-run    What would change
  runagain reload`,
    verbs: ['reloading', 'reloaded'],
    declare: (parser) => waiting(parser).option('--dry-run', 'Only print the difference'),
    commandOf: (_parser, { dryRun }) => ({ name: 'reload', dryRun: dryRun === true }),
  },
};
