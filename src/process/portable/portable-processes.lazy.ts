// Catches signals with Node's own handlers, where the addon is not available.
import { signalNumber } from '../../config/values/signals.ts';
import type { Event } from '../../core/protocol.ts';
import type { PortableChannel } from '../../output/portable-channel.ts';
import type { Streams } from '../../output/streams.ts';
import type {
  InstanceProcesses,
  InstanceSetup,
  Processes,
  RunningShell,
  Send,
  ShellListener,
} from '../../runtime/ports.ts';
import type { Bytes } from '../../system/launch.ts';
import { commandsOf, type ReadEnvFiles } from '../spawn/command.ts';
import { PortableInstance } from './portable-instance.ts';

const EXIT_CANNOT_START = 126;
const CAUGHT: readonly NodeJS.Signals[] = [
  'SIGHUP',
  'SIGINT',
  'SIGQUIT',
  'SIGUSR1',
  'SIGUSR2',
  'SIGALRM',
  'SIGTERM',
  'SIGCONT',
  'SIGURG',
  'SIGXCPU',
  'SIGVTALRM',
  'SIGWINCH',
  'SIGIO',
];

export class PortableProcesses implements Processes {
  readonly #environment: readonly Bytes[];
  readonly #streams: Streams;
  readonly #readEnvFiles: ReadEnvFiles;
  readonly #pending: number[] = [];
  #send: Send | null = null;

  constructor(environment: readonly Bytes[], streams: Streams, readEnvFiles: ReadEnvFiles) {
    this.#readEnvFiles = readEnvFiles;
    this.#environment = environment;
    this.#streams = streams;
    for (const name of CAUGHT) {
      const signal = signalNumber(name) ?? 0;
      process.on(name, () => (this.#send ? this.#send({ type: 'signal', signal }) : this.#pending.push(signal)));
    }
    setInterval(() => {}, 2 ** 30); // signal handlers alone do not keep Node alive through a hold
  }

  listen(send: Send): void {
    this.#send = send;
  }

  /** Nothing is known to linger here. */
  endLingering(): void {}

  takePendingEvents(): readonly Event[] {
    return this.#pending.splice(0).map((signal) => ({ type: 'signal', signal }));
  }

  obstacleTo(): null {
    return null;
  }

  runShell(_program: unknown, _script: string, { onEnd }: ShellListener): RunningShell {
    setImmediate(() => onEnd(EXIT_CANNOT_START, 'it needs the native addon'));
    return { kill(): void {} };
  }

  open({ program, instance, channel, send }: InstanceSetup): InstanceProcesses {
    const commands = commandsOf(program, instance, {
      environment: this.#environment,
      readEnvFiles: this.#readEnvFiles,
      isPool: false,
      user: null,
    });
    // The two halves of this back end are always used together.
    return new PortableInstance(program.settings, commands, this.#streams, channel as PortableChannel, send);
  }
}
