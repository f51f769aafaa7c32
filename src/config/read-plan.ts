// Puts the flags, the variables and the file together.
import { completePrograms } from './plan/complete-programs.ts';
import type { ConfigFile, Finish, readConfigFile } from './sources/config-file.lazy.ts';
import type { Machine } from './plan/machine.ts';
import { asOneOff, type IsOwn, isRepetitionChosen, oneOffReason, withOnce } from './one-offs/settings.ts';
import { OPTIONS, type OptionKey } from './options/options.ts';
import { warnOfOtherInits } from './sources/other-inits.ts';
import type { Plan, Program } from './plan/plan.ts';
import { plainProgram } from './plan/program.ts';
import { entriesOfFiles, type Lookup, lookupIn, readEnvFiles } from './plan/run-variables.ts';
import { Findings, type RawText } from './values/raw-setting.ts';
import { adaptDefaults, type Circumstances, findContradictions, findUnusedSettings } from './options/reconcile.ts';
import { type Layer, type Resolved, resolve, withDefaultsFor } from './options/resolve.ts';
import type { Overrides } from './sources/supervisord/main-section.ts';
import { signal } from './values/syntaxes.ts';
import { scalar } from './values/value-type.ts';
import { withWorker } from './workers/defaults.ts';
import { readVariables } from './sources/variables.ts';

/** What the command line says. */
export interface CommandLine {
  readonly layer: Layer;
  /** The options that come after the first `--`, as those do that `docker run` adds to an ENTRYPOINT. */
  readonly keysAfterSeparator: ReadonlySet<OptionKey>;
  /** Each `--config`. The last one counts. */
  readonly configs: readonly RawText[];
  /** `-e` */
  readonly moreCleanCodes: readonly RawText[];
  /** `-w` */
  readonly warnsOnReap: boolean;
  /** `-p` */
  readonly parentDeathSignal: RawText | undefined;
}

export interface PlanInputs {
  readonly flags: CommandLine;
  /** Empty if none was given. */
  readonly command: readonly string[];
  /** Those of runagain, tini and dumb-init. */
  readonly variables: ReadonlyMap<string, string>;
  readonly circumstances: Circumstances;
  readonly machine: Machine;
  /** Passed in, so that a start with no file does not load the readers. */
  readonly readConfigFile: typeof readConfigFile;
  /** supervisord's flags, if runagain was called by that name. */
  readonly overrides?: Overrides;
  /** Read the file's programs even if a command takes their place. */
  readonly isCheck: boolean;
}

export const NO_PROGRAMS = 'the file has no programs, and no COMMAND was given. Add "programs:" to it, or -- COMMAND';

type Supervised = Omit<Plan, 'screen' | 'warnsOnReap' | 'parentDeathSignal'>;

// A command that takes the place of the file's programs never has these of the file, even if it is to run again.
const ONLY_FOR_PROGRAMS = [
  'instances',
  'overlap',
  'minReady',
  'maxInstances',
  'backlog',
  'backlogCmd',
  'schedule',
] as const;

/** The settings of a command from the command line, and why it runs once if nobody asked for that. */
function settingsOfCommand(
  { flags, command, circumstances, machine }: PlanInputs,
  file: ConfigFile,
  given: Resolved,
  findings: Findings,
): Resolved & Pick<Plan, 'oneOffReason' | 'endsAfterInput'> {
  const { bareShellOnTerminal } = circumstances;
  const dropped = file.programs ? ONLY_FOR_PROGRAMS.filter((key) => given.origins[key] === file.layer[key]?.where) : [];
  // `docker run -it IMAGE bash` must not wait for the image's RUNAGAIN_SCHEDULE.
  if (bareShellOnTerminal && !flags.layer.schedule) dropped.push('schedule');
  const resolved = dropped.length > 0 ? withDefaultsFor(dropped, given) : given;
  const isFlag: IsOwn = (key) => flags.layer[key] !== undefined;
  if (isRepetitionChosen(resolved, isFlag('restart'))) {
    // What comes before the first `--` is the ENTRYPOINT's, if `--once` comes after it.
    const isOwn = flags.keysAfterSeparator.has('once') ? (key: OptionKey) => flags.keysAfterSeparator.has(key) : isFlag;
    return { ...withOnce(resolved, isOwn, findings), oneOffReason: null, endsAfterInput: false };
  }
  const variable: Lookup = (name) => machine.variable(name);
  const replacesPrograms = file.programs !== undefined;
  const reason = oneOffReason({ command, bareShellOnTerminal, replacesPrograms, variable });
  if (reason !== null) return { ...asOneOff(resolved, isFlag), oneOffReason: reason, endsAfterInput: false };
  // With a pipe on its stdout, it may be a pager that reads the terminal.
  return { ...resolved, oneOffReason: null, endsAfterInput: circumstances.printsToTerminal };
}

function screenOf({ circumstances, machine }: PlanInputs): Plan['screen'] {
  if (!circumstances.printsToTerminal || !circumstances.logsToTerminal) return 'log';
  return machine.variable('NO_COLOR') || machine.variable('TERM') === 'dumb' ? 'terminal' : 'colour';
}

