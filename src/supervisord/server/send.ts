// Sends answers at the pace of their client.
import type { ServerResponse } from 'node:http';
import type { AnswerBudget } from '../answer-budget.ts';
import { type Piece, textsOf } from '../xml-rpc/write.ts';

const ONE_WRITE = 64 * 1024;

/** Resolves once the client's socket has taken it, or the client has gone. */
export function writeAndWait(response: ServerResponse, data: string | Buffer): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      response.off('close', done);
      resolve();
    };
    response.on('close', done).write(data, done);
  });
}

/** A long text is escaped slice by slice as it is sent, since that can make it five times as long. */
export async function sendXml(response: ServerResponse, pieces: readonly Piece[], budget: AnswerBudget): Promise<void> {
  const headersFor = (length: number): Record<string, string | number> => ({
    'Content-Type': 'text/xml',
    'Content-Length': length,
  });
  const size = pieces.reduce((sum, piece) => sum + (typeof piece === 'string' ? piece : piece.unescaped).length, 0);
  if (size <= ONE_WRITE) {
    const body = [...textsOf(pieces)].join('');
    return void response.writeHead(200, headersFor(Buffer.byteLength(body))).end(body);
  }
  let [length, writes] = [0, 0];
  for (const text of textsOf(pieces)) length += Buffer.byteLength(text);
  const release = budget.hold({ size, progress: () => writes, drop: () => response.destroy() });
  response.writeHead(200, headersFor(length));
  for (const text of textsOf(pieces)) {
    if (response.destroyed) break;
    await writeAndWait(response, text);
    writes++;
  }
  release();
  response.end();
}
