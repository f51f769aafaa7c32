// Sends a log as it grows, for `supervisorctl tail -f`. A client that stalls is sent nothing until it reads again.
import type { ServerResponse } from 'node:http';
import type { LogFiles, LogPart } from '../../runtime/output-port.ts';
import { writeAndWait } from './send.ts';

const HEADERS = { 'Content-Type': 'text/plain;charset=utf-8', 'X-Accel-Buffering': 'no' };
export const FIRST_BYTES = 1024;
const PIECE = 64 * 1024;
// As in supervisord. To set a watch, our own thread would have to touch the log's volume.
const POLL_MS = 100;
const TRUNCATED = Buffer.from('==> File truncated <==\n');
const NOTHING = Buffer.alloc(0);

/** Resolves when the client has gone. `first` is the end of the file. */
export async function followLog(
  path: string,
  first: LogPart,
  files: LogFiles,
  response: ServerResponse,
): Promise<void> {
  let { inode, size: position } = first;
  // A read that failed is tried again, since a volume can come back.
  const look = (atBackup: boolean): Promise<LogPart | null> =>
    files.read(path, position, PIECE, atBackup).catch(() => null);

  function taken({ bytes, size }: LogPart): Buffer {
    const isTruncated = size < position;
    position = isTruncated ? 0 : position + bytes.length;
    return isTruncated ? TRUNCATED : bytes;
  }

  /** Null if there is nothing new. */
  async function next(): Promise<Buffer | null> {
    const current = await look(false);
    if (current?.inode === inode) return current.size === position ? null : taken(current);
    // The file has been rotated, and the rest of the old one comes first.
    const backup = await look(true);
    if (backup?.inode === inode && backup.bytes.length > 0) return taken(backup);
    if (!current) return null;
    [inode, position] = [current.inode, 0];
    return NOTHING;
  }

  response.writeHead(200, HEADERS).flushHeaders();
  await writeAndWait(response, first.bytes);
  // Until the log grows, a client that has gone looks like one that has only closed its sending side.
  while (response.socket?.readable) {
    const bytes = await next();
    await (bytes ? writeAndWait(response, bytes) : new Promise((resolve) => setTimeout(resolve, POLL_MS)));
  }
  response.end();
}
