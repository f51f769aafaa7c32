import { fstatSync } from 'node:fs';
import type { LogTarget } from '../config/plan/instance-command.ts';
import {
  type Channel,
  type ChannelSetup,
  type Output,
  OWN_LINES_BYTES,
  type StreamName,
} from '../runtime/output-port.ts';
import { type Addon, checked } from '../system/addon.ts';
import type { Destination, Tapped } from '../system/bindings/output.ts';
import { systemError } from '../system/errors.ts';
import type * as LogFilesPart from './log-files.lazy.ts';
import type { WarnOnce } from './logger.ts';
import { NativeChannel } from './native-channel.ts';
import { type Streams, warnOfDroppedHookOutput, warnOfLostOutput } from './streams.ts';

const [NO_PIPE, TO_STDOUT, TO_STDERR, TO_NOWHERE] = [0, 1, 2, 3] as const;
// /dev/null, which like a file has no reader to tear a line for.
const NULL_DEVICE = 0x103;

type Tap = (pipe: 0 | 1, lines: Buffer) => void;

/** Drives the addon's pump, which native/addon/output/output.h describes. */
export class NativeOutput implements Output {
  readonly #addon: Addon;
  readonly #streams: Streams;
  readonly #warn: WarnOnce;
  readonly #channels = new Map<number, NativeChannel>();
  readonly #lingering = new Set<NativeChannel>();
  readonly #taps = new Map<number, Tap>();
  #logFiles: LogFilesPart.NativeLogFiles | undefined;
  #canDiscard = false;
  #canLinger = false;
  #onDelivered: (() => void) | null = null;

  constructor(addon: Addon, streams: Streams, warn: WarnOnce) {
    this.#addon = addon;
    this.#streams = streams;
    this.#warn = warn;
    const news = checked(addon.openPump(Number(streams.wholeLines)));
    for (const fd of streams.pipeStdout && !streams.merged ? ([1, 2] as const) : ([2] as const)) {
      const stats = fstatSync(fd);
      const isFile = stats.isFile() || (stats.isCharacterDevice() && stats.rdev === NULL_DEVICE);
      checked(addon.openSink(fd, Number(stats.isFIFO()), Number(isFile)));
    }
    // An arrow function would be in the code cache only if timing had called it, and a release must be reproducible.
    checked(addon.whenReadable(news, this.#readNews.bind(this)));
  }

  open({ prefix, redirectStderr, hasHooks, keepsLeftovers, logs: named, conceal, onOutput }: ChannelSetup): Channel {
    const logs = named && { stdout: this.#followed(named.stdout), stderr: this.#followed(named.stderr) };
    const { pipeStdout, merged } = this.#streams;
    const isOurs = ({ kind }: LogTarget): boolean => kind === 'stdout' || kind === 'stderr';
    const isSplit = onOutput || (logs && !(isOurs(logs.stdout) && isOurs(logs.stderr)));
    // A pipe that serves both streams counts as stderr's, whose tail is the one that reports quote.
    const onePipe = pipeStdout && (redirectStderr || (merged && !isSplit));
    const inStderrPipe = onePipe ? 'stdout' : 'stderr';
    const [id, stdout, stderr, hooks] = this.#addon.openChannel(
      onePipe ? NO_PIPE : this.#destinationOf('stdout', logs?.stdout),
      this.#destinationOf(inStderrPipe, logs?.[inStderrPipe]),
      hasHooks ? TO_STDERR : NO_PIPE,
      Buffer.from(prefix),
    );
    checked(id);
    const targets = [onePipe ? undefined : logs?.stdout, logs?.[inStderrPipe]];
    const files = targets.map((target) => (target?.kind === 'file' ? this.logFiles().use(target, conceal) : -1));
    if (logs || onOutput) this.#addon.copyLines(id, files[0] ?? -1, files[1] ?? -1, Number(Boolean(onOutput)));
    if (onOutput) this.#taps.set(id, (pipe, lines) => onOutput(pipe === 0 ? 'stdout' : inStderrPipe, lines));
    const fds = { stdout: onePipe ? stderr : stdout, stderr, hooks };
    const channel: NativeChannel = new NativeChannel(this.#addon, id, fds, {
      onPaused: () => this.#feedTaps(),
      lingers: () => keepsLeftovers === true && this.#linger(id, channel),
      onFreed: () => {
        this.#channels.delete(id);
        this.#lingering.delete(channel);
        this.#taps.delete(id);
        for (const file of files) this.#logFiles?.release(file);
      },
    });
    this.#channels.set(id, channel);
    return channel;
  }

  say(line: string, stream: StreamName = 'stderr'): boolean {
    return this.#addon.say(this.#destinationOf(stream) || TO_STDERR, Buffer.from(line), OWN_LINES_BYTES) === 1;
  }

  logFiles(): LogFilesPart.NativeLogFiles {
    this.#logFiles ??= new (require('./log-files.lazy.ts') as typeof LogFilesPart).NativeLogFiles(
      this.#addon,
      this.#warn,
    );
    return this.#logFiles;
  }

