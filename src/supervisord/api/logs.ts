// Reads and empties log files for clients, by supervisord's rules for offsets and lengths.
import { logFilesOf } from '../../config/plan/instance-command.ts';
import { streamNamedBy } from '../../config/plan/supervisord/log-files.ts';
import type { Stream } from '../../config/plan/supervisord/plan.ts';
import type { LogPart } from '../../runtime/output-port.ts';
import { causeOf } from '../../system/errors.ts';
import { fault, type Value } from '../faults.ts';
import type { StandIn } from '../stand-in.ts';
import type { TrackedProcess } from '../tracked-process.ts';

export const LARGEST_READ = 4 * 1024 * 1024;

export interface Log {
  /** Null if there is no file to read. */
  readonly path: string | null;
  /** What clients are told, such as /dev/stdout. Empty for NONE. */
  readonly shown: string;
}

export function logsOf({ program, id }: Pick<TrackedProcess, 'program' | 'id'>): Readonly<Record<Stream, Log>> {
  const targets = logFilesOf(program, id.instance);
  const logOf = (stream: Stream): Log => {
    const target = targets[stream];
    if (stream === 'stderr' && program.redirectStderr) return { path: null, shown: '' };
    return target.kind === 'file'
      ? { path: target.path, shown: target.path }
      : { path: null, shown: target.written ?? '' };
  };
  return { stdout: logOf('stdout'), stderr: logOf('stderr') };
}

export function ownLog({ supervisor }: StandIn): Log {
  const shown = supervisor.plan().supervisord?.logFile?.path ?? '';
  return { path: shown === '' || streamNamedBy(shown) ? null : shown, shown };
}

/** Null if there is no file that we may read. */
async function partOf(
  { supervisor, answerBudget }: StandIn,
  { path }: Log,
  from: number,
  most: number,
): Promise<LogPart | null> {
  if (path === null) return null;
  const size = Math.max(0, Math.min(most, LARGEST_READ));
  try {
    return await answerBudget.afford(size, () => supervisor.output.logFiles().read(path, from, size));
  } catch (error) {
    throw fault('FAILED', causeOf(error));
  }
}

function textOf({ bytes }: LogPart, asked: number): string {
  if (asked > LARGEST_READ) throw fault('BAD_ARGUMENTS', `${asked} bytes are too many. Read 4 MiB at most at a time`);
  return bytes.toString();
}

/** A negative offset counts from the end, and a length of 0 reads to the end. */
export async function readLog(standIn: StandIn, log: Log, offset: number, length: number): Promise<Value> {
  if (log.shown === '/dev/null') return '';
  const most = offset < 0 ? -offset : length || Infinity;
  const part = await partOf(standIn, log, offset, most);
  if (!part) throw streamNamedBy(log.shown) ? fault('FAILED') : fault('NO_FILE', log.shown || undefined);
  if (length < 0 || (offset < 0 && length !== 0)) throw fault('BAD_ARGUMENTS');
  return textOf(part, Math.min(most, part.size - Math.max(0, offset)));
}

/** The last `length` bytes if there are any past `offset`, the offset for the next call, and whether some were missed. */
export async function tailLog(standIn: StandIn, log: Log, offset: number, length: number): Promise<Value> {
  const part = await partOf(standIn, log, -length, length);
  if (!part) return ['', 0, false];
  const { size } = part;
  return [offset >= size ? '' : textOf(part, Math.min(length, size)), size, size > offset + length];
}

async function clear({ supervisor }: StandIn, logs: readonly Log[]): Promise<true> {
  const paths = logs.flatMap(({ path }) => path ?? []);
  const cleared = await Promise.all(paths.map((path) => supervisor.output.logFiles().clear(path)));
  if (cleared.includes(false)) throw fault('FAILED', "the log's volume does not answer");
  return true;
}

export function clearLogs(standIn: StandIn, processes: readonly TrackedProcess[]): Promise<true> {
  return clear(
    standIn,
    processes.flatMap((process) => Object.values(logsOf(process))),
  );
}

export function clearOwnLog(standIn: StandIn): Promise<true> {
  const log = ownLog(standIn);
  if (log.path === null) throw fault('NO_FILE');
  return clear(standIn, [log]);
}
