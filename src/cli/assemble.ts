// Puts the parts together and starts the loop.
import { initialState, type RunRecord, type State } from '../core/instance/state.ts';
import { heapKeeper } from '../system/heap.ts';
import { openHooks } from '../process/hooks.ts';
import type { Logger } from '../output/logger.ts';
import { createSampler, memoryLimitInBytes } from '../process/sampler.ts';
import { type Answer, answerOn } from '../control/status-socket.ts';
import type * as Http from '../http/server.ts';
import { openState } from '../store/open.ts';
import { planStreams } from '../output/streams.ts';
import type { Subject } from '../report/phrases.ts';
import { type Status, statusOf } from '../report/status.ts';
import { monotonicNow } from '../runtime/clock.ts';
import { Loop } from '../runtime/loop.ts';
import type { Output } from '../runtime/output-port.ts';
import { Reporter } from '../runtime/reporter.ts';
import type { TerminationFile } from '../runtime/store-port.ts';
import { openBackend } from './backend.ts';
import type { Context } from './context.ts';
import type { Invocation } from './settings.ts';

export interface Reporting {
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

/** `onOutput` is called as soon as our own lines must go through the output's queue. */
export async function assemble(
  context: Context,
  invocation: Invocation,
  reporting: Reporting,
  onOutput: (output: Output) => void,
): Promise<void> {
  const { settings, command } = invocation;
  const { subject, logger, terminationFile } = reporting;
  const warn = logger.warnOnce;
  const streams = planStreams(needsOutput(invocation), invocation.plan.isPool);
  const { processes, output, channel } = openBackend(context, invocation, streams, warn);
  onOutput(output);
  const sample = createSampler(settings, memoryLimitInBytes(settings), processes, channel);
  const hooks = openHooks(settings, command.environment, processes, channel.fds.hooks);

  let currentState = (): Readonly<State> => initialState();
  const status = (): Status => statusOf(currentState(), monotonicNow());
  const metrics =
    settings.listen && (await (require('../http/server.ts') as typeof Http).serve(settings.listen, status, warn));
  const { addon, locks } = context;
  const answer = (): Answer => ({ status: status(), stateDir: archive.directory });
  const socket = typeof addon === 'string' ? null : answerOn(addon, answer, warn);
  const terminal = !streams.pipeStdout || !streams.pipeStderr;
  const { archive, history, rememberedSuccess } = openState(invocation.plan, command.environment, logger, {
    locks,
    socket,
    terminal,
  });

  const keepHeapSmall = heapKeeper();
  const onRunEnded = (record: RunRecord): void => {
    metrics?.count(record);
    keepHeapSmall();
  };
  const reporter = new Reporter(subject, channel, { log: logger.log, archive, terminationFile, onRunEnded });
  const loop = new Loop(settings, initialState(history), {
    processes,
    output,
    channel,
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
}
