// Serves XML-RPC and the routes of `tail -f`. It is loaded when the first client connects.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import type { Credentials } from '../../config/plan/supervisord/plan.ts';
import { causeOf } from '../../system/errors.ts';
import { logsOf, ownLog } from '../api/logs.ts';
import { processNamed } from '../api/lookup.ts';
import { answerCall } from '../api/methods.ts';
import { Fault } from '../faults.ts';
import type { StandIn } from '../stand-in.ts';
import { Malformed, readCall } from '../xml-rpc/read-call.ts';
import { writeResponse } from '../xml-rpc/write.ts';
import { FIRST_BYTES, followLog } from './follow-log.ts';
import { heapTrimmer } from './heap.ts';
import { isLetIn } from './password.ts';
import { sendXml } from './send.ts';
import { Stages } from './stages.ts';

const LARGEST_HEAD = 8 * 1024;
const LARGEST_BODY = 128 * 1024;

/** A descriptor of the Unix socket's, or a connection to the TCP port. */
export type Connection = number | Socket;
export type TakeClient = (connection: Connection) => void;

function logAt(standIn: StandIn, path: string): string | null {
  if (path === '/mainlogtail') return ownLog(standIn).path;
  const [, name = '', stream] = /^\/logtail\/([^/]+)(?:\/(stdout|stderr))?$/.exec(path) ?? [];
  standIn.processes.refresh();
  try {
    return logsOf(processNamed(standIn, decodeURIComponent(name)))[stream === 'stderr' ? 'stderr' : 'stdout'].path;
  } catch (error) {
    if (error instanceof Fault || error instanceof URIError) return null;
    throw error;
  }
}

function refuse(response: ServerResponse, status: number, why: string): void {
  const challenge = status === 401 && { 'WWW-Authenticate': 'Basic realm="default"' };
  const body = `${why}\n`;
  const headers = { 'Content-Type': 'text/plain; charset=utf-8', 'Content-Length': Buffer.byteLength(body) };
  response.writeHead(status, { ...headers, ...challenge }).end(body);
}

/** Never settles if the client goes before it has sent it all. */
function bodyOf(request: IncomingMessage): Promise<string> {
  let body = '';
  request.setEncoding('utf8').on('data', (text: string) => (body += text));
  return new Promise((resolve) => request.on('end', () => resolve(body)));
}

export function serve(standIn: StandIn, credentials: Credentials): TakeClient {
  const { supervisor } = standIn;
  const stages = new Stages(supervisor.isShortOfDescriptors);
  const afterRequest = heapTrimmer();

  async function call(client: Socket, body: string, response: ServerResponse): Promise<void> {
    const { method, values } = readCall(body);
    stages.enter(client, 'waiting');
    const answer = writeResponse(await answerCall(standIn, method, values));
    stages.enter(client, 'receiving');
    await sendXml(response, answer, standIn.answerBudget);
  }

  async function follow(client: Socket, route: string, response: ServerResponse): Promise<void> {
    const path = logAt(standIn, route);
    const files = supervisor.output.logFiles();
    stages.enter(client, 'waiting');
    const first = path === null ? null : await files.read(path, -FIRST_BYTES, FIRST_BYTES);
    if (path === null || !first) return refuse(response, 404, 'there is no such process, or it has no log file');
    stages.enter(client, 'following');
    await followLog(path, first, files, response);
  }

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url = '', headers, socket } = request;
    // Python's client connects anew when it is told this, but fails on a connection that has timed out.
    response.setHeader('Connection', 'close');
    if (headers['transfer-encoding']) return refuse(response, 411, 'send the body whole, with a Content-Length');
    if (Number(headers['content-length']) > LARGEST_BODY)
      return refuse(response, 413, 'the request is larger than 128 KiB');
    const body = await bodyOf(request);
    if (!isLetIn(credentials, headers.authorization))
      return refuse(response, 401, 'the username or password is missing or wrong');
    const path = Buffer.from(url.replace(/\?.*/s, ''), 'latin1').toString();
    if (path.startsWith('/RPC2'))
      return method === 'POST' ? call(socket, body, response) : refuse(response, 400, 'XML-RPC needs POST');
    if (/^\/(main)?logtail/.test(path))
      return method === 'GET' ? follow(socket, path, response) : refuse(response, 400, 'a log needs GET');
    return refuse(response, 404, "runagain does not keep supervisord's web page. XML-RPC is at /RPC2");
  }

  function onError(response: ServerResponse, error: unknown): void {
    if (error instanceof Malformed) return refuse(response, 400, error.message);
    supervisor.warn('api.failed', `cannot answer a supervisord client: ${causeOf(error)}`);
    if (response.headersSent) response.destroy();
    else refuse(response, 500, causeOf(error));
  }

  const served = new WeakSet<Socket>();
  const server = createServer({ maxHeaderSize: LARGEST_HEAD, requireHostHeader: false }, (request, response) => {
    // Each connection has one request.
    if (served.has(request.socket)) return void request.socket.pause();
    served.add(request.socket);
    respond(request, response)
      .catch((error: unknown) => onError(response, error))
      .finally(() => afterRequest(request.socket.bytesWritten));
  });
  // `nc` and `socat` close their sending side after the request, and still wait for the answer.
  Object.assign(server, { httpAllowHalfOpen: true });

  return (connection) => {
    const client = typeof connection === 'number' ? new Socket({ fd: connection, allowHalfOpen: true }) : connection;
    client.on('close', () => stages.leave(client));
    server.emit('connection', client);
    stages.enter(client, 'sending');
  };
}
