// What can be learnt about a worker's app without running it: its arguments, its variables and its files.
import type { Machine } from '../plan/machine.ts';
import type { Program } from '../plan/plan.ts';
import { lookupIn, variablesOf } from '../plan/run-variables.ts';
import { toBytes, toText } from '../values/bytes.ts';
import { LARGEST_FILE } from '../values/limits.ts';
import type { Arguments } from './arguments.ts';
import type { RealCommand } from './real-command.ts';

export type Variable = (name: string) => string | undefined;

export interface App {
  /** Those after the worker's subcommand. There are none if a script hides the command. */
  readonly arguments: Arguments;
  /** The worker's first word, such as `/app/artisan`. It is empty if a script hides the command. */
  readonly path: string;
  /** As a run would find it. */
  readonly variable: Variable;
  /** A relative path starts at the program's directory. Null if there is no such file, or it cannot be read. */
  readonly readText: (path: string) => string | null;
  /** The variables in a dotenv file, of which a missing one has none. */
  readonly readDotenv: (path: string) => Variable;
}

/** Thrown when something about the worker is not certain. The message is a clause that says why. */
export class Uncertain extends Error {}

/** The answer, or why there is none. */
export function attempt<T>(find: () => T): T | Uncertain {
  try {
    return find();
  } catch (error) {
    if (error instanceof Uncertain) return error;
    throw error;
  }
}

export const joinPath = (directory: string | null, path: string): string =>
  path.startsWith('/') || !directory || directory === '.' ? path : `${directory}/${path}`;

export const directoryOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0));

/** `$NAME`, `${NAME}` and `${NAME:-default}`. An unset one stays as it is written, which marks the text as uncertain. */
export function fillIn(text: string, variable: Variable): string {
  return text.replace(
    /\$(?:(\w+)|\{(\w+)(?::-([^}$]*))?\})/g,
    (written, plain?: string, braced?: string, otherwise?: string) => {
      const value = variable(plain ?? braced ?? '');
      return (otherwise === undefined ? value : value || otherwise) ?? written;
    },
  );
}

export function surroundingsOf(
  program: Program,
  { assignments }: RealCommand,
  machine: Machine,
): Pick<App, 'variable' | 'readText' | 'readDotenv'> {
  const { directory } = program.recipe;
  const asText = (bytes: string | undefined): string | undefined => bytes && toText(bytes);
  const ofRuns = variablesOf(program, (name) => machine.variable(name));
  const inherited: Variable = (name) => asText(ofRuns(toBytes(name)));
  const assigned = (assignments ?? []).map((entry) => fillIn(toText(entry), inherited));
  const dotenvs = new Map<string, ReturnType<Machine['readEnvFile']>>();
  return {
    variable: lookupIn(assigned, inherited),
    readText(path: string): string | null {
      const whole = joinPath(directory, path);
      const bytes = machine.isFile(whole) ? machine.readFile(whole, LARGEST_FILE) : '';
      return typeof bytes === 'string' ? null : new TextDecoder().decode(bytes);
    },
    readDotenv(path: string): Variable {
      const whole = joinPath(directory, path);
      // Asking first spares an app with no such file the loading of the library.
      const reading = dotenvs.get(path) ?? (machine.isFile(whole) ? machine.readEnvFile(whole) : '');
      dotenvs.set(path, reading);
      return (name) => (typeof reading === 'string' ? undefined : asText(reading.values.get(name)));
    },
  };
}

export interface RedisParts {
  readonly isSecure: boolean;
  /** A name, an address, or the path of a socket. */
  readonly host: string;
  readonly port: string;
  readonly user: string;
  readonly password: string;
  readonly database: string;
}

/** In the form of --backlog-url. */
export function redisUrlOf({ isSecure, host, port, user, password, database }: RedisParts): string {
  const login = { ...(user && { username: user }), ...(password && { password }) };
  const query = new URLSearchParams({ ...login, ...(host.startsWith('/') && { db: database }) }).toString();
  const name = /:.*:/.test(host) && !host.startsWith('[') ? `[${host}]` : host;
  const place = host.startsWith('/')
    ? `unix://${encodeURI(host)}`
    : `redis${isSecure ? 's' : ''}://${name}:${port}/${database}`;
  return query === '' ? place : `${place}?${query}`;
}
