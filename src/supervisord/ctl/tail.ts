// supervisorctl's tail and maintail.
import { print } from '../../system/stdio.ts';
import { Fault } from '../faults.ts';
import { ask } from './client.ts';
import { exchange } from './http.ts';
import type { Action, Session } from './session.ts';
import { failWithUsage } from './usage.ts';

const DEFAULT_AMOUNT = '-1600';

interface Log {
  /** What messages call it. */
  readonly name: string;
  readonly route: string;
  readonly method: string;
  readonly operands: readonly string[];
}

/** Ctrl-C ends only the action, so that the shell goes back to its prompt. */
async function follow(session: Session, route: string): Promise<void> {
  const ctrlC = new AbortController();
  const interrupt = (): void => ctrlC.abort();
  process.once('SIGINT', interrupt);
  session.say('==> Press Ctrl-C to exit <==');
  try {
    await exchange(session.server, route, null, (piece) => print(1, piece), ctrlC.signal);
  } catch (error) {
    if (!ctrlC.signal.aborted) throw error;
  } finally {
    process.off('SIGINT', interrupt);
  }
  if (ctrlC.signal.aborted) session.say('');
}

/** `amount` is `-f` or `-BYTES`. */
async function show(session: Session, { name, route, method, operands }: Log, amount: string): Promise<void> {
  if (amount === '-f') return follow(session, route);
  if (!/^-\d{1,9}$/.test(amount)) return session.fail(`Error: bad argument ${amount}`);
  const text = await ask<string>(session.server, method, ...operands, Number(amount), 0);
  if (!(text instanceof Fault)) return session.say(text);
  session.failWith(text, {
    NO_FILE: `${name}: ERROR (no log file)`,
    FAILED: `${name}: ERROR (unknown error reading log)`,
    BAD_NAME: `${name}: ERROR (no such process name)`,
  });
}

export const tail: Action = async (session, words) => {
  if (!(await session.isUp())) return;
  if (words.length < 1 || words.length > 3)
    return failWithUsage(session, 'tail', `too ${words.length < 1 ? 'few' : 'many'} arguments`);
  const [amount = DEFAULT_AMOUNT, name, ...rest] = words[0]?.startsWith('-') ? words : [undefined, ...words];
  if (name === undefined) return session.fail('Error: tail requires process name');
  const stream = rest.at(-1)?.toLowerCase() ?? 'stdout';
  if (stream !== 'stdout' && stream !== 'stderr') return session.fail(`Error: bad channel '${stream}'`);
  const method = stream === 'stdout' ? 'readProcessStdoutLog' : 'readProcessStderrLog';
  await show(
    session,
    { name, route: `/logtail/${encodeURIComponent(name)}/${stream}`, method, operands: [name] },
    amount,
  );
};

export const maintail: Action = async (session, [amount = DEFAULT_AMOUNT, ...rest]) => {
  if (!(await session.isUp())) return;
  if (rest.length > 0) return failWithUsage(session, 'maintail', 'too many arguments');
  await show(session, { name: 'supervisord', route: '/mainlogtail', method: 'readLog', operands: [] }, amount);
};
