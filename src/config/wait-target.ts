// A URL may hold a password, so nothing of one is kept or shown but its scheme, host and port.
import { parseWholeNumber } from './quantities.ts';
import { BadValue, type Findings, isBlank, quote, type RawSetting, unquote } from './raw-setting.ts';
import type { ValueType } from './value-type.ts';

/** `name` is what reports show. It never holds a URL's credentials. */
export type WaitTarget = { readonly name: string } & (
  | { readonly path: string }
  | { readonly host: string; readonly port: number }
);

const USUAL_PORTS: ReadonlyMap<string, number> = new Map(
  Object.entries({
    redis: 6379,
    rediss: 6379,
    valkey: 6379,
    valkeys: 6379,
    amqp: 5672,
    pyamqp: 5672,
    amqps: 5671,
    postgres: 5432,
    postgresql: 5432,
    pgsql: 5432,
    mysql: 3306,
    mysql2: 3306,
    mariadb: 3306,
    http: 80,
    https: 443,
  }),
);

const HOST = String.raw`(?:([\w.-]+)|\[([\da-f:.]+)\])`;
const SCHEME = String.raw`(?:jdbc:)?([a-z][a-z\d+.-]{0,30}):\/\/`;
const HOST_AND_PORT = new RegExp(`^${HOST}(?::(\\d+))?$`, 'i');
const URL_PARTS = new RegExp(`^${SCHEME}([^/?#]*)(.*)$`, 'is');
const BEFORE_URL = new RegExp(`[,;\\s](?=${SCHEME})`, 'i');
const LONGEST_TEXT = 8192;

function socketTarget(text: string, scheme: string | null): WaitTarget {
  const [, name, bracketed, portText] = HOST_AND_PORT.exec(text) ?? [];
  const host = name ?? bracketed;
  if (host === undefined || (scheme === null && portText === undefined)) {
    throw new BadValue('is not HOST:PORT, a URL with one host, or an absolute path. Write it like redis:6379');
  }
  // A driver's name may follow, as in postgresql+psycopg.
  const port = portText ? parseWholeNumber(portText, 1, 65535) : USUAL_PORTS.get(scheme?.split('+')[0] ?? '');
  if (port === undefined) throw new BadValue(`has no port, and none is usual for it. Write ${scheme}://HOST:PORT`);
  return { name: `${scheme === null ? '' : `${scheme}://`}${name ?? `[${host}]`}:${port}`, host, port };
}

// Not the URL class: it reads "redis://user:123/abc@host" as the host "user", which would show part of a password.
function parseTarget(text: string): WaitTarget {
  if (text.includes('\0')) throw new BadValue('has a NUL character. Remove it');
  if (text.startsWith('/')) return { name: text, path: text };
  const [, scheme, authority = '', rest = ''] = URL_PARTS.exec(text) ?? [];
  if (scheme === undefined) return socketTarget(text, null);
  if (rest.includes('@')) {
    throw new BadValue('has "@" after "/", "?" or "#". Percent-encode its password, or give just HOST:PORT');
  }
  const server = authority.slice(authority.lastIndexOf('@') + 1);
  const path = rest.replace(/[?#].*/s, '');
  const isSocketFile = server === '' && path !== '' && (/unix|socket/i.test(scheme) || path.endsWith('.sock'));
  return isSocketFile ? { name: path, path } : socketTarget(server, scheme.toLowerCase());
}

const looksLikeTarget = (text: string): boolean => text.startsWith('/') || HOST_AND_PORT.exec(text)?.[3] !== undefined;

/** Takes targets off the end for as long as they look like targets, so that a comma in a password splits nothing. */
function splitAfterUrl(text: string): readonly string[] {
  const targets: string[] = [];
  let rest = text.replace(/[,;\s]+$/, '');
  for (;;) {
    const [tail, last = ''] = /[,;\s]+([^,;\s@]+)$/.exec(rest) ?? [];
    if (tail === undefined || !looksLikeTarget(last)) return [rest, ...targets];
    targets.unshift(last);
    rest = rest.slice(0, -tail.length);
  }
}

function split(text: string): readonly string[] {
  if (text.toLowerCase() === 'none') return [];
  // The expression's group for the scheme takes every second place.
  const pieces = text.split(BEFORE_URL).filter((_piece, index) => index % 2 === 0);
  return pieces
    .flatMap((piece) => (/:\/\/|@/.test(piece) ? [piece] : piece.split(/[,;\n]/)))
    .flatMap((piece) => splitAfterUrl(piece.trim()))
    .filter((piece) => piece !== '');
}

function shown(text: string): string {
  const scheme = URL_PARTS.exec(text)?.[1];
  if (scheme !== undefined) return `the ${scheme}:// URL`;
  return /[@=]|:\/|:.*[^\d\]:]/s.test(text) ? 'the value' : quote(text);
}

function read(raw: RawSetting, findings: Findings): readonly (WaitTarget | undefined)[] {
  if (findings.isFull) return [undefined];
  if ('items' in raw) return raw.items.flatMap((item) => read(item, findings));
  if ('entries' in raw) return [findings.problem(raw.where, 'found a map. Write HOST:PORT with no space in it')];
  if (raw.text.length > LONGEST_TEXT) return [findings.problem(raw.where, 'the value is too long. Shorten it')];
  return (isBlank(raw) ? [] : split(unquote(raw.text))).map((text) => {
    try {
      return parseTarget(text);
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      return findings.problem(raw.where, `${shown(text)} ${error.message}`);
    }
  });
}

export const waitTargets: ValueType<readonly WaitTarget[]> = {
  isList: true,
  schema: { anyOf: [{ type: 'array', items: { type: 'string' } }, { type: 'string' }] },
  print: (targets) => targets.map(({ name }) => name).join(',') || 'none',
  read(raw: RawSetting, findings: Findings): readonly WaitTarget[] | undefined {
    const targets = read(raw, findings);
    return targets.every((target) => target !== undefined) ? targets : undefined;
  },
};
