// Reads supervisorctl's flags and the [supervisorctl] section of its file.
import { dirname, resolve } from 'node:path';
import { toText } from '../../config/values/bytes.ts';
import { textOfFile } from '../../config/sources/decode.ts';
import { LARGEST_FILE } from '../../config/values/limits.ts';
import { BadValue, Findings } from '../../config/values/raw-setting.ts';
import { expand } from '../../config/plan/supervisord/expand.ts';
import { entryOf, readIni, type Sections } from '../../config/plan/supervisord/ini.ts';
import { causeOf, codeOf, Refusal } from '../../system/errors.ts';
import { readStart } from '../../system/files.ts';
import { type Bytes, valueOf } from '../../system/launch.ts';
import { findDefaultConfig } from '../daemon/default-file.ts';
import { getopt } from '../daemon/getopt.ts';
import type { Server } from './http.ts';

const SECTION = 'supervisorctl';
const DEFAULT_URL = 'http://localhost:9001';
const UNEXPANDED_PASSWORD = 'cannot be expanded. Write %% for a percent sign, and set any variable that it names';

const FLAGS = [
  { long: 'configuration', short: 'c', value: 'FILE' },
  { long: 'serverurl', short: 's', value: 'URL' },
  { long: 'username', short: 'u', value: 'USER' },
  { long: 'password', short: 'p', value: 'PASSWORD' },
  { long: 'history_file', short: 'r', value: 'FILE' },
  { long: 'interactive', short: 'i' },
  { long: 'help', short: 'h' },
] as const;

export interface Options {
  readonly server: Server;
  /** The action and its operands. With none, actions are read from stdin. */
  readonly words: readonly string[];
  readonly prompt: string;
}

export const wordsOf = (line: string): readonly string[] => line.split(/\s+/).filter(Boolean);

function bytesOf(path: string): Buffer {
  try {
    return readStart(path, LARGEST_FILE + 1);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') throw new Refusal(`could not find config file ${path}`);
    throw new Refusal(`could not read config file ${path}: ${causeOf(error)}`);
  }
}

/** Like the real supervisorctl, it follows no [include]. */
function readSection(path: string, environment: readonly Bytes[]): (key: string) => string | undefined {
  const findings = new Findings();
  const sections: Sections = new Map();
  const text = textOfFile(path, bytesOf(path), findings) ?? '';
  readIni(text, { name: path, here: dirname(resolve(path)) }, sections, findings);
  if (findings.problems.length > 0) throw new Refusal(findings.problems.join('\n'));
  if (!sections.has(SECTION)) throw new Refusal('.ini file does not include supervisorctl section');
  return (key) => {
    const entry = entryOf(sections, SECTION, key);
    try {
      return entry && toText(expand(entry, { names: {}, variable: (name) => valueOf(environment, name) }));
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      // The message would quote a part of the value.
      const why = key === 'password' ? UNEXPANDED_PASSWORD : error.message;
      throw new Refusal(`${entry?.where}: the value ${why}`);
    }
  };
}

function checkedUrl(url: string): string {
  if (url.startsWith('unix://')) return url;
  // A login in the URL is never sent, and messages show the URL.
  if (url.startsWith('http://') && URL.canParse(url)) return url.replace(/\/\/[^/?#]*@/, '//');
  // The URL is not repeated, since it may hold a password.
  throw new Refusal('the serverurl is neither unix://PATH nor http://HOST:PORT');
}

/** Null if only the help is wanted. Throws a Refusal for a mistake. */
export function readOptions(
  args: readonly string[],
  environment: readonly Bytes[],
  programPath: string,
): Options | null {
  const { options, rest } = getopt(args, FLAGS);
  const flag = (long: string): string | undefined => options.findLast(({ spec }) => spec.long === long)?.text;
  const words = wordsOf(rest.join(' '));
  if (flag('help') !== undefined || words[0] === 'help') return null;
  const path = flag('configuration') ?? findDefaultConfig(programPath);
  const inFile = path === undefined ? (): undefined => undefined : readSection(path, environment);
  const fileUrl = (): string | undefined =>
    inFile('serverurl')?.replace(/(?<=^unix:\/\/).*/s, (socket) => resolve(socket));
  const server = {
    url: checkedUrl(flag('serverurl') ?? fileUrl() ?? DEFAULT_URL),
    username: flag('username') ?? inFile('username') ?? null,
    password: flag('password') ?? inFile('password') ?? null,
  };
  return { server, words, prompt: `${inFile('prompt') ?? 'supervisor'}> ` };
}
