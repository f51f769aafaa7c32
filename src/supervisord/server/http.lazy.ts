// Serves XML-RPC and the routes of `tail -f`. It is loaded when the first client connects.
import type { Credentials } from '../../config/plan/supervisord/plan.ts';
import { causeOf } from '../../system/errors.ts';
import { readPart } from '../api/log-reader.ts';
import { logsOf, ownLog } from '../api/logs.ts';
import { processNamed } from '../api/lookup.ts';
import { answerCall } from '../api/methods.ts';
import { Fault } from '../faults.ts';
import { writeHead } from '../http-head.ts';
import type { StandIn } from '../stand-in.ts';
import { Malformed, readCall } from '../xml-rpc/read-call.ts';
import { writeFault, writeResponse } from '../xml-rpc/write.ts';
import { Client, type Connection } from './client.ts';
import { FIRST_BYTES, followLog } from './follow-log.ts';
import { heapTrimmer } from './heap.ts';
import { isLetIn } from './password.ts';
import { type Rejection, type Request, RequestReader } from './request.ts';
import { Stages } from './stages.ts';

const REASONS = {
  200: 'OK',
  400: 'Bad Request',
  401: 'Unauthorized',
  404: 'Not Found',
  411: 'Length Required',
  413: 'Content Too Large',
  431: 'Request Header Fields Too Large',
  500: 'Internal Server Error',
} as const;
const LARGE_ANSWER = 256 * 1024;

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

export function serve(standIn: StandIn, credentials: Credentials): TakeClient {
  const { addon, supervisor } = standIn;
  const stages = new Stages(supervisor.isShortOfDescriptors);
  const afterRequest = heapTrimmer();

  function send(client: Client, status: keyof typeof REASONS, text: string): void {
    const body = status === 200 ? text : `${text}\n`;
    const head = writeHead(`HTTP/1.1 ${status} ${REASONS[status]}`, {
      'Content-Type': status === 200 ? 'text/xml' : 'text/plain; charset=utf-8',
      'Content-Length': Buffer.byteLength(body),
      // Python's client connects anew when it is told this, but fails on a connection that has timed out.
      Connection: 'close',
      ...(status === 401 && { 'WWW-Authenticate': 'Basic realm="default"' }),
    });
    client.end(head + body);
    stages.enter(client, status !== 200 ? 'sending' : body.length > LARGE_ANSWER ? 'receivingMuch' : 'receiving');
  }

  async function call(client: Client, body: string): Promise<void> {
    const { method, values } = readCall(body);
    stages.enter(client, 'waiting');
    const answer = await answerCall(standIn, method, values);
    send(client, 200, answer instanceof Fault ? writeFault(answer) : writeResponse(answer));
  }

  async function follow(client: Client, route: string): Promise<void> {
    const path = logAt(standIn, route);
    stages.enter(client, 'waiting');
    const first = path === null ? null : await readPart(addon, path, -FIRST_BYTES, FIRST_BYTES);
    if (path === null || !first) return send(client, 404, 'there is no such process, or it has no log file');
    stages.enter(client, 'following');
    const socket = client.asSocket();
    if (socket) await followLog(path, first, readPart.bind(null, addon), socket);
  }

  async function respond(client: Client, request: Request | Rejection): Promise<void> {
    if ('why' in request) return send(client, request.status, request.why);
    const { method, path, authorization, body } = request;
    if (!isLetIn(credentials, authorization)) return send(client, 401, 'the username or password is missing or wrong');
    if (path.startsWith('/RPC2'))
      return method === 'POST' ? call(client, body) : send(client, 400, 'XML-RPC needs POST');
    if (/^\/(main)?logtail/.test(path))
      return method === 'GET' ? follow(client, path) : send(client, 400, 'a log needs GET');
    return send(client, 404, "runagain does not keep supervisord's web page. XML-RPC is at /RPC2");
  }

  function onError(client: Client, error: unknown): void {
    if (error instanceof Malformed) return send(client, 400, error.message);
    supervisor.warn('api.failed', `cannot answer a supervisord client: ${causeOf(error)}`);
    send(client, 500, causeOf(error));
  }

  return (connection) => {
    let reader: RequestReader | null = new RequestReader();
    const client: Client = new Client(addon, connection, {
      onClose: () => stages.leave(client),
      onData(piece): void {
        const request = reader?.add(piece);
        if (!request) return;
        // Each connection has one request.
        reader = null;
        respond(client, request).then(afterRequest, (error: unknown) => onError(client, error));
      },
    });
    stages.enter(client, 'sending');
  };
}
