// One HTTP exchange with a server, ours or the real one. There is no time limit, since a stop may take hours.
import type * as Http from 'node:http';

const UNIX = 'unix://';

export interface Server {
  /** `unix://PATH` or `http://HOST:PORT`. */
  readonly url: string;
  readonly username: string | null;
  readonly password: string | null;
}

/** The server has answered with another status than 200. */
export class HttpError extends Error {
  readonly status: number | undefined;

  constructor({ statusCode, statusMessage }: Http.IncomingMessage) {
    super(`the server answered ${statusCode} ${statusMessage}`);
    this.status = statusCode;
  }
}

function addressOf(url: string): Http.RequestOptions {
  if (url.startsWith(UNIX)) return { socketPath: url.slice(UNIX.length) };
  const { hostname, port } = new URL(url);
  return { host: hostname.replace(/^\[|\]$/g, ''), port };
}

/** POSTs the body, or GETs if it is null. Gives `onPiece` the answer's body as it comes, for as long as that returns true. */
export function exchange(
  { url, username, password }: Server,
  path: string,
  body: string | null,
  onPiece: (piece: Buffer) => boolean,
  signal?: AbortSignal,
): Promise<void> {
  const options: Http.RequestOptions = {
    ...addressOf(url),
    path,
    agent: false,
    signal,
    method: body === null ? 'GET' : 'POST',
    // The real server holds a log back unless it may send chunks, which it does only on a connection that is kept.
    headers: body === null ? { Connection: 'keep-alive' } : { 'Content-Type': 'text/xml' },
    ...(username !== null && password !== null && { auth: `${username}:${password}` }),
  };
  return new Promise((resolve, reject) => {
    const request = (require('node:http') as typeof Http).request(options, (response) => {
      if (response.statusCode !== 200) {
        reject(new HttpError(response));
        return void request.destroy();
      }
      response.on('data', (piece: Buffer) => onPiece(piece) || request.destroy());
      // A log has no end, so a server that hangs up on one has done nothing wrong.
      response.on('close', () =>
        response.complete || body === null ? resolve() : reject(new Error('the answer was cut short')),
      );
    });
    request.on('error', reject).end(body ?? undefined);
  });
}
