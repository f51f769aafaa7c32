// Finds the command as execvp does, and works out why it would not start.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import type { Exit } from '../core/instance/state.ts';
import { attempt, causeOf, codeOf } from '../system/errors.ts';
import { readStart } from '../system/files.ts';
import { type Bytes, toText, valueOf } from '../system/launch.ts';

export interface Command {
  readonly arguments: readonly Bytes[];
  readonly environment: readonly Bytes[];
}

const DEFAULT_PATH = '/bin:/usr/bin';
const WINDOWS_LINE_ENDS = 'its #! line has Windows (CRLF) line ends. Convert the file to LF, as dos2unix does';
const TRANSIENT: ReadonlySet<string | undefined> = new Set(['EAGAIN', 'ENOMEM', 'EMFILE', 'ENFILE', 'ETXTBSY']);

export function candidatePaths({ arguments: [program = ''], environment }: Command): readonly Bytes[] {
  if (program === '' || program.includes('/')) return [program];
  const directories = (valueOf(environment, 'PATH') ?? DEFAULT_PATH).split(':');
  return directories.map((directory) => (directory === '' ? program : `${directory}/${program}`));
}

/** For reports, which must not show arguments: not even those that were mistaken for part of the name. */
export function programName({ arguments: [program = ''] }: Command): string {
  const text = toText(program);
  const firstWord = text.trim().split(/\s|(?<==)/)[0] ?? '';
  const isOneName = firstWord === text || existsSync(text);
  const name = (isOneName ? text : firstWord).replace(/^.*\/(?=.)/s, '');
  return name.slice(0, 100) || '""';
}

function whyNotFound(file: Buffer): string {
  const start = attempt(() => readStart(file, 256).toString()) ?? '';
  const [, interpreter, carriageReturn] = /^#![ \t]*(\S+)(\r)?/.exec(start) ?? [];
  if (carriageReturn) return WINDOWS_LINE_ENDS;
  if (interpreter)
    return `its interpreter ${interpreter} was not found or cannot start. Install it, or change the #! line`;
  return "its dynamic loader is missing: it was built for another C library. Use a build for this image's";
}

function whyDenied(file: Buffer): string {
  if (attempt(() => statSync(file).isDirectory())) return 'it is a directory. Name a program';
  if (attempt(() => accessSync(file, constants.X_OK) ?? true))
    return 'its interpreter is not executable. Check the #! line';
  return 'it is not executable: permission denied. Run chmod +x on it, and check that its volume is not mounted noexec';
}

function diagnose(command: Command, error: unknown): readonly [number, string] {
  const program = command.arguments[0] ?? '';
  const file = candidatePaths(command)
    .map((path) => Buffer.from(path, 'latin1'))
    .find((path) => existsSync(path));
  const code = codeOf(error);
  if (code === 'ENOENT' && file) return [127, whyNotFound(file)];
  if (code === 'ENOENT' || code === 'ENOTDIR' || (code === 'EACCES' && !file && !program.includes('/'))) {
    if (/^\w+=/.test(program)) return [127, 'it was not found, and looks like an assignment. Put env in front of it'];
    if (/\s/.test(program))
      return [127, 'it was not found, and its name has a space. Give each argument as its own word'];
    return [
      127,
      program.includes('/')
        ? 'the file was not found. Check its path'
        : 'it was not found on PATH. Install it, or give its full path',
    ];
  }
  if (code === 'EACCES')
    return [126, file ? whyDenied(file) : 'permission to enter its directory was denied. Check the mode'];
  if (code === 'ENOEXEC')
    return [126, 'it was built for another CPU, or is a script with no #! line and there is no /bin/sh'];
  if (code === 'EAGAIN') return [126, 'fork failed: too many processes (EAGAIN). Raise the limit on processes'];
  return [126, causeOf(error)];
}

export function startFailure(command: Command, error: unknown): Exit {
  const [exitCode, message] = diagnose(command, error);
  return { exitCode, signal: null, startError: { message, transient: TRANSIENT.has(codeOf(error)) } };
}

/**
 * The kernel does start a script whose first line is `#!/usr/bin/env missing` or ends in CR; env then exits 127, and
 * would be retried in vain. This finds that out beforehand.
 */
export function doomedByEnv(command: Command): Exit | undefined {
  const isRunnable = (path: Buffer): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() === true;
  const find = (program: Bytes): Buffer | undefined =>
    candidatePaths({ ...command, arguments: [program] })
      .map((path) => Buffer.from(path, 'latin1'))
      .find((path) => attempt(() => isRunnable(path) && (accessSync(path, constants.X_OK) ?? true)));
  const script = find(command.arguments[0] ?? '');
  const start = script && attempt(() => readStart(script, 256).toString('latin1'));
  const [, interpreter] = /^#![ \t]*(?:\/usr)?\/bin\/env[ \t]+([\w.+][\w.+-]*\r?)[ \t]*\n/.exec(start ?? '') ?? [];
  if (interpreter === undefined || find(interpreter)) return undefined;
  const message = interpreter.endsWith('\r')
    ? WINDOWS_LINE_ENDS
    : `its interpreter ${interpreter} was not found on PATH. Install it, or change the #! line`;
  return { exitCode: 127, signal: null, startError: { message, transient: false } };
}
