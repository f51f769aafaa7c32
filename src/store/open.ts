import { resolve } from 'node:path';
import { toText } from '../config/values/bytes.ts';
import type { Plan } from '../config/plan/plan.ts';
import type { History } from '../core/instance/state.ts';
import { line } from '../report/log-lines.ts';
import type { Pause, Success } from '../core/protocol.ts';
import type { Addon } from '../system/addon.ts';
import { Refusal } from '../system/errors.ts';
import { type Bytes, valueOf } from '../system/launch.ts';
import { STATE_VOLUME } from '../system/volume.ts';
import type { Logger } from '../output/logger.ts';
import { type ArchiveSetup, DirectoryArchive } from './archive.ts';
import { type Claiming, claim } from './claim.ts';
import { claimDefault, mayHang } from './default-directory.ts';
import { Directory } from './directory.ts';
import { fingerprintOf } from './fingerprint.ts';
import { useFileCalls } from './fs.ts';
import type { Locks } from './locks.ts';
import { readPauses } from './pauses-file.ts';
import { NO_INHERITANCE, recover } from './recover.ts';
import type * as Volume from './volume-calls.lazy.ts';

export interface OpenedState {
  readonly archive: DirectoryArchive;
  readonly history: History;
  readonly rememberedSuccess: Success | null;
  readonly pauses: readonly Pause[];
}

interface StateMeans extends Pick<ArchiveSetup, 'socket' | 'terminal'> {
  /** Or why it cannot be used. */
  readonly addon: Addon | string;
  readonly locks: Locks;
}

/** Null if there can be no thread for the volume. */
function guardVolume(addon: Addon | string): Volume.VolumeCalls | null {
  if (typeof addon === 'string' || addon.startVolume(STATE_VOLUME) < 0) return null;
  const calls = new (require('./volume-calls.lazy.ts') as typeof Volume).VolumeCalls(addon);
  useFileCalls(calls);
  return calls;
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
  { addon, locks, socket, terminal }: StateMeans,
): OpenedState {
  const { stateDir } = plan.settings;
  const volume = typeof stateDir === 'string' ? guardVolume(addon) : null;
  if (volume) volume.isStarting = true;
  const claiming = typeof stateDir === 'string' ? claim({ directory: resolve(stateDir), named: true }, locks) : null;
  if (typeof stateDir === 'string' && claiming?.kind === 'in-use') {
    throw new Refusal(`--state-dir ${stateDir} is in use by another runagain. Give each its own directory`);
  }
  const named = claiming && directoryOf(claiming, locks, logger);
  const temporaryDirectory = toText(valueOf(environment, 'TMPDIR') ?? '');
  const isDefault = typeof stateDir === 'object' && stateDir !== null;
  const open = (): Directory | null => {
    if (!isDefault) return named;
    if (mayHang(temporaryDirectory)) guardVolume(addon);
    return directoryOf(claimDefault(temporaryDirectory, locks), locks, logger);
  };
  const warn = logger.warnOnce;
  const path = claiming?.kind === 'claimed' ? claiming.claim.directory : null;
  const inheritance = path === null ? NO_INHERITANCE : recover(path, warn);
  const pauses = path === null ? [] : readPauses(path, warn);
  if (volume) volume.isStarting = false;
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
