import type { Settings } from '../../src/config/options.ts';
import { readDocument } from '../../src/config/document.ts';
import { Findings } from '../../src/config/raw-setting.ts';
import { adaptDefaults, findContradictions } from '../../src/config/reconcile.ts';
import { resolve } from '../../src/config/resolve.ts';
import { readVariables } from '../../src/config/variables.ts';

interface Sources {
  readonly file?: string | Uint8Array;
  readonly variables?: Readonly<Record<string, string>>;
}

interface Reading {
  readonly settings: Settings;
  readonly problems: readonly string[];
  readonly warnings: readonly string[];
}

/** Reads a config file and variables as the product does. */
export function read({ file, variables = {} }: Sources = {}): Reading {
  const findings = new Findings();
  const fromFile = file === undefined ? {} : readDocument('c.yaml', Buffer.from(file), findings);
  const resolved = resolve([fromFile, readVariables(new Map(Object.entries(variables)), findings).values], findings);
  const settings = adaptDefaults(resolved, { bareShellOnTerminal: false, logsToTerminal: false });
  findContradictions({ settings, origins: resolved.origins }, findings);
  return { settings, problems: findings.problems, warnings: findings.warnings };
}

export const DEFAULTS = read().settings;

/** Every property test is seeded. TEST_SEED tries other cases. */
export const seeded = (numRuns: number) => ({ seed: Number(process.env.TEST_SEED ?? 3322), numRuns });
