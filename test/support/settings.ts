import assert from 'node:assert/strict';
import { thisMachine } from '../../src/cli/machine.ts';
import { readFlags } from '../../src/cli/flags.ts';
import { toBytes } from '../../src/config/values/bytes.ts';
import type { Machine } from '../../src/config/plan/machine.ts';
import type { Settings } from '../../src/config/options/options.ts';
import type { Plan, Program } from '../../src/config/plan/plan.ts';
import { Findings } from '../../src/config/values/raw-setting.ts';
import { readConfigFile } from '../../src/config/sources/config-file.lazy.ts';
import { readEnvFile } from '../../src/config/sources/env-file.lazy.ts';
import { readPlan } from '../../src/config/read-plan.ts';

interface Given {
  /** The content of c.yaml, which need not be YAML. */
  readonly file?: string | Uint8Array;
  readonly variables?: Readonly<Record<string, string>>;
  /** The command line. */
  readonly words?: readonly string[];
  readonly machine?: Partial<Machine>;
  /** supervisord's flags by key. With these, even none, the file is read as under the name `supervisord`. */
  readonly standIn?: Readonly<Record<string, string>>;
}

interface Found {
  readonly problems: readonly string[];
  readonly warnings: readonly string[];
}

/** Reads a command line, variables and a config file as the product does. */
export function planOf({
  file,
  variables = {},
  words = [],
  machine,
  standIn,
}: Given = {}): Found & { readonly plan: Plan } {
  const findings = new Findings();
  const flags = readFlags(file === undefined ? words : ['--config', 'c.yaml', ...words], false, findings);
  const real = thisMachine(Object.entries(variables).map(([name, value]) => toBytes(`${name}=${value}`)));
  const readFile: Machine['readFile'] = (path, most) =>
    path === 'c.yaml' && file !== undefined ? Buffer.from(file) : real.readFile(path, most);
  const inputs = {
    flags,
    command: words.slice(words.length - flags.commandLength).map(toBytes),
    variables: new Map(Object.entries(variables)),
    circumstances: { bareShellOnTerminal: false, logsToTerminal: false, printsToTerminal: false },
    machine: {
      ...real,
      readFile,
      readEnvFile(this: Machine, path: string) {
        return readEnvFile(path, this);
      },
      ...machine,
    },
    readConfigFile,
    isCheck: false,
    overrides:
      standIn && Object.fromEntries(Object.entries(standIn).map(([key, text]) => [key, { where: `--${key}`, text }])),
  };
  return { plan: readPlan(inputs, findings), problems: findings.problems, warnings: findings.warnings };
}

export function read(given: Given = {}): Found & { readonly settings: Settings } {
  const { plan, ...found } = planOf(given);
  return { settings: plan.settings, ...found };
}

/** The first program, which there must be. */
export function programOf(given: Given): Program {
  const { plan, problems } = planOf(given);
  assert.deepEqual(problems, []);
  assert.ok(plan.programs[0]);
  return plan.programs[0];
}

export const DEFAULTS = read().settings;

/** Every property test is seeded. TEST_SEED tries other cases. */
export const seeded = (numRuns: number) => ({ seed: Number(process.env.TEST_SEED ?? 3322), numRuns });
