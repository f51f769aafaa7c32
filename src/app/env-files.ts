// Reads each --env-file again for each run, so that a rotated secret reaches the next one.
import { conceal } from '../config/plan/instance-command.ts';
import type { Machine } from '../config/plan/machine.ts';
import type { EnvFile, Program } from '../config/plan/plan.ts';
import { entriesOf } from '../config/plan/run-variables.ts';
import { type LogLine, line } from '../report/log-lines.ts';
import type { Bytes } from '../system/launch.ts';

// A run may outlive many rotations of the secret that it holds.
const MOST_REPLACED = 1000;

export class EnvFiles {
  readonly #machine: Machine;
  readonly #log: (line: LogLine) => void;
  /** The last good entries, by path. */
  readonly #latest = new Map<string, readonly Bytes[]>();
  readonly #unreadable = new Set<string>();
  #replaced: readonly Bytes[] = [];

  constructor(machine: Machine, log: (line: LogLine) => void) {
    this.#machine = machine;
    this.#log = log;
  }

  /** Every entry that a run may hold. */
  get seen(): readonly Bytes[] {
    return this.#replaced.concat(...this.#latest.values());
  }

  /** For each of the program's files, its `NAME=value` entries. */
  readonly read = (program: Program): readonly (readonly Bytes[])[] =>
    program.envFiles.map((file) => this.#readOne(program, file));

  #readOne(program: Program, { path, variables }: EnvFile): readonly Bytes[] {
    const before = this.#latest.get(path) ?? variables;
    const reading = this.#machine.readEnvFile(path);
    if (typeof reading === 'string') {
      const message = `cannot read ${path}: ${reading}. Until it is mended, runs get its last good values`;
      if (!this.#unreadable.has(path)) this.#log(line('warn', 'env-file.unreadable', conceal(program, message)));
      this.#unreadable.add(path);
      return before;
    }
    const entries = entriesOf(reading.values);
    const kept = new Set(entries);
    this.#replaced = this.#replaced.concat(before.filter((entry) => !kept.has(entry))).slice(-MOST_REPLACED);
    this.#latest.set(path, entries);
    this.#unreadable.delete(path);
    return entries;
  }
}
