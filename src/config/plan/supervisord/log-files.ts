// Where `stdout_logfile` and `stderr_logfile` send one process's output.
import { toText } from '../../values/bytes.ts';
import { absolutePath } from './paths.ts';
import type { LogTarget, ProgramSection, Stream } from './plan.ts';
import { expandFor, nameOf } from './processes.ts';

/** Which of our own streams a path stands for, if any. */
export function streamNamedBy(path: string): Stream | undefined {
  const [, name, number] = /^\/dev\/(stdout|stderr)$|^\/(?:dev|proc\/(?:1|self))\/fd\/([12])$/.exec(path) ?? [];
  if (name === 'stdout' || number === '1') return 'stdout';
  return (name ?? number) === undefined ? undefined : 'stderr';
}

function autoTarget(section: ProgramSection, instance: number, stream: Stream): LogTarget {
  const { maxBytes, backups, events, syslog } = section[stream];
  const { auto, showsAuto } = section.logPlaces;
  const isShown = showsAuto || syslog;
  if (!auto) return { kind: isShown ? stream : 'none', written: null, events };
  const { program_name: program, group_name: group } = section.names;
  const name = toText(nameOf(section, instance, 'real'));
  // A process's name is unique only within its group.
  const suffix = section.processName || group !== program ? `-${toText(String(group))}` : '';
  const file = `${name}-${stream}---${auto.identifier}-runagain${suffix}.log`.replaceAll('/', '_');
  const rotation = auto.most
    ? { maxBytes: Math.min(maxBytes || Infinity, auto.most.maxBytes), backups: Math.min(backups, auto.most.backups) }
    : { maxBytes, backups };
  return {
    kind: 'file',
    path: absolutePath(`./${file}`, auto.directory, null),
    ...rotation,
    isAuto: true,
    isShown,
    written: null,
    events,
  };
}

export function logTargetOf(section: ProgramSection, instance: number, stream: Stream): LogTarget {
  const { file, maxBytes, backups, events, syslog } = section[stream];
  const written = file ? toText(expandFor(section, instance, file)) : 'auto';
  const word = written.toLowerCase();
  if (word === 'auto') return autoTarget(section, instance, stream);
  // runagain writes to no syslog, so output that was meant for one stays on its stream.
  const nowhere = syslog || word === 'syslog' ? stream : 'none';
  if (['none', 'off', 'syslog', ''].includes(word)) return { kind: nowhere, written: null, events };
  const path = absolutePath(written, section.logPlaces.directory, section.logPlaces.home);
  const kind = path === '/dev/null' ? nowhere : streamNamedBy(path);
  return kind
    ? { kind, written, events }
    : { kind: 'file', path, maxBytes, backups, isAuto: false, isShown: syslog, written, events };
}
