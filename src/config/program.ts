// Makes programs out of settings, and judges them together.
import { MOST_INSTANCES } from './limits.ts';
import { DEFAULT_PRIORITY, type Program } from './plan.ts';
import type { Findings } from './raw-setting.ts';
import type { Resolved } from './resolve.ts';

const INSTANCE_MARK = '$(RUNAGAIN_INSTANCE)';

export function withInstance(text: string, instance: number): string {
  return text.replaceAll(INSTANCE_MARK, String(instance));
}

/** A program before it is known whether it gets on with the others. */
export type Draft = Omit<Program, 'objectionTo'> & Partial<Pick<Program, 'objectionTo'>>;

export interface Surroundings {
  readonly isPool: boolean;
  readonly countCpus: () => number;
}

/** A program with nothing but settings and a command. */
export function draftOf(name: string, resolved: Resolved, words: readonly string[], around: Surroundings): Draft {
  const { instances, heartbeatFile } = resolved.settings;
  const fill = (text: string, instance: number): string => (around.isPool ? withInstance(text, instance) : text);
  return {
    settings: resolved.settings,
    origins: resolved.origins,
    name,
    label: null,
    instances: instances === 'cpus' ? Math.min(Math.ceil(around.countCpus()), MOST_INSTANCES) : (instances ?? 1),
    priority: DEFAULT_PRIORITY,
    umask: null,
    redirectStderr: false,
    startsPaused: false,
    group: null,
    processNameOf: () => null,
    commandOf: (instance) => ({
      arguments: around.isPool ? words.map((word) => withInstance(word, instance)) : words,
      variables: [],
      directory: null,
      heartbeatFile: heartbeatFile && fill(heartbeatFile, instance),
    }),
  };
}

function heartbeatFiles(draft: Draft, instances: number): readonly string[] {
  if (draft.settings.heartbeatFile === null) return [];
  return Array.from({ length: instances }, (_each, instance) => {
    const { directory, heartbeatFile } = draft.commandOf(instance);
    const path = directory === null || heartbeatFile?.startsWith('/') ? heartbeatFile : `${directory}/${heartbeatFile}`;
    return (path ?? '').replace(/\/(\.?\/)+/g, '/');
  });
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
  if (total > MOST_INSTANCES || drafts.length > MOST_INSTANCES) {
    const count = total > MOST_INSTANCES ? `${total} instances` : `${drafts.length} programs`;
    findings.problem(where, `there are ${count} in all. Use ${MOST_INSTANCES} at most`);
    return [];
  }
  return drafts.map((draft, index) => {
    const shared = sharedHeartbeat(draft, draft.instances, drafts.slice(0, index));
    if (shared) findings.problem(draft.origins.heartbeatFile ?? where, shared);
    const others = drafts.filter((other) => other !== draft);
    return { ...draft, objectionTo: (count) => draft.objectionTo?.(count) ?? sharedHeartbeat(draft, count, others) };
  });
}
