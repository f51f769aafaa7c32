// What supervisord's API tells of the file as it was last read.
import { toText } from '../../config/values/bytes.ts';
import { commandOf } from '../../config/plan/instance-command.ts';
import type { Program } from '../../config/plan/plan.ts';
import { SIGTERM } from '../../config/values/signals.ts';
import type { ProgramSection, Stream } from '../../config/plan/supervisord/plan.ts';
import { concealedFor } from '../../config/plan/supervisord/processes.ts';
import { lookUpUser } from '../../process/spawn/user.ts';
import type { Struct, Value } from '../faults.ts';
import { compareNames } from '../names.ts';
import { groupOf, groupsOf, nameOf } from '../processes.ts';
import type { ConfigInfo } from '../records.ts';
import type { StandIn } from '../stand-in.ts';
import { startMsOf } from '../tracked-process.ts';
import { logsOf } from './logs.ts';

// XML-RPC has neither a null nor a number larger than this.
const NONE = 'none';
const LARGEST_INTEGER = 2 ** 31 - 1;

const whole = (number: number): number => Math.min(Math.ceil(number), LARGEST_INTEGER);

function streamInfo(program: Program, section: ProgramSection, instance: number, stream: Stream): Struct {
  const { captureMaxBytes, events, backups, maxBytes, syslog, file } = section[stream];
  const isAuto = (file?.text.toLowerCase() ?? 'auto') === 'auto' && !(stream === 'stderr' && program.redirectStderr);
  const { shown } = logsOf({ program, id: nameOf(program, instance) })[stream];
  return {
    [`${stream}_capture_maxbytes`]: whole(captureMaxBytes),
    [`${stream}_events_enabled`]: events,
    [`${stream}_logfile`]: shown || (isAuto ? 'auto' : NONE),
    [`${stream}_logfile_backups`]: backups,
    [`${stream}_logfile_maxbytes`]: whole(maxBytes),
    [`${stream}_syslog`]: syslog,
  };
}

function configInfo(program: Program, section: ProgramSection, isInUse: boolean): readonly (ConfigInfo & Struct)[] {
  const { settings } = program;
  const user = settings.user === null ? NONE : lookUpUser(settings.user);
  return Array.from({ length: program.range?.max ?? program.instances }, (_each, instance) => ({
    name: nameOf(program, instance).name,
    group: groupOf(program),
    inuse: isInUse,
    autostart: !program.startsPaused,
    group_prio: program.priority,
    process_prio: section.ownPriority,
    // A variable in a command is often a secret.
    command: toText(concealedFor(section, instance, section.command)),
    directory: commandOf(program, instance, null).directory ?? NONE,
    uid: typeof user === 'string' ? NONE : user.uid,
    exitcodes: settings.cleanExitCodes.flatMap(({ from, to }) =>
      Array.from({ length: to - from + 1 }, (_code, index) => from + index),
    ),
    killasgroup: section.killsAsGroup,
    redirect_stderr: program.redirectStderr,
    startretries: whole(settings.maxRetries),
    startsecs: whole(startMsOf(program) / 1000),
    stopsignal: settings.stopSignal ?? SIGTERM,
    stopwaitsecs: whole((settings.stopTimeout ?? Infinity) / 1000),
    serverurl: section.ownServerUrl ?? NONE,
    ...streamInfo(program, section, instance, 'stdout'),
    ...streamInfo(program, section, instance, 'stderr'),
  }));
}

export function allConfigInfo({ available, supervisor }: StandIn): Value {
  const inUse = groupsOf(supervisor.plan());
  return available.programs
    .flatMap((program) =>
      program.section ? configInfo(program, program.section, inUse.includes(groupOf(program))) : [],
    )
    .sort((one, other) => compareNames(one.name, other.name));
}
