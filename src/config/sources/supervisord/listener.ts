// The keys that an [eventlistener:x] has beyond those of a program.
import { didYouMean } from '../../values/nearest.ts';
import type { ListenerKeys } from '../../plan/plan.ts';
import { BadValue, type Findings } from '../../values/raw-setting.ts';
import type { SectionReader } from './section.ts';
import * as values from './values.ts';

/** Listeners start first and stop last. */
export const LISTENER_PRIORITY = -1;

const SUBTYPES: Readonly<Record<string, string>> = {
  EVENT: '',
  PROCESS_STATE: 'STOPPED EXITED STARTING STOPPING BACKOFF FATAL RUNNING UNKNOWN',
  PROCESS_COMMUNICATION: 'STDOUT STDERR',
  PROCESS_LOG: 'STDOUT STDERR',
  PROCESS_GROUP: 'ADDED REMOVED',
  REMOTE_COMMUNICATION: '',
  SUPERVISOR_STATE_CHANGE: 'RUNNING STOPPING',
  TICK: '5 60 3600',
};
const EVENTS = Object.entries(SUBTYPES).flatMap(([type, subtypes]) => [
  type,
  ...(subtypes.match(/\w+/g) ?? []).map((subtype) => `${type}_${subtype}`),
]);

function events(text: string): readonly string[] {
  const names = text.split(',').map((name) => name.trim().toUpperCase());
  const at = names.findIndex((name) => !EVENTS.includes(name));
  if (at < 0) return [...new Set(names)].toSorted();
  const fix = didYouMean(names[at] ?? '', EVENTS, 'Write it like PROCESS_STATE_FATAL,TICK_60');
  throw new BadValue(`has an unknown type of event, its number ${at + 1}. ${fix}`);
}

function bufferSize(text: string): number {
  if (values.integer(text) < 1) throw new BadValue('is out of range. Use 1 or more');
  return values.integer(text);
}

/** Images often copy supervisor-stdout's script, so its module may be in any package. */
export function resultHandlerOf(section: SectionReader): ListenerKeys['resultHandler'] {
  const name = section.entry('result_handler')?.text.trim();
  if (name === undefined || name === 'supervisor.dispatchers:default_handler') return 'default';
  return /(^|\.)supervisor_stdout:event_handler$/.test(name) ? 'supervisor-stdout' : 'unknown';
}

export function listenerOf(section: SectionReader, findings: Findings): ListenerKeys {
  if (!section.entry('events')) {
    findings.problem(section.where, `[${section.header}] has no events. Add a line such as events=PROCESS_STATE`);
  }
  if (section.value('redirect_stderr', values.boolean)) {
    const why = "a listener's stdout carries its answers, so stderr cannot join it";
    findings.problem(section.entry('redirect_stderr')?.where ?? section.where, `${why}. Remove redirect_stderr`);
  }
  return {
    events: section.value('events', events) ?? [],
    bufferSize: section.value('buffer_size', bufferSize) ?? 10,
    resultHandler: resultHandlerOf(section),
  };
}
