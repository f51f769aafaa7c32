// [unix_http_server] and [inet_http_server].
import { BadValue, type Findings } from '../../values/raw-setting.ts';
import type { Credentials, InetServer, UnixServer } from '../../plan/supervisord/plan.ts';
import type { SectionReader } from './section.ts';
import * as values from './values.ts';

function credentialsOf(section: SectionReader, findings: Findings): Credentials {
  if (!section.entry('username') !== !section.entry('password')) {
    findings.problem(section.where, `[${section.header}] has only one of username and password. Give both, or neither`);
  }
  return {
    username: section.value('username', values.anything) ?? null,
    password: section.value('password', values.anything) ?? null,
  };
}

function owner(text: string): string {
  if (!/^[^\s:]+(:[^\s:]+)?$/.test(text)) throw new BadValue('is not USER or USER:GROUP. Write it like app:app');
  return text;
}

function required<T>(
  section: SectionReader,
  key: string,
  parse: (text: string) => T,
  findings: Findings,
): T | undefined {
  if (section.entry(key)) return section.value(key, parse);
  return findings.problem(section.where, `[${section.header}] has no ${key}. Add a line ${key}=…`);
}

export function unixServerOf(
  section: SectionReader,
  pathOf: (text: string) => string,
  findings: Findings,
): UnixServer | null {
  const path = required(section, 'file', pathOf, findings);
  const rest = {
    mode: section.value('chmod', values.umask) ?? 0o700,
    owner: section.value('chown', owner) ?? null,
    ...credentialsOf(section, findings),
  };
  return path === undefined ? null : { path, ...rest };
}

export function inetServerOf(section: SectionReader, findings: Findings): InetServer | null {
  const address = required(section, 'port', values.hostAndPort, findings);
  const credentials = credentialsOf(section, findings);
  if (!address) return null;
  if (!credentials.username || !credentials.password) {
    const isLocal = /^(localhost|127\.[\d.]+|\[?::1\]?)$/.test(address.host ?? '');
    const who = isLocal ? 'any process in this container or its pod' : 'anyone who can reach this container';
    const harm = `port ${address.port} has no password, so ${who} can stop its programs and read their logs`;
    findings.warning(section.where, `${harm}. Set username and password, or use [unix_http_server]`);
  }
  return { ...address, ...credentials };
}

export function serverUrlOf(unix: UnixServer | null, inet: InetServer | null): string | null {
  if (unix) return `unix://${unix.path}`;
  if (!inet) return null;
  const host = inet.host ?? 'localhost';
  return `http://${host.includes(':') && !host.startsWith('[') ? `[${host}]` : host}:${inet.port}`;
}
