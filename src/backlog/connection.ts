// One connection to Redis. It is never reused after a failure, so no late answer can pass for a new one.
import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { Redis, type RedisOptions, ReplyError } from 'iovalkey';
import type { RedisServer } from '../config/values/redis-url.ts';
import { trustOf } from '../system/authorities.ts';
import { causeOf, codeOf } from '../system/errors.ts';
import type { Variable } from './kinds/kind.ts';

// A name lookup cannot be cancelled. This outlasts one, so that they do not pile up.
const CONNECT_WITHIN_MS = 30_000;

function tlsOf({ address }: RedisServer, variable: Variable): ConnectionOptions {
  return {
    ...('host' in address && !isIP(address.host) && { servername: address.host }),
    secureContext: trustOf(variable),
  };
}

function fixFor(error: unknown): string {
  const text = `${codeOf(error)} ${causeOf(error)}`;
  if (text.includes('WRONGTYPE')) return 'Check the kind and the queue in --backlog, and --backlog-prefix';
  if (/LOADING|BUSY/.test(text)) return 'It is read again once it is ready';
  if (text.includes('NOAUTH')) return 'Put its password in --backlog-url';
  if (/NOPERM|can't (run|access)/.test(text)) return 'Let its user run EVAL_RO or EVAL, and read the keys';
  if (/MOVED|CROSSSLOT/.test(text)) return 'A Redis Cluster needs --backlog-cmd';
  if (/SELF_SIGNED|UNABLE_TO_(GET|VERIFY)/.test(text))
    return "Set SSL_CERT_FILE to a readable file with its authority's certificate";
  return 'Check --backlog-url';
}

/** What went wrong, and the fix. */
export function faultOf(error: unknown): string {
  // A name with several addresses fails once for each.
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const [firstLine = ''] = causeOf(cause).split('\n');
  return `${firstLine.slice(0, 300).replace(/\.$/, '')}. ${fixFor(cause)}`;
}

export class Connection {
  readonly #client: Redis;
  /** The client fails a command with "Connection is closed", and gives the cause only in an event. */
  #cause: unknown;

  constructor(server: RedisServer, variable: Variable) {
    const options: RedisOptions = {
      ...server.address,
      ...(server.usesTls && { tls: tlsOf(server, variable) }),
      family: 0,
      lazyConnect: true,
      enableReadyCheck: false,
      enableOfflineQueue: false,
      retryStrategy: () => null,
      connectTimeout: CONNECT_WITHIN_MS,
      disconnectTimeout: 0,
    };
    this.#client = new Redis(options).on('error', (error) => (this.#cause ??= error));
  }

  get isOpen(): boolean {
    return this.#client.status === 'ready';
  }

  /** Sends AUTH and SELECT itself: the client would print its own warnings, and go on in the wrong database. */
  async open({ credentials, database }: RedisServer): Promise<void> {
    await this.#explained(this.#client.connect());
    if (credentials.length > 0) await this.#explained(this.#client.call('AUTH', ...credentials).catch(refuseLogin));
    if (database !== '0') await this.call('SELECT', [database]);
  }

  call(command: string, words: readonly (string | number)[]): Promise<unknown> {
    return this.#explained(this.#client.call(command, ...words));
  }

  close(cause?: Error): void {
    this.#cause ??= cause;
    this.#client.disconnect();
  }

  #explained<T>(answer: Promise<T>): Promise<T> {
    return answer.catch((error: unknown) => {
      throw this.#cause ?? error;
    });
  }
}

/** A server that does not know AUTH repeats its arguments, so its words are not passed on. */
function refuseLogin(error: unknown): never {
  const said = causeOf(error);
  // A server sends these two before it has read anything.
  if (!(error instanceof ReplyError) || /^(DENIED|ERR max number of clients)/.test(said)) throw error;
  throw new Error(
    /no password|without any password/.test(said) ? 'it wants no password' : 'it refused the user or the password',
  );
}
