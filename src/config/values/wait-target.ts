// The syntax of --wait-for. A URL may hold a password, so nothing of one is shown but its scheme, host and port.
import { parseWholeNumber } from './quantities.ts';
import { BadValue, type Findings, isBlank, quote, type RawSetting, templateOf, unquote } from './raw-setting.ts';
import { credentialsOf } from './redis-url.ts';
import type { ValueType } from './value-type.ts';

/** What a server must answer, once it has accepted a connection. */
export type Question =
  | { readonly protocol: 'none' }
  | { readonly protocol: 'http'; readonly resource: string }
  /** `credentials` are the arguments of AUTH. A Redis tells only those who have logged in that it is loading. */
  | { readonly protocol: 'redis'; readonly credentials: readonly string[] };

export interface WaitServer {
  readonly name: string;
  readonly address: { readonly path: string } | { readonly host: string; readonly port: number };
  readonly usesTls: boolean;
  readonly question: Question;
}

/** `name` is what reports show. It never holds a URL's credentials, path or query. */
export type WaitTarget =
  | WaitServer
  | { readonly name: string; readonly path: string }
  | { readonly name: string; readonly anyOf: readonly WaitTarget[] };

/** Whether connecting to it takes a lookup. */
export const isHostName = (address: WaitServer['address']): boolean =>
  'host' in address && !/^[\d.]+$|:/.test(address.host);

const SENTINEL_PORT = 26379;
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
const BEFORE_URL = new RegExp(`(?=[,;\\s]${SCHEME})`, 'i');
const BROKER_URL = /^(redis|valkey|sentinel|(py)?amqp)[^:]*:\/\//i;
const LONGEST_TEXT = 8192;

function usualPort(scheme: string): number | undefined {
  // A driver's name may follow, as in postgresql+psycopg.
  return scheme.includes('sentinel') ? SENTINEL_PORT : USUAL_PORTS.get(scheme.replace(/\+.*/, ''));
}

function placeOf(text: string, scheme: string | null): Pick<WaitServer, 'name' | 'address'> {
  const [, name, bracketed, portText] = HOST_AND_PORT.exec(text) ?? [];
  const host = name ?? bracketed;
  if (host === undefined || (scheme === null && portText === undefined)) {
    throw new BadValue('is not HOST:PORT, a URL with one host, or an absolute path. Write it like redis:6379');
  }
  const port = portText ? parseWholeNumber(portText, 1, 65535) : usualPort(scheme ?? '');
  if (port === undefined) throw new BadValue(`has no port, and none is usual for it. Write ${scheme}://HOST:PORT`);
  return { name: `${scheme === null ? '' : `${scheme}://`}${name ?? `[${host}]`}:${port}`, address: { host, port } };
}

function questionFor(scheme: string, login: string, rest: string): Question {
  // The password in a Sentinel's URL is its master's.
  if (scheme.includes('sentinel')) return { protocol: 'redis', credentials: [] };
  const { pathname, search, searchParams } = new URL(`http://host${rest}`);
  if (/^https?$/.test(scheme)) return { protocol: 'http', resource: pathname + search };
  const isRedis = /^(redis|valkey)s?(\+|$)/.test(scheme);
  return isRedis ? { protocol: 'redis', credentials: credentialsOf(login, searchParams) } : { protocol: 'none' };
}

// Not the URL class: it reads "redis://user:123/abc@host" as the host "user", which would show part of a password.
function parseTarget(text: string): WaitTarget {
  if (text.includes('\0')) throw new BadValue('has a NUL character. Remove it');
  if (text.startsWith('/')) return { name: text, path: text };
  const [, written, authority = '', rest = ''] = URL_PARTS.exec(text) ?? [];
  if (written === undefined) return { ...placeOf(text, null), usesTls: false, question: { protocol: 'none' } };
  if (rest.includes('@')) {
    throw new BadValue('has "@" after "/", "?" or "#". Percent-encode its password, or give just HOST:PORT');
  }
  const scheme = written.toLowerCase();
  const at = authority.lastIndexOf('@');
  const server = authority.slice(at + 1);
  const path = rest.replace(/[?#].*/s, '');
  const isSocketFile = server === '' && path !== '' && (/unix|socket/.test(scheme) || path.endsWith('.sock'));
  const question = questionFor(scheme, authority.slice(0, Math.max(at, 0)), rest);
  const usesTls = question.protocol !== 'none' && /^(https|rediss|valkeys)\b|\+(tls|ssl)/.test(scheme);
  return { ...(isSocketFile ? { name: path, address: { path } } : placeOf(server, scheme)), usesTls, question };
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

/** Each inner list is one target. Celery writes brokers that stand in for one another as `url1;url2`. */
function split(text: string): readonly (readonly string[])[] {
  if (text.toLowerCase() === 'none') return [];
  const groups: string[][] = [];
  let followsSemicolon = false;
  // The expression's group for the scheme takes every second place.
  for (const whole of text.split(BEFORE_URL).filter((_piece, index) => index % 2 === 0)) {
    const piece = whole.replace(/^[,;\s]+/, '');
    const parts = (/:\/\/|@/.test(piece) ? [piece] : piece.split(/[,;\n]/)).flatMap((part) =>
      splitAfterUrl(part.trim()),
    );
    followsSemicolon ||= whole.startsWith(';');
    for (const part of parts.filter(Boolean)) {
      const last = groups.at(-1);
      if (followsSemicolon && BROKER_URL.test(part) && BROKER_URL.test(last?.[0] ?? '')) last?.push(part);
      else groups.push([part]);
      followsSemicolon = false;
    }
    followsSemicolon = whole.trimEnd().endsWith(';');
  }
  return groups;
}

function shown(text: string): string {
  const scheme = URL_PARTS.exec(text)?.[1];
  if (scheme !== undefined) return `the ${scheme}:// URL`;
  return /[@=]|:\/|:.*[^\d\]:]/s.test(text) ? 'the value' : quote(text);
}

function readOne(text: string, raw: RawSetting, findings: Findings): WaitTarget | undefined {
  const template = templateOf(raw);
  try {
    const target = parseTarget(text);
    return { ...target, name: template ?? target.name };
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    return findings.problem(raw.where, `${template === undefined ? shown(text) : quote(template)} ${error.message}`);
  }
}

function read(raw: RawSetting, findings: Findings): readonly (WaitTarget | undefined)[] {
  if (findings.isFull) return [undefined];
  if ('items' in raw) return raw.items.flatMap((item) => read(item, findings));
  if ('entries' in raw) return [findings.problem(raw.where, 'found a map. Write HOST:PORT with no space in it')];
  if (raw.text.length > LONGEST_TEXT) return [findings.problem(raw.where, 'the value is too long. Shorten it')];
  return (isBlank(raw) ? [] : split(unquote(raw.text))).map((texts) => {
    const anyOf = texts.map((text) => readOne(text, raw, findings));
    if (!anyOf.every((target) => target !== undefined)) return undefined;
    return anyOf.length === 1 ? anyOf[0] : { name: templateOf(raw) ?? anyOf.map(({ name }) => name).join(';'), anyOf };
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
