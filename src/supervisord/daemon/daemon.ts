// What supervisord does beside answering its API: the pid file, its own log, signals and event listeners.
import { conceal, logFilesOf } from '../../config/plan/instance-command.ts';
import type { Program } from '../../config/plan/plan.ts';
import type { Attachment, Extension, Supervisor } from '../../runtime/extension-port.ts';
import type { Addon } from '../../system/addon.ts';
import { causeOf } from '../../system/errors.ts';
import { type Launch, valueOf } from '../../system/launch.ts';
import type { Change } from '../changes.ts';
import type * as ListenersPart from '../listeners/listeners.lazy.ts';
import { type Log, logChange, openActivityLog } from './activity-log.ts';
import { isInBackground, reportToForeground } from './background.ts';
import { writePidFile } from './pid-file.ts';
import { signalTaker } from './signals.ts';

export interface Daemon extends Pick<Extension, 'attach' | 'onSignal' | 'close'> {
  /** The servers listen, and no program has started. */
  onServing(): void;
  onChange(change: Change): void;
  readonly log: Log;
}

export interface DaemonMeans {
  readonly addon: Addon;
  readonly launch: Launch;
  /** Does what the API's `supervisor.restart` does. */
  readonly restart: () => void;
}

/** As in supervisord, a client can follow an AUTO log before its program has run. */
function createAutoLogs({ output }: Supervisor, program: Program): void {
  for (let instance = 0; instance < program.instances; instance++) {
    const { stdout, stderr } = logFilesOf(program, instance);
    for (const target of program.redirectStderr ? [stdout] : [stdout, stderr])
      if (target.kind === 'file' && target.isAuto) output.logFiles().create(target, (text) => conceal(program, text));
  }
}

export function openDaemon(supervisor: Supervisor, { addon, launch, restart }: DaemonMeans): Daemon {
  const { supervisord } = supervisor.plan();
  if (!supervisord) throw new Error('a daemon needs a supervisord file');
  // Node is started without the container's variables.
  const zone = valueOf(launch.environment, 'TZ');
  if (zone) process.env.TZ = zone;
  const log = openActivityLog(supervisord, supervisor.output);
  let removePidFile: (() => void) | undefined;
  let listeners: ListenersPart.Listeners | undefined;
  const loadListeners = (): ListenersPart.Listeners => {
    const { Listeners } = require('../listeners/listeners.lazy.ts') as typeof ListenersPart;
    return (listeners ??= new Listeners(supervisor, addon, log));
  };

  return {
    log,
    onSignal: signalTaker(supervisor, log, restart),
    onServing(): void {
      const { pidFile } = supervisord;
      try {
        if (pidFile !== null) removePidFile = writePidFile(pidFile);
      } catch (error) {
        log('critical', `could not write pidfile ${pidFile}`);
        const fix = 'Name a path that is writable, and is not a link of another user';
        supervisor.warn('pidfile.failed', `cannot write the pid file ${pidFile}: ${causeOf(error)}. ${fix}`);
      }
      log('info', `supervisord started with pid ${process.pid}`);
      if (!supervisord.nodaemon && isInBackground(launch)) reportToForeground([]);
    },
    onChange(change): void {
      const { programs } = supervisor.plan();
      if (change.kind === 'process') {
        const program = programs.find(({ name }) => name === change.process.program);
        logChange(log, change, (program?.settings.replacementMustLastMs ?? 0) / 1000);
      }
      if (change.kind === 'group' && change.isAdded)
        for (const program of programs) if (program.group === change.group) createAutoLogs(supervisor, program);
      if (change.kind === 'group' && programs.some(({ listener }) => listener)) loadListeners();
      listeners?.onChange(change);
    },
    attach(program, instance): Attachment | null {
      const { stdout, stderr } = logFilesOf(program, instance);
      return program.listener || stdout.events || stderr.events ? loadListeners().attach(program, instance) : null;
    },
    close(): void {
      listeners?.close();
      removePidFile?.();
    },
  };
}
