// The `supervisord` command: all that it does before it supervises as runagain does.
import { writeFileSync } from 'node:fs';
import type { Context } from '../cli/context.ts';
import type { Invocation } from '../cli/settings.ts';
import type { StandIn } from '../config/sources/supervisord/main-section.ts';
import { lookUpUser } from '../process/spawn/user.ts';
import { attempt, causeOf, codeOf, Refusal } from '../system/errors.ts';
import { toText } from '../system/launch.ts';
import { print } from '../system/stdio.ts';
import { isInBackground, reportToForeground, startInBackground } from '../supervisord/daemon/background.ts';
import { readFlags } from '../supervisord/daemon/flags.ts';
import type { Refusing } from './refuse.ts';

const EXIT_USAGE = 2;

/** `ps` shows the whole command line, and `pgrep` and `pidof` go by the name alone. */
function showName(programPath: string, words: readonly string[]): void {
  const title = [programPath, ...words].join(' ');
  // A title also sets the name, to its first 15 bytes.
  process.title = title;
  if (attempt(() => writeFileSync('/proc/self/comm', 'supervisord') ?? true) === undefined)
    process.title = 'supervisord';
}

function becomeUser(name: string): void {
  const user = lookUpUser(name);
  if (typeof user === 'string') throw new Refusal(`user: ${user}`);
  const { uid, gid, groups } = user;
  if (uid === process.getuid?.()) return;
  try {
    process.setgroups?.(groups);
    process.setgid?.(gid);
    process.setuid?.(uid);
  } catch (error) {
    const fix = 'Start the container as root, with CAP_SETUID and CAP_SETGID, or drop the setting';
    throw new Refusal(`Can't drop privilege to the user with uid ${uid}: ${causeOf(error)}. ${fix}`);
  }
}

/** As in supervisord, `directory` and `umask` count only in the background. */
function settle({ plan: { supervisord } }: Invocation, inBackground: boolean): void {
  if (supervisord?.user) becomeUser(supervisord.user);
  if (!supervisord || !inBackground) return;
  process.umask(supervisord.umask);
  if (supervisord.directory !== null) process.chdir(supervisord.directory);
}

/** Returns only in the process that is to supervise, or to refuse the invocation's problems. */
export function prepare(
  { addon, launch }: Context,
  programPath: string,
  read: (standIn: StandIn) => Invocation,
): { readonly invocation: Invocation; readonly refusing: Refusing } {
  const inBackground = isInBackground(launch);
  const words = launch.arguments.slice(Number(inBackground)).map(toText);
  const tell = (problems: readonly string[]): void => {
    if (inBackground) return reportToForeground(problems);
    print(2, `${problems.map((each) => `Error: ${each}\n`).join('')}For help, use ${programPath} -h\n`);
  };
  const exitAfter = (problems: readonly string[]): never => {
    if (problems.length > 0) tell(problems);
    process.exit(problems.length > 0 ? EXIT_USAGE : 0);
  };

  showName(programPath, words);
  try {
    const flags = readFlags(words, programPath);
    if (typeof flags === 'string') process.exit(print(1, flags) ? 0 : 1);
    const invocation = read(flags);
    const { findings, plan } = invocation;
    const prepared = { invocation, refusing: { tell, exitCode: EXIT_USAGE } };
    if (findings.problems.length > 0 || typeof addon === 'string') return prepared;
    if (plan.supervisord?.nodaemon === false && !inBackground) {
      for (const warning of findings.warnings) print(2, `runagain: warning: ${warning}\n`);
      exitAfter(startInBackground(addon, launch, programPath));
    }
    settle(invocation, inBackground);
    return prepared;
  } catch (error) {
    if (!(error instanceof Error) || (!(error instanceof Refusal) && codeOf(error) === undefined)) throw error;
    return exitAfter([error.message]);
  }
}
