// Asks one --wait-for server whether it is usable, in its own protocol.
import type * as Http from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import type * as Tls from 'node:tls';
import type { WaitServer } from '../config/values/wait-target.ts';
import { trustOf } from '../system/authorities.ts';
import { codeOf } from '../system/errors.ts';
import { type Bytes, toText, valueOf } from '../system/launch.ts';

type Answer = (isUp: boolean) => void;

const LONGEST_REPLY = 4096;
// Something is there, but we cannot ask it: a datagram socket, or a server that wants a client's certificate.
const UP_BUT_CLOSED_TO_US = /^EPROTOTYPE$|ALERT_(CERTIFICATE_REQUIRED|BAD_CERTIFICATE|HANDSHAKE_FAILURE)$/;

/** A certificate is not held against a server: it is often from a private authority that only the command knows. */
function open({ address, usesTls, question }: WaitServer, environment: readonly Bytes[]): Socket {
  const options = { ...address, autoSelectFamily: true };
  if (!usesTls) return connect(options);
  const servername = 'host' in address && !isIP(address.host) ? address.host : undefined;
  const variable = (name: string): string => toText(valueOf(environment, name) ?? '');
  const secureContext =
    question.protocol === 'redis' && question.credentials.length > 0 ? trustOf(variable) : undefined;
  return (require('node:tls') as typeof Tls).connect({
    ...options,
    servername,
    secureContext,
    rejectUnauthorized: false,
  });
}

function askRedis(socket: Socket, credentials: readonly string[], answer: Answer): void {
  const commands = credentials.length === 0 ? [['PING']] : [['AUTH', ...credentials], ['PING']];
  const bulk = (word: string): string => `$${Buffer.byteLength(word)}\r\n${word}\r\n`;
  socket.write(commands.map((words) => `*${words.length}\r\n${words.map(bulk).join('')}`).join(''));
  let received = '';
  const judge = (): void => answer(!/^-LOADING/m.test(received));
  socket.on('data', (bytes: Buffer) => {
    received += bytes.toString('latin1');
    if (received.split('\n').length > commands.length || received.length > LONGEST_REPLY) judge();
  });
  // A Redis that turns us away says so once, and hangs up.
  socket.once('end', () => received !== '' && judge());
}

function askHttp(socket: Socket, { address, usesTls }: WaitServer, resource: string, answer: Answer): void {
  const options = { ...address, path: resource, defaultPort: usesTls ? 443 : 80, createConnection: () => socket };
  (require('node:http') as typeof Http)
    .get({ ...options, headers: { 'User-Agent': 'runagain' } }, ({ statusCode = 500 }) => answer(statusCode < 500))
    .on('error', () => answer(false));
}

function ask(socket: Socket, server: WaitServer, answer: Answer): void {
  const { question } = server;
  // A password goes to no server that has failed to prove its name.
  const isTrusted = !server.usesTls || (socket as Tls.TLSSocket).authorized;
  switch (question.protocol) {
    case 'none':
      return answer(true);
    case 'redis':
      return askRedis(socket, isTrusted ? question.credentials : [], answer);
    case 'http':
      return askHttp(socket, server, question.resource, answer);
  }
}

/** The caller destroys the socket, when it has the answer or will wait no longer. */
export function askServer(
  server: WaitServer,
  environment: readonly Bytes[],
): { readonly socket: Socket; readonly isUp: Promise<boolean> } {
  const socket = open(server, environment);
  const isUp = new Promise<boolean>((answer) => {
    socket
      .once(server.usesTls ? 'secureConnect' : 'connect', () => ask(socket, server, answer))
      .on('error', (error) => answer(UP_BUT_CLOSED_TO_US.test(codeOf(error) ?? '')))
      .once('close', () => answer(false));
  });
  return { socket, isUp };
}
