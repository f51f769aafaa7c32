import { thisMachine } from '../../src/cli/machine.ts';
import { readFlags } from '../../src/cli/flags.ts';
import { toBytes } from '../../src/config/bytes.ts';
import type { Machine } from '../../src/config/machine.ts';
import type { Settings } from '../../src/config/options.ts';
import type { Plan } from '../../src/config/plan.ts';
import { Findings } from '../../src/config/raw-setting.ts';
import { readConfigFile } from '../../src/config/config-file.ts';
import { readPlan } from '../../src/config/read-plan.ts';

interface Sources {
  /** The content of c.yaml, which need not be YAML. */
  readonly file?: string | Uint8Array;
  readonly variables?: Readonly<Record<string, string>>;
  /** The command line. */
  readonly words?: readonly string[];
  readonly machine?: Partial<Machine>;
}

interface Found {
  readonly problems: readonly string[];
  readonly warnings: readonly string[];
}

/** Reads a command line, variables and a config file as the product does. */
export function planOf({ file, variables = {}, words = [], machine }: Sources = {}): Found & { readonly plan: Plan } {
  const findings = new Findings();
  const flags = readFlags(file === undefined ? words : ['--config', 'c.yaml', ...words], false, findings);
  const real = thisMachine(Object.entries(variables).map(([name, value]) => toBytes(`${name}=${value}`)));
  const readFile: Machine['readFile'] = (path, most) =>
    path === 'c.yaml' && file !== undefined ? Buffer.from(file) : real.readFile(path, most);
  const sources = {
    flags,
    command: words.slice(words.length - flags.commandLength).map(toBytes),
    variables: new Map(Object.entries(variables)),
    circumstances: { bareShellOnTerminal: false, logsToTerminal: false },
    machine: { ...real, readFile, ...machine },
    readConfigFile,
    isCheck: false,
  };
  return { plan: readPlan(sources, findings), problems: findings.problems, warnings: findings.warnings };
}

export function read(sources: Sources = {}): Found & { readonly settings: Settings } {
  const { plan, ...found } = planOf(sources);
  return { settings: plan.settings, ...found };
}

export const DEFAULTS = read().settings;

/** Every property test is seeded. TEST_SEED tries other cases. */
export const seeded = (numRuns: number) => ({ seed: Number(process.env.TEST_SEED ?? 3322), numRuns });
