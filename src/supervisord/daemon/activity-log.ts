// supervisord's own log, which it calls the activity log. Scripts wait for its lines, so they keep their form.
import { streamNamedBy } from '../../config/plan/supervisord/log-files.ts';
import type { SupervisordPlan } from '../../config/plan/supervisord/plan.ts';
import type { Supervisor } from '../../runtime/extension-port.ts';
import type { ProcessChange } from '../changes.ts';

const LABELS = { critical: 'CRIT', error: 'ERRO', warn: 'WARN', info: 'INFO', debug: 'DEBG' } as const;
const FROM_GRAVEST: readonly string[] = [...Object.keys(LABELS), 'trace', 'blather'];

export type Level = keyof typeof LABELS;
export type Log = (level: Level, text: string) => void;

/** Local time, as in 2024-05-01 09:30:00,123. */
function timestamp(): string {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, -1).replace('T', ' ').replace('.', ',');
}

export function openActivityLog(plan: SupervisordPlan, output: Supervisor['output']): Log {
  const { logFile, logLevel, nodaemon, silent } = plan;
  const file = logFile?.path === '/dev/null' ? null : logFile;
  const named = file && (streamNamedBy(file.path) ?? output.logFiles().streamAt(file.path));
  const append = file && !named ? output.logFiles().open(file) : null;
  const stream = named ?? (nodaemon && !silent ? 'stdout' : null);
  return (level, text) => {
    if ((!append && !stream) || FROM_GRAVEST.indexOf(level) > FROM_GRAVEST.indexOf(logLevel)) return;
    const line = `${timestamp()} ${LABELS[level]} ${text.replaceAll(/\p{Cc}/gu, ' ')}\n`;
    append?.(line);
    if (stream) output.say(line, stream);
  };
}

function endingOf({ code, signal }: NonNullable<ProcessChange['exit']>): string {
  return signal === null ? `exit status ${code}` : `terminated by ${signal}`;
}

export function logChange(log: Log, change: ProcessChange, startSecs: number): void {
  const { process, to, pid, exit, spawnError, isEarly } = change;
  const { name } = process;
  const isExpected = exit?.isExpected === true && to !== 'BACKOFF';
  const level = isExpected ? 'info' : 'warn';
  switch (to) {
    case 'STARTING':
      if (pid > 0) log('info', `spawned: '${name}' with pid ${pid}`);
      return;
    case 'RUNNING': {
      const how = isEarly ? 'exited cleanly within' : 'stayed up for > than';
      return log('info', `success: ${name} entered RUNNING state, process has ${how} ${startSecs} seconds (startsecs)`);
    }
    case 'BACKOFF':
    case 'EXITED':
      if (exit) log(level, `exited: ${name} (${endingOf(exit)}; ${isExpected ? 'expected' : 'not expected'})`);
      else if (spawnError !== null) log('info', `spawnerr: ${spawnError}`);
      return;
    case 'FATAL':
      return log('info', `gave up: ${name} entered FATAL state, too many start retries too quickly`);
    case 'STOPPING':
      return log('info', `waiting for ${name} to stop`);
    case 'STOPPED':
      if (exit) log(level, `stopped: ${name} (${endingOf(exit)})`);
  }
}
