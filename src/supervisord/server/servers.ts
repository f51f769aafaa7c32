// Listens where the file says, and nowhere else. The code that serves is loaded when the first client comes.
import { closeSync } from 'node:fs';
import type * as Dns from 'node:dns';
import type * as Net from 'node:net';
import type { Credentials, InetServer, SupervisordPlan } from '../../config/plan/supervisord/plan.ts';
import type { Warn } from '../../runtime/ports.ts';
import type { Addon } from '../../system/addon.ts';
import { causeOf, codeOf } from '../../system/errors.ts';
import type { StandIn } from '../stand-in.ts';
import type * as Http from './http.lazy.ts';
import { listenOnPath } from './unix-socket.ts';

interface Host {
  readonly addon: Addon;
  readonly warn: Warn;
  /** Resolves once there is something to serve. Clients that come sooner wait. */
  readonly standIn: Promise<StandIn>;
}

/** Loading waits until the listener's turn is over, or the listener would take its time for that of a flood. */
function takerFor({ standIn, warn }: Host, credentials: Credentials): Http.TakeClient {
  let take: Http.TakeClient | undefined;
  const load = async (client: Http.Connection): Promise<void> => {
    const served = await standIn;
    try {
      take ??= (require('./http.lazy.ts') as typeof Http).serve(served, credentials);
    } catch (error) {
      // The client may have taken the last descriptor. The next one tries again.
      warn('api.failed', `cannot answer a supervisord client: ${causeOf(error)}`);
      return typeof client === 'number' ? closeSync(client) : void client.destroy();
    }
    take(client);
  };
  return (client) => (take ? take(client) : void load(client));
}

/** supervisord listens on IPv4 only, so a name that has both kinds of address stands for that one. */
async function addressOf({ host }: InetServer): Promise<string> {
  if (host === null) return '0.0.0.0';
  // A lookup starts libuv's pool of threads.
  if (host === 'localhost') return '127.0.0.1';
  if (host.includes(':')) return host.replace(/^\[|\]$/g, '');
  if ((require('node:net') as typeof Net).isIPv4(host)) return host;
  return (await (require('node:dns') as typeof Dns).promises.lookup(host, 4)).address;
}

async function listenOnPort(host: Host, inet: InetServer): Promise<void> {
  const address = await addressOf(inet);
  const take = takerFor(host, inet);
  const server = (require('node:net') as typeof Net).createServer({ allowHalfOpen: true }, (socket) =>
    take(socket.on('error', () => socket.destroy())),
  );
  return new Promise((resolve, reject) => {
    server.on('error', (error) => {
      if (server.listening) host.warn('api.failed', `cannot accept a supervisord client: ${causeOf(error)}`);
      else reject(error);
    });
    server.listen({ host: address, port: inet.port, exclusive: true }, resolve);
  });
}

function failure(where: string, error: unknown, fix: string): string {
  return `cannot listen on ${where}: ${causeOf(error)}${codeOf(error) ? `. ${fix}` : ''}`;
}

const refusal = (message: string): Error => Object.assign(new Error(message), { isRefusal: true });

/** Returns what removes the socket's file. */
export async function openServers(host: Host, { unixServer, inetServer, user }: SupervisordPlan): Promise<() => void> {
  let close = (): void => {};
  try {
    if (unixServer) close = listenOnPath(host.addon, unixServer, user, takerFor(host, unixServer));
  } catch (error) {
    const fix = 'Check file and chown in [unix_http_server], and that the directory is writable';
    throw refusal(failure(unixServer?.path ?? '', error, fix));
  }
  try {
    if (inetServer) await listenOnPort(host, inetServer);
  } catch (error) {
    close();
    throw refusal(failure(`port ${inetServer?.port}`, error, 'Check the host and port in [inet_http_server]'));
  }
  return close;
}
