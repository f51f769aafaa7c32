// Puts the parts together and starts the loop.
import { existsSync } from 'node:fs';
import { initialState, type RunRecord, type State } from '../core/state.ts';
import { EXIT_OWN_FAULT } from '../core/verdict.ts';
import { programName } from '../os/command.ts';
import { Refusal } from '../os/errors.ts';
import { heapKeeper } from '../os/heap.ts';
import { openHooks } from '../os/hooks.ts';
import { Logger } from '../os/logger.ts';
import { createSampler, memoryLimitInBytes } from '../os/sampler.ts';
import { answerOn, newSocketName, socketsHere } from '../os/serve/control.ts';
import type * as Http from '../os/serve/http.ts';
import { openState } from '../os/state/open.ts';
import { print, replaceStandardStreams } from '../os/stdio.ts';
import { planStreams } from '../os/streams.ts';
import { openTerminationFile } from '../os/termination-file.ts';
import { line } from '../report/log-lines.ts';
import type { Subject } from '../report/phrases.ts';
import { type Status, statusOf } from '../report/status.ts';
import { monotonicNow } from '../runtime/clock.ts';
import { whenReaderStalls } from '../runtime/delivery.ts';
import { Loop } from '../runtime/loop.ts';
import type { Output } from '../runtime/ports.ts';
import { Reporter, type TerminationFile } from '../runtime/reporter.ts';
import { openBackend } from './backend.ts';
import type { Context } from './context.ts';
import { answerTo } from './help.ts';
import { refuse } from './refuse.ts';
import { type Invocation, readInvocation } from './settings.ts';

interface Voice {
  readonly subject: Subject;
  readonly logger: Logger;
  readonly terminationFile: TerminationFile | null;
}

/** A terminal is handed to the command directly, unless something needs to see the output. */
function needsOutput({ settings, bareShellOnTerminal }: Invocation): boolean {
  const { stateDir, silenceTimeout, rules } = settings;
  const needed =
    typeof stateDir === 'string' || silenceTimeout !== null || rules.some(({ onOutput }) => onOutput !== null);
  return needed && !bareShellOnTerminal;
}

/** The default file is the container's own supervisor's, which a mistyped `kubectl exec` must not write over. */
function terminationPath({ settings: { terminationLog }, origins }: Invocation): string | null {
  if (origins.terminationLog || terminationLog === null) return terminationLog;
  return existsSync(terminationLog) && (process.pid === 1 || socketsHere().length === 0) ? terminationLog : null;
}

async function start(
  context: Context,
  invocation: Invocation,
  voice: Voice,
  onOutput: (output: Output) => void,
): Promise<void> {
  const { settings, command } = invocation;
  const { subject, logger, terminationFile } = voice;
  const warn = logger.warnOnce;
  const streams = planStreams(needsOutput(invocation));
  const { processes, output } = openBackend(context, invocation, streams, warn);
  onOutput(output);
  const sample = createSampler(settings, memoryLimitInBytes(settings), processes, output);
  const hooks = openHooks(settings, command.environment, processes, output.hookFd);

  let currentState = (): Readonly<State> => initialState();
  const status = (): Status => statusOf(currentState(), monotonicNow());
  const metrics =
    settings.listen && (await (require('../os/serve/http.ts') as typeof Http).serve(settings.listen, status, warn));
  const socket = newSocketName();
  const terminal = !streams.pipeStdout || !streams.pipeStderr;
  const { archive, history, rememberedSuccess } = openState(settings, command, logger, {
    locks: context.locks,
    socket,
    terminal,
  });

  const keepHeapSmall = heapKeeper();
  const onRunEnded = (record: RunRecord): void => {
    metrics?.count(record);
    keepHeapSmall();
  };
  const reporter = new Reporter(subject, output, {
    log: logger.log,
    archive,
    terminationFile,
    onRunEnded,
  });
  const loop = new Loop(settings, initialState(history), {
    processes,
    output,
    hooks,
    sample,
    reporter,
    exit: (code) => process.exit(code),
  });
  currentState = (): Readonly<State> => loop.state;
  process.on('uncaughtException', loop.fail);
  processes.listen(loop.send);
  if (context.launch.earlySignal !== null) loop.send({ type: 'signal', signal: context.launch.earlySignal });
  loop.send({ type: 'begin', rememberedSuccess });
  if (socket) answerOn(socket, () => ({ status: status(), stateDir: archive.directory }), warn);
}

export function supervise(context: Context): void {
  const invocation = readInvocation(context.launch, false);
  const { flags, findings, command, settings } = invocation;
  if (flags.request) process.exit(print(1, answerTo(flags.request, false)) ? 0 : 1);
  if (command.arguments.length === 0 && findings.problems.length === 0) {
    findings.problem('COMMAND', 'none was given. Write runagain [options] -- COMMAND [ARG...], or see runagain --help');
  }

  // Settings that are in error do not get to silence the error.
  const logLevel = findings.problems.length > 0 ? 'info' : settings.logLevel;
  const logger = new Logger({ logLevel, logFormat: settings.logFormat }, (text) => print(2, text));
  replaceStandardStreams((text) => logger.log(line('debug', 'node.output', text.trim())));
  const terminationFile = openTerminationFile(terminationPath(invocation), logger.warnOnce);
  const subject = { settings, program: programName(command) };
  for (const warning of findings.warnings) logger.log(line('warn', 'config.ignored', warning));
  if (findings.problems.length > 0) {
    refuse('InvalidConfig', findings.problems, subject, logger, terminationFile);
    process.exit(EXIT_OWN_FAULT);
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
  start(context, invocation, { subject, logger, terminationFile }, onOutput).catch((error: unknown) => {
    const isRefusal = error instanceof Refusal;
    refuse(
      isRefusal ? 'InvalidConfig' : 'InternalError',
      [isRefusal ? error.message : String(error)],
      subject,
      logger,
      terminationFile,
    );
    const exit = (): never => process.exit(EXIT_OWN_FAULT);
    if (!opened) return exit();
    opened.whenDelivered(exit);
    return whenReaderStalls(opened, exit);
  });
}
