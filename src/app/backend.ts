// Chooses between the addon and execa.
import { NativeOutput } from '../output/native-output.ts';
import type { Logger } from '../output/logger.ts';
import type * as PortableOutputModule from '../output/portable-output.lazy.ts';
import type { Streams } from '../output/streams.ts';
import { raiseLimits } from '../process/minimum-limits.ts';
import { NativeProcesses } from '../process/native-processes.ts';
import type * as PortableProcessesModule from '../process/portable/portable-processes.lazy.ts';
import type { ReadEnvFiles } from '../process/spawn/command.ts';
import { withPythonLocale } from '../process/python-locale.ts';
import { line } from '../report/log-lines.ts';
import type { Output } from '../runtime/output-port.ts';
import type { Processes } from '../runtime/ports.ts';
import { codeOf, Refusal } from '../system/errors.ts';
import { descriptorUse } from '../system/limits.ts';
import type { Context } from '../cli/context.ts';
import type { Invocation } from '../cli/settings.ts';

export interface Backend {
  readonly processes: Processes;
  readonly output: Output;
}

export function openBackend(
  { addon, library, launch }: Context,
  { plan }: Invocation,
  streams: Streams,
  logger: Logger,
  readEnvFiles: ReadEnvFiles,
): Backend {
  const warn = logger.warnOnce;
  const { environment } = launch;
  if (typeof addon !== 'string') {
    if (plan.supervisord) raiseLimits(addon, plan.supervisord);
    const onOrphanReaped = (pid: number): void => {
      if (plan.warnsOnReap) logger.log(line('warn', 'orphan.reaped', `reaped the orphan ${pid}`, { pid }));
    };
    try {
      const processes = new NativeProcesses({
        addon,
        plan,
        environment: plan.supervisord ? withPythonLocale(addon, environment) : environment,
        readEnvFiles,
        libraryDirectory: library.directory,
        warn,
        onOrphanReaped,
      });
      return { processes, output: new NativeOutput(addon, streams, warn) };
    } catch (error) {
      if (codeOf(error) !== 'EMFILE') throw error;
      throw new Refusal(
        `the limit on open files is ${descriptorUse().limit}, which is too few to start. Raise it (ulimit -n)`,
      );
    }
  }
  const missing = `the native addon is not available (${addon})`;
  const needsAddon =
    (plan.isPool && 'pool mode (--instances, --overlap, programs)') ||
    (plan.settings.user !== null && '--user') ||
    (plan.settings.backlogCmd !== null && '--backlog-cmd');
  if (needsAddon)
    throw new Refusal(`${missing}, and ${needsAddon} needs it. Install runagain on Linux, with a C compiler`);
  const lost = 'orphans are not reaped, real-time signals are not forwarded, and death by one reads as exit 0';
  warn('addon.missing', `${missing}, so execa runs the command: ${lost}`);
  const { PortableOutput } = require('../output/portable-output.lazy.ts') as typeof PortableOutputModule;
  const { PortableProcesses } =
    require('../process/portable/portable-processes.lazy.ts') as typeof PortableProcessesModule;
  return {
    output: new PortableOutput(streams, warn),
    processes: new PortableProcesses(environment, streams, readEnvFiles),
  };
}
