// Works out why a command would not start.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { toBytes } from '../../config/values/bytes.ts';
import { suggestionFor } from '../../config/values/nearest.ts';
import type { Program } from '../../config/plan/plan.ts';
import { SUBCOMMAND_NAMES } from '../../config/subcommands.ts';
import type { Exit } from '../../core/instance/state.ts';
import { attempt, causeOf, codeOf, systemError } from '../../system/errors.ts';
import { readStart } from '../../system/files.ts';
import type { Bytes } from '../../system/launch.ts';
import { type Command, candidatePaths } from './command.ts';
import { failureOf } from './spawn-request.ts';

const WINDOWS_LINE_ENDS = 'its #! line has Windows (CRLF) line ends. Convert the file to LF, as dos2unix does';
const TRANSIENT: ReadonlySet<string | undefined> = new Set(['EAGAIN', 'ENOMEM', 'EMFILE', 'ENFILE', 'ETXTBSY']);

/** The paths that were tried, as seen from our own directory. */
function triedPaths(command: Command): readonly Buffer[] {
  const base = command.directory ? `${toBytes(command.directory)}/` : '';
  return candidatePaths(command).map((path) => Buffer.from(path.startsWith('/') ? path : base + path, 'latin1'));
}

function tried({ arguments: [program], hasOwnPath }: Command, path: Buffer | string | undefined): string {
  return hasOwnPath && !program?.includes('/') ? '' : ` (tried ${String(path)})`;
}

function whyAbsent(command: Command): string {
  const program = command.arguments[0] ?? '';
  // Such a name may hold arguments or a secret, so it is not repeated.
  if (/^\w+=/.test(program)) return 'it was not found, and looks like an assignment. Put env in front of it';
  if (/\s/.test(program)) return 'it was not found, and its name has a space. Give each argument as its own word';
  if (program.includes('/')) return `the file was not found. Check its path${tried(command, triedPaths(command)[0])}`;
  const meant = suggestionFor(program, SUBCOMMAND_NAMES);
  const guess = program.length > 2 && meant ? `. Did you mean runagain ${meant}?` : '';
  return `it was not found on PATH. Install it, or give its full path${guess}`;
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

function whyUnusable(code: string | undefined, file: Buffer): string | undefined {
  if (code === 'ENOENT') return whyNotFound(file);
  if (code === 'EACCES') return whyDenied(file);
  return code === 'ENOEXEC'
    ? 'it was built for another CPU, or is a script with no #! line and there is no /bin/sh'
    : undefined;
}

function diagnose(command: Command, error: unknown): readonly [number, string] {
  const code = codeOf(error);
  if (code === 'EAGAIN')
    return [126, 'fork failed: too many processes (EAGAIN). Raise the limit on processes (--pids-limit, ulimit -u)'];
  const paths = triedPaths(command);
  const file = paths.find((path) => existsSync(path));
  const why = file && whyUnusable(code, file);
  if (why) return [code === 'ENOENT' ? 127 : 126, `${why}${tried(command, file)}`];
  const wasSearchedFor = !command.arguments[0]?.includes('/');
  if (code === 'ENOENT' || code === 'ENOTDIR' || (code === 'EACCES' && wasSearchedFor))
    return [127, whyAbsent(command)];
  if (code === 'EACCES')
    return [126, `permission to enter its directory was denied. Check the mode${tried(command, paths[0])}`];
  return [126, causeOf(error)];
}

export function startFailure(command: Command, error: unknown): Exit {
  const [exitCode, message] = diagnose(command, error);
  return { exitCode, signal: null, startError: { message, transient: TRANSIENT.has(codeOf(error)) } };
}

/** For the negative result of a spawn request. */
export function spawnFailure(command: Command, result: number): Exit {
  const { step, errno } = failureOf(result);
  if (step === 'exec') return startFailure(command, systemError(errno));
  const cause = causeOf(systemError(errno));
  const message = {
    directory: `cannot enter its directory ${command.directory}: ${cause}. Create it, or check its mode`,
    user: `cannot become its user: ${cause}`,
    keeper: `its keeper process could not be started, or was killed: ${cause}`,
    stdin: `the pipe for its stdin could not be made: ${cause}. Raise ulimit -n`,
  }[step];
  return { exitCode: 126, signal: null, startError: { message, transient: step !== 'directory' } };
}

export function refusedStart({ startRefusal: message }: Program): Exit | undefined {
  return message === null ? undefined : { exitCode: 127, signal: null, startError: { message, transient: false } };
}

/**
 * The kernel does start a script whose first line is `#!/usr/bin/env missing` or ends in CR; env then exits 127, and
 * would be retried in vain. This finds that out beforehand.
 */
export function doomedByEnv(command: Command): Exit | undefined {
  const isRunnable = (path: Buffer): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() === true;
  const find = (program: Bytes): Buffer | undefined =>
    triedPaths({ ...command, arguments: [program] }).find((path) =>
      attempt(() => isRunnable(path) && (accessSync(path, constants.X_OK) ?? true)),
    );
  const script = find(command.arguments[0] ?? '');
  const start = script && attempt(() => readStart(script, 256).toString('latin1'));
  if (!start?.startsWith('#!')) return undefined;
  const [, interpreter] = /^#![ \t]*(?:\/usr)?\/bin\/env[ \t]+([\w.+][\w.+-]*\r?)[ \t]*\n/.exec(start) ?? [];
  if (interpreter === undefined || find(interpreter)) return undefined;
  const message = interpreter.endsWith('\r')
    ? WINDOWS_LINE_ENDS
    : `its interpreter ${interpreter} was not found on PATH. Install it, or change the #! line`;
  return {
    exitCode: 127,
    signal: null,
    startError: { message: `${message}${tried(command, script)}`, transient: false },
  };
}
