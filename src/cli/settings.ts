// Gathers the settings from flags, variables and the file.
import type * as ConfigFile from '../config/sources/config-file.lazy.ts';
import type { Machine } from '../config/plan/machine.ts';
import type { Plan } from '../config/plan/plan.ts';
import { Findings } from '../config/values/raw-setting.ts';
import { NO_PROGRAMS, type PlanInputs, readPlan } from '../config/read-plan.ts';
import type { Resolved } from '../config/options/resolve.ts';
import type { StandIn } from '../config/sources/supervisord/main-section.ts';
import { type Command, isShell } from '../process/spawn/command.ts';
import { type Launch, toText, toTextMap } from '../system/launch.ts';
import { isTerminal } from '../system/stdio.ts';
import { type Flags, noFlags } from './flag-table.ts';
import { readFlags } from './flags.ts';
import { thisMachine } from './machine.ts';

/** A plan is good only if its findings have no problem. */
export interface PlanReading {
  readonly plan: Plan;
  readonly findings: Findings;
}

export interface Invocation extends Resolved, PlanReading {
  readonly flags: Flags;
  readonly command: Command;
  readonly machine: Machine;
  readonly bareShellOnTerminal: boolean;
  /** Reads the file as it is now, with the same flags and variables, from the directory that runagain started in. */
  readonly readAgain: (overrides: Partial<Machine>) => PlanReading;
}

/** A shell, or a language's prompt, with nothing to run but what is typed. */
function isBareShell([program = '', ...rest]: readonly string[]): boolean {
  // With a path, as in ./node, it may be the app's own program.
  if (rest.length === 0 && /^(i?python[\d.]*|node|irb)$/.test(program)) return true;
  return isShell(program) && rest.every((word) => /^-(-[\w-]+|[^c-]+)$/.test(word) && word !== '--command');
}

function readAgain(current: Plan, inputs: PlanInputs): PlanReading {
  const { configPath } = current;
  const findings = new Findings();
  // Reading a pipe a second time could block the supervisor for good.
  const readFile: Machine['readFile'] = (path, most) =>
    inputs.machine.isFile(path) ? inputs.machine.readFile(path, most) : 'it is gone, or is not a regular file';
  let plan = current;
  try {
    plan = readPlan({ ...inputs, machine: { ...inputs.machine, readFile } }, findings);
  } catch (error) {
    // Nothing has changed yet, so even a bug in a reader need not cost the running workers.
    findings.problem('--config', `runagain hit a bug of its own in reading the file: ${String(error).slice(0, 200)}`);
  }
  if (configPath === null) {
    findings.problem(
      '--config',
      "runagain is running a COMMAND and not a file's programs, so there is nothing to read again",
    );
  } else if (plan.programs.length === 0 && !plan.staysWhenIdle && findings.problemCount === 0) {
    findings.problem(configPath, NO_PROGRAMS);
  }
  return { plan, findings };
}

function invocationOf(
  { environment }: Launch,
  flags: Flags,
  given: Pick<PlanInputs, 'command' | 'isCheck' | 'overrides'>,
  findings: Findings,
): Invocation {
  const command = { arguments: given.command, environment };
  const bareShellOnTerminal = isTerminal(0) && isBareShell(command.arguments);
  const ours = environment.filter((entry) =>
    ['RUNAGAIN_', 'TINI_', 'DUMB_INIT_'].some((prefix) => entry.startsWith(prefix)),
  );
  const inputs: PlanInputs = {
    ...given,
    // Help and the version are given without opening any file.
    flags: flags.request ? noFlags() : flags,
    variables: toTextMap(flags.request ? [] : ours),
    circumstances: { bareShellOnTerminal, logsToTerminal: isTerminal(2), printsToTerminal: isTerminal(1) },
    machine: thisMachine(environment),
    readConfigFile: (...all) =>
      (require('../config/sources/config-file.lazy.ts') as typeof ConfigFile).readConfigFile(...all),
  };
  const plan = readPlan(inputs, findings);
  const { settings, origins } = plan;
  return {
    settings,
    origins,
    plan,
    flags,
    command,
    machine: inputs.machine,
    findings,
    bareShellOnTerminal,
    readAgain: (overrides) => readAgain(plan, { ...inputs, machine: { ...inputs.machine, ...overrides } }),
  };
}

export function readInvocation(launch: Launch, isCheck: boolean): Invocation {
  const findings = new Findings();
  const flags = readFlags(launch.arguments.map(toText), isCheck, findings);
  const command = launch.arguments.slice(launch.arguments.length - flags.commandLength);
  return invocationOf(launch, flags, { command, isCheck }, findings);
}

/** For runagain under the name `supervisord`. The RUNAGAIN_ variables apply, but for RUNAGAIN_CONFIG. */
export function readStandIn(launch: Launch, { configPath, overrides }: StandIn): Invocation {
  const flags = { ...noFlags(), configs: [{ where: '-c', text: configPath }] };
  return invocationOf(launch, flags, { command: [], isCheck: false, overrides }, new Findings());
}
