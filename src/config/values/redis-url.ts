// The one reader of a Redis URL, for a backlog, for a known worker, and for the login of a --wait-for target.
import { BadValue } from './raw-setting.ts';

export interface RedisServer {
  /** Without credentials. */
  readonly name: string;
  readonly address: { readonly path: string } | { readonly host: string; readonly port: number };
  readonly usesTls: boolean;
  /** The arguments of AUTH, if any. */
  readonly credentials: readonly string[];
  readonly database: string;
}

/** A percent sign that begins no escape stands for itself. */
export const unescaped = (text: string): string =>
  text.replace(/(%[\da-f]{2})+/gi, (escapes) => Buffer.from(escapes.replaceAll('%', ''), 'hex').toString());

/** `login` is what stands before the `@`. As in redis-cli, a word that stands there alone is a password. */
export function credentialsOf(login: string, query: URLSearchParams): readonly string[] {
  const [user = '', password = ''] = login.split(/:(.*)/s).map(unescaped);
  return [user || query.get('username'), password || query.get('password')].filter((word): word is string => !!word);
}

/** Throws a BadValue, which never quotes the URL. */
export function redisServerOf(text: string): RedisServer {
  const [, scheme, rest = ''] = /^((?:redis|valkey)s?|unix):\/\/[^/?#]*(.*)$/i.exec(text) ?? [];
  if (scheme === undefined)
    throw new BadValue('is not a Redis URL. Write redis://USER:PASSWORD@HOST:PORT/DB, rediss://… or unix:///PATH');
  // A URL's parser would take the start of such a password for the host, which is shown.
  if (/[@#]/.test(rest) || !URL.canParse(text))
    throw new BadValue('is malformed. Check its port, and percent-encode any "/", "?", "#" or "@" in its password');
  const { protocol, username, password, hostname, port, pathname, searchParams } = new URL(text);
  const common = {
    usesTls: protocol === 'rediss:' || protocol === 'valkeys:',
    credentials: credentialsOf(`${username}:${password}`, searchParams),
    database: searchParams.get('db') ?? '0',
  };
  if (protocol === 'unix:') {
    if (hostname !== '' || pathname.length < 2) throw new BadValue('has no absolute path. Write unix:///PATH');
    const path = unescaped(pathname);
    return { ...common, name: path, address: { path } };
  }
  if (hostname === '') throw new BadValue('has no host. Write it like redis://redis:6379');
  if (!/^(\/\d{0,9})?$/.test(pathname))
    throw new BadValue("has a path that is not a database's number. Write it like redis://redis:6379/2");
  const address = { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || 6379) };
  return { ...common, name: `${hostname}:${address.port}`, address, database: pathname.slice(1) || common.database };
}
