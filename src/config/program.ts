// Makes programs out of settings, and judges them together.
import { MOST_INSTANCES } from './limits.ts';
import { DEFAULT_PRIORITY, type InstanceCommand, type Program } from './plan.ts';
import type { Findings } from './raw-setting.ts';
import type { Resolved } from './resolve.ts';

export const NAME_PATTERN = /^\w[\w.@+-]{0,99}$/;
const INSTANCE_MARK = '$(RUNAGAIN_INSTANCE)';

/** A program before it is known whether it gets on with the others. */
export type Draft = Omit<Program, 'objectionTo'> & Partial<Pick<Program, 'objectionTo'>>;

export interface Surroundings {
  readonly isPool: boolean;
  readonly countCpus: () => number;
}

/** What a source of programs says about one instance. */
export type Recipe = Omit<InstanceCommand, 'heartbeatFile'>;

/** A name is also a TARGET, a metric's label and a prefix. */
export function objectionToName(name: string): string | null {
  if (/^\d+$/.test(name)) return "would be taken for an instance's number. Put a letter in it";
  if (NAME_PATTERN.test(name)) return null;
  return 'cannot be used as a name. Use up to 100 ASCII letters, digits and "_", with ".", "-", "+" or "@" after the first';
}

/** `command` is its words, or else what each instance runs. */
export function draftOf(
  name: string,
  resolved: Resolved,
  command: readonly string[] | ((instance: number) => Recipe),
  { isPool, countCpus }: Surroundings,
): Draft {
  const { instances, heartbeatFile } = resolved.settings;
  return {
    ...resolved,
    name,
    label: null,
    instances: instances === 'cpus' ? Math.min(Math.ceil(countCpus()), MOST_INSTANCES) : (instances ?? 1),
    priority: DEFAULT_PRIORITY,
    umask: null,
    redirectStderr: false,
    startsPaused: false,
    group: null,
    details: [],
    processNameOf: () => null,
    conceal: (message) => message,
    commandOf(instance: number): InstanceCommand {
      const recipe =
        typeof command === 'function' ? command(instance) : { arguments: command, variables: [], directory: null };
      if (!isPool) return { ...recipe, heartbeatFile };
      const fill = (text: string): string => text.replaceAll(INSTANCE_MARK, String(instance));
      const directory = recipe.directory && fill(recipe.directory);
      const prefix = directory === null || heartbeatFile?.startsWith('/') ? '' : `${directory}/`;
      return {
        arguments: recipe.arguments.map(fill),
        variables: recipe.variables.map(fill),
        directory,
        heartbeatFile: heartbeatFile && prefix + fill(heartbeatFile),
      };
    },
  };
}

function heartbeatFiles(draft: Draft, instances: number): readonly string[] {
  if (draft.settings.heartbeatFile === null) return [];
  const paths = Array.from({ length: instances }, (_each, instance) => draft.commandOf(instance).heartbeatFile ?? '');
  return paths.map((path) => path.replace(/^(\.\/+)+|(?<=\/)(\.?\/)+/g, ''));
}

function sharedHeartbeat(draft: Draft, instances: number, others: readonly Draft[]): string | null {
  const files = new Set(heartbeatFiles(draft, instances));
  if (files.size === 0) return null;
  const harm = 'so a hung one would go unnoticed';
  if (files.size < instances) {
    const fix = `Put ${INSTANCE_MARK} in its name, and have each run touch its own`;
    return `${instances} instances of ${draft.name} would share one heartbeat file, ${harm}. ${fix}`;
  }
  const other = others.find((each) => heartbeatFiles(each, each.instances).some((file) => files.has(file)));
  return other ? `${other.name} and ${draft.name} would share a heartbeat file, ${harm}. Give each its own` : null;
}

/** `where` names the source of the programs. */
export function completePrograms(drafts: readonly Draft[], where: string, findings: Findings): readonly Program[] {
  const total = drafts.reduce((sum, { instances }) => sum + instances, 0);
  if (total > MOST_INSTANCES) {
    findings.problem(where, `the programs have ${total} instances in all. Use ${MOST_INSTANCES} at most`);
    return [];
  }
  return drafts.map((draft, index) => {
    const shared = sharedHeartbeat(draft, draft.instances, drafts.slice(0, index));
    if (shared) findings.problem(draft.origins.heartbeatFile ?? where, shared);
    const others = drafts.filter((other) => other !== draft);
    return { ...draft, objectionTo: (count) => draft.objectionTo?.(count) ?? sharedHeartbeat(draft, count, others) };
  });
}
