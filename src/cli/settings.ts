// Gathers the settings from flags, variables and the file.
import type * as Os from 'node:os';
import { readDocument, LARGEST_FILE } from '../config/document.ts';
import { Findings, type RawText } from '../config/raw-setting.ts';
import { OPTIONS } from '../config/options.ts';
import type { Plan } from '../config/plan.ts';
import { completePrograms, draftOf } from '../config/program.ts';
import { adaptDefaults, findContradictions } from '../config/reconcile.ts';
import { type Layer, type Resolved, resolve } from '../config/resolve.ts';
import { readVariables } from '../config/variables.ts';
import type { Command } from '../process/command.ts';
import { cgroupCpuQuota } from '../system/cgroup.ts';
import { causeOf } from '../system/errors.ts';
import { readStart } from '../system/files.ts';
import { type Launch, toText, toTextMap } from '../system/launch.ts';
import { isTerminal } from '../system/stdio.ts';
import { type Flags, readFlags } from './flags.ts';

export interface Invocation extends Resolved {
  readonly plan: Plan;
  readonly flags: Flags;
  readonly command: Command;
  readonly findings: Findings;
  readonly bareShellOnTerminal: boolean;
}

function readConfigFile(raw: RawText | undefined, findings: Findings): Layer {
  if (!raw) return {};
  let bytes: Buffer;
  try {
    bytes = readStart(raw.text, LARGEST_FILE + 1);
  } catch (error) {
    findings.problem(raw.where, `cannot read ${raw.text}: ${causeOf(error)}. Check the path, and that it is mounted`);
    return {};
  }
  return readDocument(raw.text, bytes, findings);
}

/** A shell with nothing to run but what is typed. */
function isBareShell([program = '', ...rest]: readonly string[]): boolean {
  const isShell = /(^|\/)(sh|ash|bash|dash|zsh|fish|ksh|mksh|csh|tcsh)$/.test(program);
  return isShell && rest.every((word) => /^-(-[\w-]+|[^c-]+)$/.test(word) && word !== '--command');
}

function countCpus(): number {
  return cgroupCpuQuota() ?? (require('node:os') as typeof Os).availableParallelism();
}

export function readInvocation(launch: Launch, isCheck: boolean): Invocation {
  const findings = new Findings();
  const flags = readFlags(launch.arguments.map(toText), isCheck, findings);
  const command = {
    arguments: launch.arguments.slice(launch.arguments.length - flags.commandLength),
    environment: launch.environment,
  };
  const variables = readVariables(
    toTextMap(launch.environment.filter((entry) => entry.startsWith('RUNAGAIN_'))),
    findings,
  );
  const file = flags.request ? {} : readConfigFile(flags.config ?? variables.config, findings);
  const resolved = resolve([file, variables.values, flags.layer], findings);

  const bareShellOnTerminal = isBareShell(command.arguments) && isTerminal(0);
  const adapted = adaptDefaults(resolved, { bareShellOnTerminal, logsToTerminal: isTerminal(2) });
  const added = flags.moreCleanCodes.flatMap((raw) => OPTIONS.cleanExitCodes.type.read(raw, findings) ?? []);
  const settings = { ...adapted, cleanExitCodes: [...adapted.cleanExitCodes, ...added] };
  const origins = added.length > 0 ? { cleanExitCodes: '-e', ...resolved.origins } : resolved.origins;
  findContradictions({ settings, origins }, findings);
  const isPool = settings.instances !== null || settings.overlap;
  const main = draftOf('main', { settings, origins }, command.arguments, { isPool, countCpus });
  const programs = completePrograms([main], '--instances', findings).filter(() => command.arguments.length > 0);
  const plan = { settings, origins, isPool, programs, warnsOnReap: false, parentDeathSignal: null };
  return { settings, origins, plan, flags, command, findings, bareShellOnTerminal };
}
