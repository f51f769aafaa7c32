import type * as Crypto from 'node:crypto';
import { resolve } from 'node:path';
import type { Plan } from '../config/plan.ts';
import type { History, Result } from '../core/instance/state.ts';
import { line } from '../report/log-lines.ts';
import type { Pause } from '../runtime/store-port.ts';
import { Refusal } from '../system/errors.ts';
import { type Bytes, toText, valueOf } from '../system/launch.ts';
import type { Logger } from '../output/logger.ts';
import { type ArchiveSetup, DirectoryArchive } from './archive.ts';
import { type Claim, type Claiming, claim } from './claim.ts';
import { claimDefault } from './default-directory.ts';
import { NO_INHERITANCE, recover } from './recover.ts';

export interface OpenedState {
  readonly archive: DirectoryArchive;
  readonly history: History;
  readonly rememberedSuccess: Result | null;
  readonly pauses: readonly Pause[];
}

function fingerprintOf({ programs }: Plan): string {
  const { createHash } = require('node:crypto') as typeof Crypto;
  return createHash('sha256')
    .update(programs.flatMap((program) => program.commandOf(0).arguments).join('\0'), 'latin1')
    .digest('hex');
}

function orWithout(claiming: Claiming, logger: Logger): Claim | null {
  if (claiming.kind === 'claimed') return claiming.claim;
  if (claiming.kind === 'unusable') logger.warnOnce('state.failed', `keeping no logs or history: ${claiming.why}`);
  else logger.log(line('debug', 'state.inUse', 'keeping no logs or history: the default state directory is in use'));
  return null;
}

/** A named directory is opened now, since it bears on the first run. The default one can wait until that has begun. */
export function openState(
  plan: Plan,
  environment: readonly Bytes[],
  logger: Logger,
  setup: Pick<ArchiveSetup, 'locks' | 'socket' | 'terminal'>,
): OpenedState {
  const { settings } = plan;
  const { stateDir } = settings;
  let named: Claim | null = null;
  if (typeof stateDir === 'string') {
    const claiming = claim({ directory: resolve(stateDir), named: true }, setup.locks);
    if (claiming.kind === 'in-use') {
      throw new Refusal(`--state-dir ${stateDir} is in use by another runagain. Give each its own directory`);
    }
    named = orWithout(claiming, logger);
  }
  const temporaryDirectory = toText(valueOf(environment, 'TMPDIR') ?? '');
  const isDefault = typeof stateDir === 'object' && stateDir !== null;
  const open = (): Claim | null =>
    isDefault ? orWithout(claimDefault(temporaryDirectory, setup.locks), logger) : named;
  const warn = logger.warnOnce;
  const inheritance = named ? recover(named, warn) : NO_INHERITANCE;
  const fingerprint = (): string => fingerprintOf(plan);
  const { heldSuccess, history } = inheritance;
  const detail = `this command already succeeded in run ${history.runNumber}, as the state directory remembers`;
  return {
    archive: new DirectoryArchive({ ...setup, settings, warn, inheritance, open, fingerprint }),
    history,
    pauses: [],
    rememberedSuccess:
      heldSuccess && heldSuccess.command === fingerprint() ? { reason: heldSuccess.reason, exitCode: 0, detail } : null,
  };
}