  readerProgress(): number {
    return this.#addon.readerProgress();
  }

  whenDelivered(callback: () => void): void {
    for (const channel of this.#lingering) channel.free();
    const awaitSinks = (): void => {
      this.#onDelivered = callback;
      this.#readNews();
    };
    this.#onDelivered = null;
    // The files come first, since a fault of theirs costs a warning.
    if (this.#logFiles) void this.#logFiles.flush().then(awaitSinks);
    else awaitSinks();
  }

  /** Images often make a log file a link to /dev/stdout. */
  #followed(target: LogTarget): LogTarget {
    const kind = target.kind === 'file' && !target.isAuto && this.logFiles().streamAt(target.path);
    return kind ? { kind, written: target.written, events: target.events } : target;
  }

  #destinationOf(stream: StreamName, target?: LogTarget): Destination {
    const { pipeStdout, pipeStderr, merged } = this.#streams;
    const kind = target === undefined || (target.kind === 'file' && target.isShown) ? stream : target.kind;
    if (kind === 'stderr') return pipeStderr ? TO_STDERR : NO_PIPE;
    if (kind === 'stdout') return !pipeStdout ? NO_PIPE : merged ? TO_STDERR : TO_STDOUT;
    // It is still read, for its file, the kept log, the rules and the watches.
    if (!this.#canDiscard) checked(this.#addon.openSink(TO_NOWHERE, 0, 1));
    this.#canDiscard = true;
    return TO_NOWHERE;
  }

  #linger(id: number, channel: NativeChannel): boolean {
    const addon = this.#addon;
    if (!this.#canLinger) {
      const hangUps = addon.startLingering();
      if (hangUps < 0) return false;
      addon.whenReadable(hangUps, () => {
        for (let ended = addon.nextEndedChannel(); ended >= 0; ended = addon.nextEndedChannel())
          this.#channels.get(ended)?.free();
      });
      this.#canLinger = true;
    }
    this.#lingering.add(channel);
    return addon.linger(id) === 0;
  }

  #feedTaps(): void {
    if (this.#taps.size === 0) return;
    const tapped: Tapped[] = [];
    this.#addon.takeTapped(tapped);
    for (const [id, pipe, lines] of tapped) this.#taps.get(id)?.(pipe, lines);
  }

  #readNews(): void {
    const addon = this.#addon;
    const [stdoutError, stderrError, droppedHookOutput] = addon.readNews();
    if (stdoutError) warnOfLostOutput(this.#warn, 1, systemError(stdoutError));
    if (stderrError) warnOfLostOutput(this.#warn, 2, systemError(stderrError));
    if (droppedHookOutput) warnOfDroppedHookOutput(this.#warn);
    for (let id = addon.nextChannelWithNews(); id >= 0; id = addon.nextChannelWithNews())
      this.#channels.get(id)?.readNews();
    this.#feedTaps();
    this.#logFiles?.readNews();
    // Last, since a warning may just have been queued.
    if (this.#onDelivered && addon.awaitIdle()) this.#onDelivered();
  }
}
