// Chooses between the addon and execa.
import { NativeOutput } from '../output/native-output.ts';
import { NativeProcesses } from '../process/native-processes.ts';
import type * as PortableOutputModule from '../output/portable-output.ts';
import type * as PortableProcessesModule from '../process/portable-processes.ts';
import type { Streams } from '../output/streams.ts';
import type { Processes, Warn } from '../runtime/ports.ts';
import type { Channel, Output } from '../runtime/output-port.ts';
import type { Context } from './context.ts';
import type { Invocation } from './settings.ts';

export interface Backend {
  readonly processes: Processes;
  readonly output: Output;
  readonly channel: Channel;
}

export function openBackend(
  { addon }: Context,
  { settings, command }: Invocation,
  streams: Streams,
  warn: Warn,
): Backend {
  const setup = { prefix: '', redirectStderr: false, hasHooks: true };
  if (typeof addon !== 'string') {
    const output = new NativeOutput(addon, streams, warn);
    const channel = output.open(setup);
    return {
      output,
      channel,
      processes: new NativeProcesses(addon, settings, command, [channel.fds.stdout, channel.fds.stderr], warn),
    };
  }
  const lost = 'orphans are not reaped, real-time signals are not forwarded, and death by one reads as exit 0';
  warn('addon.missing', `the native addon is not available (${addon}), so execa runs the command: ${lost}`);
  const { PortableOutput } = require('../output/portable-output.ts') as typeof PortableOutputModule;
  const { PortableProcesses } = require('../process/portable-processes.ts') as typeof PortableProcessesModule;
  const output = new PortableOutput(streams, warn);
  const channel = output.open(setup);
  return { output, channel, processes: new PortableProcesses(settings, command, streams, channel) };
}
