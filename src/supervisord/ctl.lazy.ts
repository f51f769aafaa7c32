// Our supervisorctl. It prints the real one's lines and gives its exit codes, against our server or the real one.
import type { Addon } from '../system/addon.ts';
import { causeOf, codeOf, Refusal } from '../system/errors.ts';
import { type Bytes, readLaunch, toText } from '../system/launch.ts';
import { closeHungUpTerminalsAtExit, print } from '../system/stdio.ts';
import { add, avail, reload, remove, reread, shutdown, update } from './ctl/groups.ts';
import { HttpError, type Server } from './ctl/http.ts';
import { readOptions } from './ctl/options.ts';
import { clear, restart, signal, start, stop } from './ctl/processes.ts';
import { type Action, EXIT, Session } from './ctl/session.ts';
import { runShell } from './ctl/shell.ts';
import { pid, status, version } from './ctl/status.ts';
import { maintail, tail } from './ctl/tail.ts';
import { failWithUsage, help } from './ctl/usage.ts';

const WITH_WORDS = { status, start, stop, restart, signal, pid, tail, maintail, clear, update, add, remove };
const WITHOUT_WORDS = { reread, avail, reload, shutdown, version };
const ACTIONS: ReadonlyMap<string, Action> = new Map(Object.entries({ ...WITH_WORDS, ...WITHOUT_WORDS }));

function explain(session: Session, error: unknown): void {
  const { url } = session.server;
  if (error instanceof HttpError && error.status === 401) {
    session.say('Server requires authentication');
    session.fail('error: the username or password is missing or wrong. Give -u and -p, or set them in [supervisorctl]');
  } else if (codeOf(error) === 'EACCES') {
    session.fail(
      `error: ${url}: permission denied. Run as the socket's owner, or set chown or chmod in [unix_http_server]`,
    );
  } else {
    session.fail(`error: ${url}: ${causeOf(error)}`);
  }
}

async function carryOut(server: Server, [action = '', ...words]: readonly string[]): Promise<number> {
  const session = new Session(server);
  const act = ACTIONS.get(action);
  try {
    if (action === 'fg') session.fail('Error: this supervisorctl has no fg. Use tail -f');
    else if (!act) session.fail(`*** Unknown syntax: ${[action, ...words].join(' ')}`);
    else if (action in WITHOUT_WORDS && words.length > 0)
      failWithUsage(session, action, `${action} accepts no arguments`);
    else await act(session, words);
  } catch (error) {
    explain(session, error);
  }
  return session.exitCode;
}

/** Resolves to the exit code. `programPath` is the path that we were run by, where the search for the file begins. */
export async function supervisorctl(
  args: readonly Bytes[],
  environment: readonly Bytes[],
  programPath: string,
): Promise<number> {
  try {
    const options = readOptions(args.map(toText), environment, programPath);
    if (options?.words.length) return await carryOut(options.server, options.words);
    // As with the real one, the shell exits 0 whatever its actions did.
    if (options) await runShell(options.prompt, (words) => carryOut(options.server, words));
    else print(1, `${help()}\n`);
    return 0;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    print(2, `Error: ${error.message}\nFor help, use ${programPath} -h\n`);
    return EXIT.badArguments;
  }
}

/** Starts in main.ts's place, since a health check should not pay for loading the supervisor. */
export async function main(addon: Addon | string): Promise<void> {
  closeHungUpTerminalsAtExit();
  process.title = 'supervisorctl';
  const launch = readLaunch();
  if (typeof addon !== 'string') addon.releaseSignals();
  process.exit(await supervisorctl(launch.arguments, launch.environment, process.env.RUNAGAIN_LAUNCH_PATH ?? ''));
}
