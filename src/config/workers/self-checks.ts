// What only a worker's own interpreter or app can tell. Each check is a command, and what its output means.
import { commandOf } from '../plan/instance-command.ts';
import type { Program } from '../plan/plan.ts';
import { toText } from '../values/bytes.ts';
import { joinWords } from '../values/words.ts';
import { realCommandOf } from './real-command.ts';
import { WORKERS } from './table.ts';

export const SELF_CHECK_WITHIN_MS = 30_000;

export interface SelfCheck {
  /** For /bin/sh, with the program's user, directory and variables. */
  readonly script: string;
  /** The warning that follows from the output of a script that has exited 0, if any does. */
  readonly judge: (stdout: string) => string | null;
}

function pcntlCheck(title: string, launcher: readonly string[]): SelfCheck {
  const php = launcher.length > 0 ? launcher.filter((word) => word !== '-f' && word !== '--') : ['php'];
  const code = 'echo "pcntl: ", function_exists("pcntl_signal") ? "yes" : "no";';
  const harm = `PHP lacks pcntl, so a stop ends ${title} in the middle of its job`;
  const fix = 'Install it, as with "docker-php-ext-install pcntl", and keep it out of disable_functions';
  return {
    script: `exec ${joinWords([...php, '-r', code])}`,
    judge: (stdout) => (stdout.endsWith('pcntl: no') ? `${harm}. ${fix}` : null),
  };
}

/** `celery report` lists the settings that the app has changed. Under Django they are in capitals, with a prefix. */
function celeryCheck(beforeWorker: readonly string[], afterWorker: string): SelfCheck {
  const judge = (report: string): string | null => {
    const multiplier =
      /--prefetch-multiplier[= ](\d+)/.exec(afterWorker) ?? /^\w*prefetch_multiplier: (\d+)/im.exec(report);
    const isOff = /--disable-prefetch/.test(afterWorker) || /^\w*disable_prefetch: True/im.test(report);
    const fixes = [
      /^\w*acks_late: True/im.test(report) ? '' : 'task_acks_late = True',
      multiplier?.[1] === '1' || isOff ? '' : 'worker_prefetch_multiplier = 1',
    ].filter(Boolean);
    const harm =
      'Celery hides its running tasks from the backlog, or takes more than it can run, so the range is sized wrongly';
    return report.includes('celery:') && fixes.length > 0 ? `${harm}. Set ${fixes.join(' and ')} in the app` : null;
  };
  return { script: `exec ${joinWords([...beforeWorker, 'report'])}`, judge };
}

/** Null if there is nothing to ask, or a script hides whom to ask. */
export function selfCheckOf(program: Program): SelfCheck | null {
  const row = program.worker && WORKERS[program.worker.name];
  if (!row?.pitfalls) return null;
  const { words, path, launcher } = realCommandOf(commandOf(program, 0, null).arguments.map(toText));
  if (!row.commands.some((command) => command.startsWith(`${words[0]} `))) return null;
  if (row.pitfalls.includes('no-pcntl')) return pcntlCheck(row.title, launcher);
  if (!row.pitfalls.includes('hidden-tasks') || !program.range) return null;
  const at = words.findIndex(
    (word, index) => word === 'worker' && !/^(-A|--app|--workdir)$/.test(words[index - 1] ?? ''),
  );
  return celeryCheck([...launcher, path, ...words.slice(1, at)], words.slice(at).join(' '));
}
