// Puts the flags, the variables and the file together.
import type { ConfigFile, Finish } from './config-file.ts';
import type { Machine } from './machine.ts';
import { OPTIONS } from './options.ts';
import { warnOfOtherInits } from './other-inits.ts';
import type { Plan } from './plan.ts';
import { completePrograms, draftOf } from './program.ts';
import type { Findings, RawText } from './raw-setting.ts';
import { adaptDefaults, type Circumstances, findContradictions, findUnusedSettings } from './reconcile.ts';
import { type Layer, type Resolved, resolve } from './resolve.ts';
import { signal } from './syntaxes.ts';
import { scalar } from './value-type.ts';
import { readVariables } from './variables.ts';

/** What the command line says. */
export interface CommandLine {
  readonly layer: Layer;
  /** Each `--config`. The last one counts. */
  readonly configs: readonly RawText[];
  /** `-e` */
  readonly moreCleanCodes: readonly RawText[];
  /** `-w` */
  readonly warnsOnReap: boolean;
  /** `-p` */
  readonly parentDeathSignal: RawText | undefined;
}

export interface Sources {
  readonly flags: CommandLine;
  /** Empty if none was given. */
  readonly command: readonly string[];
  /** Those of runagain, tini and dumb-init. */
  readonly variables: ReadonlyMap<string, string>;
  readonly circumstances: Circumstances;
  readonly machine: Machine;
  /** Passed in, so that a start with no file does not load the readers. */
  readonly readConfigFile: (path: RawText, machine: Machine, findings: Findings) => ConfigFile;
  /** Read the file's programs even if a command takes their place. */
  readonly isCheck: boolean;
}

type Supervised = Omit<Plan, 'warnsOnReap' | 'parentDeathSignal'>;

/** A command that takes the place of the file's programs runs once at a time, with its terminal. */
function withoutPoolOf(file: Layer, { settings, origins }: Resolved): Resolved {
  const { instances, overlap, ...others } = origins;
  const keeps = { instances: instances !== file.instances?.where, overlap: overlap !== file.overlap?.where };
  return {
    settings: {
      ...settings,
      instances: keeps.instances ? settings.instances : null,
      overlap: keeps.overlap && settings.overlap,
    },
    origins: { ...others, ...(keeps.instances && { instances }), ...(keeps.overlap && { overlap }) },
  };
}

export function readPlan(sources: Sources, findings: Findings): Plan {
  const { flags, command, machine, circumstances } = sources;
  const variables = readVariables(sources.variables, findings, (path) => machine.isFile(path));
  const config = flags.configs.at(-1) ?? variables.config;
  for (const { where, text } of flags.configs.slice(0, -1)) {
    if (text !== config?.text) findings.warning(where, `${text} is not read, since only the last --config counts`);
  }
  const file: ConfigFile = config ? sources.readConfigFile(config, machine, findings) : { layer: {} };
  const given = resolve([file.layer, variables.values, flags.layer], findings);
  const added = flags.moreCleanCodes.flatMap((raw) => OPTIONS.cleanExitCodes.type.read(raw, findings) ?? []);
  const finish: Finish = (resolved) => {
    const adapted = adaptDefaults(resolved, circumstances);
    const settings = { ...adapted, cleanExitCodes: [...adapted.cleanExitCodes, ...added] };
    const origins = added.length > 0 ? { cleanExitCodes: '-e', ...resolved.origins } : resolved.origins;
    findContradictions({ settings, origins }, findings);
    return { ...resolved, settings, origins };
  };
  const countCpus = (): number => machine.countCpus();

  const ofFile = (programs: NonNullable<ConfigFile['programs']>): Supervised => {
    const inherited = file.withDefaults?.(given) ?? given;
    const drafts = programs(inherited, finish, { isPool: true, countCpus });
    return { ...finish(inherited), isPool: true, programs: completePrograms(drafts, config?.text ?? '', findings) };
  };
  const ofCommand = (): Supervised => {
    const resolved = finish(file.programs ? withoutPoolOf(file.layer, given) : given);
    const isPool = resolved.settings.instances !== null || resolved.settings.overlap;
    const programs = completePrograms([draftOf('main', resolved, command, { isPool, countCpus })], 'COMMAND', findings);
    return { ...resolved, isPool, programs: command.length > 0 ? programs : [] };
  };
  // A fault in the programs must not keep `docker run IMAGE bash` from starting.
  const fromFile = file.programs && (command.length === 0 || sources.isCheck) ? ofFile(file.programs) : undefined;
  const supervised = fromFile && command.length === 0 ? fromFile : ofCommand();

  findUnusedSettings(fromFile?.programs ?? [supervised], findings);
  warnOfOtherInits(sources.variables, supervised, findings);
  const parentDeathSignal = (flags.parentDeathSignal && scalar(signal).read(flags.parentDeathSignal, findings)) ?? null;
  return { ...supervised, warnsOnReap: flags.warnsOnReap, parentDeathSignal };
}
