// The main command: reads the settings, and either refuses them or starts supervising.
import { EXIT_OWN_FAULT } from '../core/instance/verdict.ts';
import { commandName } from '../process/spawn/command.ts';
import { Refusal } from '../system/errors.ts';
import { Logger } from '../output/logger.ts';
import { print, replaceStandardStreams } from '../system/stdio.ts';
import { openTerminationFile } from '../store/termination-file.ts';
import { line } from '../report/log-lines.ts';
import { whenReaderStalls } from '../runtime/delivery.ts';
import type { Output } from '../runtime/output-port.ts';
import type * as Supervisord from './supervisord-command.lazy.ts';
import { assemble } from './assemble.ts';
import { mistakenWordIn, terminationPath } from './second-supervisor.ts';
import type { Context } from '../cli/context.ts';
import { answerTo } from '../cli/help.ts';
import { type Refusing, refuse } from './refuse.ts';
import { type Invocation, readInvocation, readStandIn } from '../cli/settings.ts';

export function supervise(context: Context): void {
  const invocation = readInvocation(context.launch, false);
  const { flags, findings, plan } = invocation;
  if (flags.request) process.exit(print(1, answerTo(flags.request, false)) ? 0 : 1);
  const mistake = mistakenWordIn(invocation, context.launch.arguments.length);
  if (mistake !== null) {
    print(2, `runagain: ${mistake}\n`);
    process.exit(EXIT_OWN_FAULT);
  }
  if (plan.programs.length === 0 && findings.problems.length === 0) {
    findings.problem('COMMAND', 'none was given. Write runagain [options] -- COMMAND [ARG...], or see runagain --help');
  }
  startOrRefuse(context, invocation, null);
}

export function superviseAsSupervisord(context: Context, programPath: string): void {
  const { prepare } = require('./supervisord-command.lazy.ts') as typeof Supervisord;
  const { invocation, refusing } = prepare(context, programPath, (standIn) => readStandIn(context.launch, standIn));
  startOrRefuse(context, invocation, refusing);
}

function startOrRefuse(context: Context, invocation: Invocation, refusing: Refusing | null): void {
  const { findings, plan, settings } = invocation;
  // Settings that are in error do not get to silence the error.
  const logLevel = findings.problems.length > 0 ? 'info' : settings.logLevel;
  const logger = new Logger({ logLevel, logFormat: settings.logFormat }, (text) => print(2, text));
  replaceStandardStreams((text) => logger.log(line('debug', 'node.output', text.trim())));
  const messagePath = terminationPath(invocation);
  const terminationFile = openTerminationFile(messagePath, logger.warnOnce);
  const subject = { plan, commandNames: plan.programs.map(commandName) };
  const refuseWith = (reason: 'InvalidConfig' | 'InternalError', problems: readonly string[]): number => {
    if (refusing) logger.write = (): boolean => true;
    refuse(reason, problems, subject, logger, terminationFile);
    refusing?.tell(problems);
    return refusing?.exitCode ?? EXIT_OWN_FAULT;
  };
  for (const warning of findings.warnings) logger.log(line('warn', 'config.ignored', warning));
  if (findings.problems.length > 0) process.exit(refuseWith('InvalidConfig', findings.problems));
  if (plan.oneOffReason !== null) {
    const why = `${subject.commandNames[0]} runs once, because ${plan.oneOffReason}`;
    logger.log(line('info', 'one-off', `${why}. To have it run again, give --once=false`));
  }
  if (context.launch.alteredByShell) {
    const what = "the npm command's shell may have dropped variables with names like a.b, and added PWD";
    logger.warnOnce('environment.altered', `${what}. The launcher that \`runagain install DIR\` writes does neither`);
  }

  let opened: Output | undefined;
  const onOutput = (output: Output): void => {
    opened = output;
    logger.write = (text) => output.say(text);
  };
  assemble(context, invocation, { subject, logger, terminationFile, messagePath }, onOutput).catch((error: unknown) => {
    const code =
      error instanceof Refusal
        ? refuseWith('InvalidConfig', [error.message])
        : refuseWith('InternalError', [String(error)]);
    const exit = (): never => process.exit(code);
    if (!opened) return exit();
    opened.whenDelivered(exit);
    return whenReaderStalls(opened, exit);
  });
}
