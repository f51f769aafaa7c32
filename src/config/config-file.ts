// Reads the --config file, whichever kind it is.
import { textOfFile } from './decode.ts';
import { readDocument } from './document.ts';
import { LARGEST_FILE } from './limits.ts';
import type { Machine } from './machine.ts';
import type { Draft, Surroundings } from './program.ts';
import { readPrograms } from './programs.ts';
import type { Findings, RawText } from './raw-setting.ts';
import { type Layer, type Resolved, resolve } from './resolve.ts';
import { isSupervisordFile } from './supervisord/ini.ts';
import { readSupervisordFile } from './supervisord/read.ts';
import { withSupervisordDefaults } from './supervisord/settings.ts';

export type Finish = (resolved: Resolved) => Resolved;

export interface ConfigFile {
  readonly layer: Layer;
  /** Undefined if the file only has settings. */
  readonly programs?: (inherited: Resolved, finish: Finish, around: Surroundings) => readonly Draft[];
  readonly withDefaults?: Finish;
}

export function readConfigFile({ where, text: path }: RawText, machine: Machine, findings: Findings): ConfigFile {
  const bytes = machine.readFile(path, LARGEST_FILE + 1);
  const text =
    typeof bytes === 'string'
      ? findings.problem(where, `cannot read ${path}: ${bytes}. Check the path, and that it is mounted`)
      : textOfFile(path, bytes, findings);
  if (text === undefined) return { layer: {} };
  if (isSupervisordFile(text)) {
    return {
      layer: {},
      withDefaults: withSupervisordDefaults,
      programs: (inherited, finish, around) =>
        readSupervisordFile(path, text, { inherited, finish, around, machine, findings }),
    };
  }
  const { layer, programs } = readDocument(path, text, findings);
  return {
    layer,
    programs:
      programs &&
      ((inherited, finish, around) =>
        readPrograms(programs, (own) => finish(resolve([own], findings, inherited)), around, findings)),
  };
}
