// Describes a run's processes, for the core to choose a signal or to give advice.
import { constants, readFileSync, readlinkSync } from 'node:fs';
import type { ProcessView } from '../core/protocol.ts';
import { attempt } from '../system/errors.ts';
import { readStart } from '../system/files.ts';
import { dispositionsOf, entryOf, type ProcessEntry, withDescendants } from '../system/proc.ts';

const MOST_PROCESSES = 32;
const LONGEST_SCRIPT = 64 * 1024;
const SHELL = /(^|\/)-?(sh|ash|bash|dash|zsh|ksh|mksh)$/;
const PHP = /(^|\/)php[\d.]*$/;
const PYTHON = /(^|\/)(python|pypy)[\d.]*$/;

const read = (path: string): string => attempt(() => readFileSync(path, 'utf8')) ?? '';

function scriptOf(pid: number, words: readonly string[]): ProcessView['script'] {
  const operand = words.find((word, index) => !/^[-+]/.test(word) && !/^[-+]\w*o$/.test(words[index - 1] ?? '')) ?? '';
  const path = `/proc/${pid}/${operand.startsWith('/') ? 'root' : 'cwd'}/${operand}`;
  const isInline = words.some((word) => /^-\w*c/.test(word));
  const text = isInline
    ? words.join(' ')
    : attempt(() => String(readStart(path, LONGEST_SCRIPT, constants.O_RDONLY | constants.O_NONBLOCK)));
  const has = (word: string): boolean => text === undefined || new RegExp(`^[^#\\n]*\\b(${word})\\b`, 'm').test(text);
  // A trap runs only once a foreground child has ended, so its `kill` is of no use without a `wait`.
  return { passesSignalsOn: has('p?kill|killall') && has('wait'), loops: has('while|until|for') };
}

function viewOf({ pid, parent, name, startedAtTicks }: ProcessEntry, uptimeMs: number): ProcessView {
  const [program = '', ...words] = read(`/proc/${pid}/cmdline`).split('\0');
  const isPython = PYTHON.test(program) || PYTHON.test(attempt(() => readlinkSync(`/proc/${pid}/exe`)) ?? '');
  const isUnbuffered = (): boolean =>
    /^-[A-Za-z]*u/.test(words[0] ?? '') || /(^|\0)PYTHONUNBUFFERED=[^\0]/.test(read(`/proc/${pid}/environ`));
  return {
    pid,
    parent,
    name,
    ageMs: uptimeMs - startedAtTicks * 10,
    ...dispositionsOf(pid),
    script: SHELL.test(program) ? scriptOf(pid, words) : null,
    // Resque is the one known worker that drains on SIGQUIT and drops its job on SIGTERM.
    isPhpWorker: (PHP.test(name) || PHP.test(program)) && !/resque/i.test(program + words.join(' ')),
    isBufferedPython: isPython && !isUnbuffered(),
  };
}

export function inspect(pid: number): readonly ProcessView[] {
  const uptimeMs = Number.parseFloat(read('/proc/uptime')) * 1000;
  const entries = withDescendants([pid])
    .slice(0, MOST_PROCESSES)
    .flatMap((each) => entryOf(each) ?? []);
  return entries.filter(({ isZombie }) => !isZombie).map((entry) => viewOf(entry, uptimeMs));
}
