// The arguments and environment that runagain was given. They are held as latin1 strings, one character a byte, so
// that what is not UTF-8 reaches the command unchanged.
import { closeSync, fstatSync } from 'node:fs';
import { toBytes, toText } from '../config/values/bytes.ts';
import type { EnvironmentBindings } from './bindings/environment.ts';
import { readInto } from './files.ts';

export type Bytes = string;

export interface Launch {
  readonly arguments: readonly Bytes[];
  /** `NAME=value` entries. */
  readonly environment: readonly Bytes[];
  /** A signal that the npm command's script caught before the launcher had started. */
  readonly earlySignal: number | null;
  /** The npm command's shell has had its way with the environment, and that could not be undone. */
  readonly alteredByShell: boolean;
}

const PRIVATE_PREFIX = 'RUNAGAIN_LAUNCH_';

export { toBytes, toText };

export function valueOf(environment: readonly Bytes[], name: string): Bytes | undefined {
  return environment.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);
}

export function toTextMap(environment: readonly Bytes[]): Map<string, string> {
  const entries = environment.map(toText).filter((entry) => entry.indexOf('=') > 0);
  return new Map(entries.map((entry) => [entry.slice(0, entry.indexOf('=')), entry.slice(entry.indexOf('=') + 1)]));
}

function split(strings: Buffer): Bytes[] {
  return strings.toString('latin1').split('\0').slice(0, -1);
}

function received(): Pick<Launch, 'arguments' | 'environment'> {
  const saved = process.env.RUNAGAIN_LAUNCH_FD;
  if (saved === undefined) {
    const environment = Object.entries(process.env).map(([name, value]) => toBytes(`${name}=${value}`));
    return { arguments: process.argv.slice(2).map(toBytes), environment };
  }
  const fd = Number(saved);
  const [count, ...strings] = split(readInto(fd, Buffer.allocUnsafe(fstatSync(fd).size), 0));
  closeSync(fd);
  return { arguments: strings.slice(0, Number(count)), environment: strings.slice(Number(count)) };
}

export function readLaunch(): Launch {
  const { arguments: given, environment } = received();
  const fromScript = (name: string): Bytes | undefined => valueOf(environment, PRIVATE_PREFIX + name);
  const original = fromScript('ENVIRON');
  const nodeOptions = fromScript('NODE_OPTIONS');
  const asReceived = environment.filter((entry) => !entry.startsWith(PRIVATE_PREFIX));
  if (nodeOptions) asReceived.push(`NODE_OPTIONS=${nodeOptions}`);
  return {
    arguments: given,
    environment: original?.startsWith('=') ? split(Buffer.from(original.slice(1), 'base64')) : asReceived,
    earlySignal: Number(fromScript('SIGNAL')) || null,
    alteredByShell: original === '',
  };
}

/** Makes /proc/PID/environ hold the container's variables, where scripts look for them. Node keeps its own. */
export function showEnvironment(addon: EnvironmentBindings, { environment }: Launch): void {
  const room = addon.environmentRoom();
  const variables = environment.map((entry) => `${entry}\0`).join('');
  // The size is fixed, and an empty entry would upset `export` and `env`. Shells set `_` anew, so it does no harm.
  const filler = variables.length === room ? '' : `${'_='.padEnd(room - variables.length - 1, '_')}\0`;
  addon.showEnvironment(Buffer.from(variables + filler, 'latin1'));
}
