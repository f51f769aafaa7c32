import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { type Address, address } from '../config/values/syntaxes.ts';
import type { Status } from '../report/status.ts';
import { statusFor } from '../report/status-of-targets.ts';
import type { Warn } from '../runtime/ports.ts';
import { ConnectionLimit } from '../system/connection-limit.ts';
import { causeOf, Refusal } from '../system/errors.ts';
import { Metrics } from './metrics.ts';

const MOST_CLIENTS = 64;
const CLIENT_LIFE_MS = 5000;
const TEXT = 'text/plain; charset=utf-8';

type Reply = readonly [code: number, contentType: string, body: string];

/** Measuring memory reads /proc for every run, which a probe should not pay for. */
type GetStatus = (withMemory: boolean) => Status;

function readiness(status: Status | string): Reply {
  if (typeof status === 'string') return [404, TEXT, `not found: ${status}\n`];
  const { ready, notReady, state } = status;
  return ready ? [200, TEXT, 'ok\n'] : [503, TEXT, `not ready: ${notReady ?? state}\n`];
}

async function replyTo({ method, url = '' }: IncomingMessage, status: GetStatus, metrics: Metrics): Promise<Reply> {
  if (method !== 'GET' && method !== 'HEAD') return [405, TEXT, 'only GET and HEAD are served\n'];
  const path = url.replace(/\?.*/s, '');
  const [, target] = /^\/readyz\/(.+)/s.exec(path) ?? [];
  if (target) return readiness(statusFor(status(false), [unescape(target)]));
  switch (path) {
    case '/livez':
      return [200, TEXT, 'ok\n'];
    case '/readyz':
      return readiness(status(false));
    case '/status':
      return [200, 'application/json', `${JSON.stringify(status(true))}\n`];
    case '/metrics':
      return [200, metrics.contentType, await metrics.render(status(true))];
    default:
      return [404, TEXT, 'not found: try /livez, /readyz, /readyz/TARGET, /status or /metrics\n'];
  }
}

/** Every client gets one request and a few seconds. */
function admit(clients: ConnectionLimit<Socket>, socket: Socket): void {
  clients.admit(socket);
  const timer = setTimeout(() => socket.destroy(), CLIENT_LIFE_MS);
  socket.once('close', () => {
    clearTimeout(timer);
    clients.forget(socket);
  });
}

interface Supervisor {
  /** The program of a run that names none. */
  readonly firstProgram: string;
  readonly status: GetStatus;
  readonly isShortOfDescriptors: () => boolean;
  readonly warn: Warn;
}

export async function serve(where: Address, supervisor: Supervisor): Promise<Metrics> {
  const { firstProgram, status, isShortOfDescriptors, warn } = supervisor;
  const metrics = new Metrics(firstProgram);
  const clients = new ConnectionLimit<Socket>(MOST_CLIENTS, isShortOfDescriptors, (socket) => socket.destroy());
  const served = new WeakSet<Socket>();
  const respond = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const [code, contentType, body] = await replyTo(request, status, metrics);
    const allow = code === 405 ? { allow: 'GET, HEAD' } : {};
    response.writeHead(code, {
      'content-type': contentType,
      'content-length': Buffer.byteLength(body),
      connection: 'close',
      ...allow,
    });
    response.end(body);
  };
  // `admit` bounds the time, so Node's own periodic check need not wake us.
  const options = { connectionsCheckingInterval: 2 ** 30, maxHeaderSize: 8192, requireHostHeader: false };
  const server = createServer(options, (request, response) => {
    if (served.has(request.socket)) return;
    served.add(request.socket);
    respond(request, response).catch(() => request.socket.destroy());
  });
  server.on('connection', (socket) => admit(clients, socket));
  await new Promise<void>((resolve, reject) => {
    server.on('error', (error) => {
      if (server.listening) warn('listen.failed', `cannot accept a connection: ${causeOf(error)}`);
      else reject(new Refusal(`--listen ${address.print(where)}: ${causeOf(error)}. Choose another address`));
    });
    server.listen({ host: where.host ?? undefined, port: where.port, exclusive: true }, resolve);
  });
  return metrics;
}
