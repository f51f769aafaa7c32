// Finds the supervisor that a subcommand is about.
import { constants, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { afterDeath } from '../report/status.ts';
import type { Addon } from '../system/addon.ts';
import { attempt, Refusal } from '../system/errors.ts';
import { withFile } from '../system/files.ts';
import { isOurOwn } from '../store/claim.ts';
import { defaultDirectory, fallbackDirectory } from '../store/default-directory.ts';
import { lockPath, statePath } from '../store/layout.ts';
import type { Locks } from '../store/locks.ts';
import { describeNewer, peekState, readState, type Stored } from '../store/state-file.ts';
import { ask, askAllHere, type Found } from './ask.ts';
import { isAnyElsewhere, isOfThisContainer } from './sockets.ts';

interface Means {
  readonly locks: Locks;
  readonly addon: Addon | string;
}

export function isInUse(directory: string, locks: Locks): boolean {
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  return attempt(() => withFile(lockPath(directory), flags, (fd) => locks.isHeld(fd))) ?? false;
}

function storedIn(directory: string): Stored {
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

/** Where the directory's supervisor answers. Undefined if it holds no state that this release may read. */
function socketOf(directory: string): string | null | undefined {
  const peek = attempt(() => peekState(directory));
  const socket = peek?.kind === 'present' ? peek.fields.socket : undefined;
  return typeof socket === 'string' || socket === null ? socket : undefined;
}

/** On a full disk, a supervisor cannot write down where it answers. */
async function askWhoHas(directory: string, addon: Means['addon']): Promise<Found | undefined> {
  const real = (path: string): string => attempt(() => realpathSync(path)) ?? path;
  const answers = await askAllHere(addon);
  return answers
    .filter((each) => typeof each === 'object')
    .find(({ stateDir }) => stateDir !== null && real(stateDir) === real(directory));
}

async function answerIn(stateDir: string, { locks, addon }: Means): Promise<Found> {
  const inUse = isInUse(stateDir, locks);
  const socket = socketOf(stateDir);
  const asked = inUse && socket ? await ask(addon, socket) : 'unreachable';
  const answer = asked === 'unreachable' && (inUse || socket === undefined) ? await askWhoHas(stateDir, addon) : asked;
  if (typeof answer === 'object') return { ...answer, stateDir };
  // It may have just died, or run in another network namespace, where only its lock vouches for it.
  const isAlive = inUse && isInUse(stateDir, locks);
  const { status } = storedIn(stateDir);
  if (!isAlive) return { status: afterDeath(status), stateDir };
  return { status: answer === 'silent' ? { ...status, live: false, ready: false } : status, stateDir };
}

export interface Hints {
  /** The only place to look. */
  readonly named: string | undefined;
  /** Where a variable says the state is. The supervisor's flags may have overridden that. */
  readonly fallback: string | undefined;
  readonly temporaryDirectory: string | undefined;
}

export async function locate({ named, fallback, temporaryDirectory }: Hints, means: Means): Promise<Found> {
  const { locks, addon } = means;
  if (named !== undefined) return answerIn(resolve(named), means);

  const ownDefaults = [defaultDirectory(temporaryDirectory), fallbackDirectory()].filter(isOurOwn);
  const likely = [...(fallback === undefined ? [] : [resolve(fallback)]), ...ownDefaults].filter(
    (directory) => socketOf(directory) !== undefined,
  );
  // The containers of a pod may share /tmp.
  const inUse = likely.find((directory) => isInUse(directory, locks) && isOfThisContainer(socketOf(directory) ?? null));
  if (inUse) return answerIn(inUse, means);
  const answers = await askAllHere(addon);
  const answer = answers.find((each) => typeof each === 'object');
  if (answer) return answer;
  if (answers.includes('silent')) throw new Refusal('the supervisor in this container is not answering');
  if (likely[0]) return answerIn(likely[0], means);
  const hint = isAnyElsewhere() ? ' One runs in another container: choose that with kubectl exec -c NAME.' : '';
  throw new Refusal(
    `no supervisor runs in this container.${hint} To read what one has left, give status or logs its --state-dir`,
  );
}
