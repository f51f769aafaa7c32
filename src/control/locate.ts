// Finds the supervisor that `status` and `logs` are asked about.
import { constants } from 'node:fs';
import { resolve } from 'node:path';
import { afterDeath, type Status } from '../report/status.ts';
import { attempt, Refusal } from '../system/errors.ts';
import { withFile } from '../system/files.ts';
import { isOurOwn } from '../store/claim.ts';
import { defaultDirectory, fallbackDirectory } from '../store/default-directory.ts';
import { lockPath, statePath } from '../store/layout.ts';
import type { Locks } from '../store/locks.ts';
import { describeNewer, readState, type Stored } from '../store/state-file.ts';
import { type Answer, ask, isOfThisContainer, socketsHere } from './status-socket.ts';

export function isInUse(directory: string, locks: Locks): boolean {
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  return attempt(() => withFile(lockPath(directory), flags, (fd) => locks.isHeld(fd))) ?? false;
}

export function storedIn(directory: string): Stored {
  const reading = readState(directory);
  switch (reading.kind) {
    case 'stored':
      return reading.stored;
    case 'newer':
      throw new Refusal(describeNewer(directory, reading.version));
    case 'corrupt':
      throw new Refusal(`${statePath(directory)} is corrupt. A supervisor replaces it when it next saves`);
    case 'absent':
      throw new Refusal(`no supervisor has left its state in ${directory}. Check --state-dir`);
  }
}

async function statusIn(directory: string, locks: Locks): Promise<Status> {
  const inUse = isInUse(directory, locks);
  const { status, socket } = storedIn(directory);
  if (!inUse) return afterDeath(status);
  const answer = socket === null ? 'unreachable' : await ask(socket);
  if (answer === 'silent') return { ...status, live: false, ready: false };
  if (answer !== 'unreachable') return answer.status;
  // It has just died, or it runs in another network namespace, where only its lock vouches for it.
  return isInUse(directory, locks) ? status : afterDeath(storedIn(directory).status);
}

export interface Hints {
  /** The only place to look. */
  readonly named: string | undefined;
  /** Where a variable says the state is. The supervisor's flags may have overridden that. */
  readonly fallback: string | undefined;
  readonly temporaryDirectory: string | undefined;
}

export async function locate({ named, fallback, temporaryDirectory }: Hints, locks: Locks): Promise<Answer> {
  const answerFrom = async (stateDir: string): Promise<Answer> => ({
    status: await statusIn(stateDir, locks),
    stateDir,
  });
  if (named !== undefined) return answerFrom(resolve(named));

  const ownDefaults = [defaultDirectory(temporaryDirectory), fallbackDirectory()].filter(isOurOwn);
  const likely = [...(fallback === undefined ? [] : [resolve(fallback)]), ...ownDefaults].filter(
    (directory) => attempt(() => readState(directory).kind) === 'stored',
  );
  // The containers of a pod may share /tmp.
  const inUse = likely.find((directory) => isInUse(directory, locks) && isOfThisContainer(storedIn(directory).socket));
  if (inUse) return answerFrom(inUse);
  const answers = await Promise.all(socketsHere().map(ask));
  const answer = answers.find((each) => typeof each === 'object');
  if (answer) return answer;
  if (answers.includes('silent')) throw new Refusal('the supervisor in this container is not answering');
  if (likely[0]) return answerFrom(likely[0]);
  throw new Refusal('no supervisor runs in this container. To read what one has left, give its --state-dir');
}
