import { resolve } from 'node:path';
import { toText } from '../config/values/bytes.ts';
import type { Plan } from '../config/plan/plan.ts';
import type { History } from '../core/instance/state.ts';
import { line } from '../report/log-lines.ts';
import type { Pause, Success } from '../core/protocol.ts';
import { Refusal } from '../system/errors.ts';
import { type Bytes, valueOf } from '../system/launch.ts';
import type { Logger } from '../output/logger.ts';
import { type ArchiveSetup, DirectoryArchive } from './archive.ts';
import { type Claiming, claim } from './claim.ts';
import { claimDefault } from './default-directory.ts';
import { Directory } from './directory.ts';
import { fingerprintOf } from './fingerprint.ts';
import type { Locks } from './locks.ts';
import { readPauses } from './pauses-file.ts';
import { NO_INHERITANCE, recover } from './recover.ts';

export interface OpenedState {
  readonly archive: DirectoryArchive;
  readonly history: History;
  readonly rememberedSuccess: Success | null;
  readonly pauses: readonly Pause[];
}

function directoryOf(claiming: Claiming, locks: Locks, logger: Logger): Directory | null {
  if (claiming.kind === 'claimed') return new Directory(claiming.claim, locks, logger.warnOnce);
  if (claiming.kind === 'in-use') {
    logger.log(line('debug', 'state.inUse', 'keeping no logs or history: the default state directory is in use'));
    return null;
  }
  const { why, full } = claiming;
  logger.warnOnce('state.failed', `keeping no logs or history${full ? ' until there is room' : ''}: ${why}`);
  return full ? new Directory(full, locks, logger.warnOnce) : null;
}

/** A named directory is opened now, since it bears on the first run. The default one can wait until that has begun. */
export function openState(
  plan: Plan,
  environment: readonly Bytes[],
  logger: Logger,
  { locks, socket, terminal }: Pick<ArchiveSetup, 'socket' | 'terminal'> & { readonly locks: Locks },
): OpenedState {
  const { stateDir } = plan.settings;
  const claiming = typeof stateDir === 'string' ? claim({ directory: resolve(stateDir), named: true }, locks) : null;
  if (typeof stateDir === 'string' && claiming?.kind === 'in-use') {
    throw new Refusal(`--state-dir ${stateDir} is in use by another runagain. Give each its own directory`);
  }
  const named = claiming && directoryOf(claiming, locks, logger);
  const temporaryDirectory = toText(valueOf(environment, 'TMPDIR') ?? '');
  const isDefault = typeof stateDir === 'object' && stateDir !== null;
  const open = (): Directory | null =>
    isDefault ? directoryOf(claimDefault(temporaryDirectory, locks), locks, logger) : named;
  const warn = logger.warnOnce;
  const path = claiming?.kind === 'claimed' ? claiming.claim.directory : null;
  const inheritance = path === null ? NO_INHERITANCE : recover(path, warn);
  const pauses = path === null ? [] : readPauses(path, warn);
  const { heldSuccess, history } = inheritance;
  const what = plan.isPool ? 'these commands already succeeded, by' : 'this command already succeeded in';
  const detail = `${what} run ${history.runNumber}, as the state directory remembers`;
  const isRemembered = heldSuccess !== null && heldSuccess.command === fingerprintOf(plan);
  return {
    archive: new DirectoryArchive({ plan, warn, inheritance, pauses, open, socket, terminal }),
    history,
    pauses,
    rememberedSuccess: isRemembered
      ? { result: { reason: heldSuccess.reason, exitCode: 0, detail }, programs: heldSuccess.programs ?? null }
      : null,
  };
}