/** The env files come first, since the top of the config file may use their variables. */
function resolveWithFile(file: ConfigFile, stronger: readonly Layer[], machine: Machine, findings: Findings): Resolved {
  if (!file.fillIn) return resolve([file.layer, ...stronger], findings);
  // Whatever is wrong with them is reported when they are read in earnest.
  const unreported = new Findings();
  const container: Lookup = (name) => machine.variable(name);
  const layers = [file.fillIn(container, unreported), ...stronger].map(({ envFile }) => ({ envFile }));
  const envFiles = readEnvFiles(resolve(layers, unreported), null, machine, unreported);
  const lookup = lookupIn(entriesOfFiles(envFiles), container);
  return resolve([file.fillIn(lookup, findings), ...stronger], findings);
}

export function readPlan(inputs: PlanInputs, findings: Findings): Plan {
  const { flags, command, machine, circumstances } = inputs;
  const variables = readVariables(inputs.variables, findings, (path) => machine.isFile(path));
  const config = flags.configs.at(-1) ?? variables.config;
  for (const { where, text } of flags.configs.slice(0, -1)) {
    if (text !== config?.text) findings.warning(where, `${text} is not read, since only the last --config counts`);
  }
  // Asked now, since the directory may have changed by the time of a reload.
  if (config) machine.startDirectory();
  const file: ConfigFile = config
    ? inputs.readConfigFile(config, inputs.overrides ?? null, machine, findings)
    : { layer: {} };
  const given = resolveWithFile(file, [variables.values, flags.layer], machine, findings);
  const added = flags.moreCleanCodes.flatMap((raw) => OPTIONS.cleanExitCodes.type.read(raw, findings) ?? []);
  const finish: Finish = (resolved) => {
    const adapted = adaptDefaults(resolved, circumstances);
    const settings = { ...adapted, cleanExitCodes: [...adapted.cleanExitCodes, ...added] };
    const origins = added.length > 0 ? { cleanExitCodes: '-e', ...resolved.origins } : resolved.origins;
    findContradictions({ settings, origins }, findings);
    return { ...resolved, settings, origins };
  };
  const countCpus = (): number => machine.countCpus();
  // A YAML file's programs have read theirs already, to fill in their variables.
  const withEnvFiles = (program: Program): Program =>
    program.envFiles.length > 0 ? program : { ...program, envFiles: readEnvFiles(program, null, machine, findings) };
  const withSurroundings = (program: Program): Program => withWorker(withEnvFiles(program), machine, findings);

  const ofFile = (read: NonNullable<ConfigFile['programs']>): Supervised => {
    const inherited = file.withDefaults?.(given) ?? given;
    const finishProgram: Finish = (own) =>
      finish(withOnce(own, (key) => ![undefined, inherited.origins[key]].includes(own.origins[key]), findings));
    const { programs: listed, supervisord } = read(inherited, finishProgram, { isPool: true, countCpus });
    const configPath = config?.text ?? '';
    const programs = completePrograms(listed.map(withSurroundings), inherited, configPath, machine, findings);
    const staysWhenIdle = supervisord?.staysWhenIdle === true;
    return {
      ...finish(inherited),
      isPool: true,
      programs,
      configPath,
      staysWhenIdle,
      supervisord,
      oneOffReason: null,
      endsAfterInput: false,
    };
  };
  const ofCommand = (): Supervised => {
    const { oneOffReason: reason, endsAfterInput, ...chosen } = settingsOfCommand(inputs, file, given, findings);
    const own = finish(chosen);
    const recipe = { arguments: command, variables: [], directory: null };
    const main = withSurroundings(plainProgram('main', own, recipe, { isPool: false, countCpus }));
    const resolved = { ...own, settings: main.settings, origins: main.origins };
    // A backlog with no range only reports, and one instance is all that --min-ready can ask for: neither makes a pool.
    const isPool = resolved.settings.instances !== null || resolved.settings.overlap;
    const completed = completePrograms([{ ...main, replacesMarks: isPool }], resolved, 'COMMAND', machine, findings);
    // `check` needs no command to say what the settings would do with one.
    const programs = command.length > 0 || inputs.isCheck ? completed : [];
    return {
      ...resolved,
      isPool,
      programs,
      configPath: null,
      staysWhenIdle: false,
      supervisord: null,
      oneOffReason: reason,
      endsAfterInput,
    };
  };
  // A fault in the programs must not keep `docker run IMAGE bash` from starting.
  const fromFile = file.programs && (command.length === 0 || inputs.isCheck) ? ofFile(file.programs) : undefined;
  const supervised = fromFile && command.length === 0 ? fromFile : ofCommand();

  const isEmpty = config && !file.programs && Object.keys(file.layer).length === 0 && findings.problemCount === 0;
  if (isEmpty && inputs.isCheck && command.length === 0) findings.problem(config.text, NO_PROGRAMS);
  findUnusedSettings(fromFile?.programs ?? [supervised], findings);
  warnOfOtherInits(inputs.variables, supervised, findings);
  const parentDeathSignal = (flags.parentDeathSignal && scalar(signal).read(flags.parentDeathSignal, findings)) ?? null;
  return { ...supervised, screen: screenOf(inputs), warnsOnReap: flags.warnsOnReap, parentDeathSignal };
}
