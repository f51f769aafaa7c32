// Reads the --config file, whichever kind it is.
import { textOfFile } from './decode.ts';
import { foreignKindOf } from './foreign-files.ts';
import { checkDependencies } from '../plan/dependencies.ts';
import { readDocument } from './yaml/document.ts';
import { LARGEST_FILE } from '../values/limits.ts';
import type { Machine } from '../plan/machine.ts';
import type { Sizing } from '../plan/program.ts';
import type { Lookup } from '../plan/run-variables.ts';
import { withFilledOptions } from './yaml/fill-in.ts';
import { readPrograms } from './yaml/programs.ts';
import type { Findings, RawText } from '../values/raw-setting.ts';
import type { Layer, Resolved } from '../options/resolve.ts';
import { isSupervisordFile } from '../plan/supervisord/ini.ts';
import type { Overrides } from './supervisord/main-section.ts';
import { readSupervisordFile, type SupervisordFile } from './supervisord/read.ts';
import { withSupervisordDefaults } from './supervisord/settings.ts';

export type Finish = (resolved: Resolved) => Resolved;

type ReadPrograms = (inherited: Resolved, finish: Finish, sizing: Sizing) => SupervisordFile;

export interface ConfigFile {
  readonly layer: Layer;
  /** Gives the layer with its variables filled in. */
  readonly fillIn?: (lookup: Lookup, findings: Findings) => Layer;
  /** Undefined if the file only has settings. */
  readonly programs?: ReadPrograms;
  readonly withDefaults?: Finish;
}

/** A program with a mistake is left out, and must not then be reported as unknown to those that depend on it. */
function withDependenciesChecked(read: ReadPrograms, findings: Findings): ReadPrograms {
  return (...given) => {
    const problemsBefore = findings.problemCount;
    const result = read(...given);
    if (findings.problemCount === problemsBefore) checkDependencies(result.programs, findings);
    return result;
  };
}

/** `overrides` is null unless runagain was called by the name `supervisord`, whose file is of one kind only. */
export function readConfigFile(
  { where, text: path }: RawText,
  overrides: Overrides | null,
  machine: Machine,
  findings: Findings,
): ConfigFile {
  const bytes = machine.readFile(path, LARGEST_FILE + 1);
  const text =
    typeof bytes === 'string'
      ? findings.problem(where, `cannot read ${path}: ${bytes}. Check the path, and that it is mounted`)
      : textOfFile(path, bytes, findings);
  if (text === undefined) return { layer: {} };
  if (overrides || isSupervisordFile(text)) {
    const read: ReadPrograms = (inherited, finish, sizing) =>
      readSupervisordFile(path, text, { inherited, finish, sizing, overrides, machine, findings });
    return { layer: {}, withDefaults: withSupervisordDefaults, programs: withDependenciesChecked(read, findings) };
  }
  const foreign = foreignKindOf(path, text);
  if (foreign !== null) {
    findings.problem(path, foreign);
    return { layer: {} };
  }
  const { layer, programs } = readDocument(path, text, findings);
  const fillIn = (lookup: Lookup, found: Findings): Layer => withFilledOptions(layer, lookup, found);
  if (!programs) return { layer, fillIn };
  const read: ReadPrograms = (inherited, finish, sizing) => ({
    programs: readPrograms(programs, { inherited, finish, sizing, machine, findings }),
    supervisord: null,
  });
  return { layer, fillIn, programs: withDependenciesChecked(read, findings) };
}
