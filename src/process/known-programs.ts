// What a process is, going by its name and its command line.
import { basename } from 'node:path';
import { SIGINT, SIGQUIT } from '../config/values/signals.ts';
import { isShell } from './spawn/command.ts';

export interface Identity {
  /** The kernel's short name for it. */
  readonly name: string;
  /** Its command line, which a program may have replaced with a title. */
  readonly words: readonly string[];
  /** Empty if we may not look. */
  readonly executable: string;
}

// npm replaces its command line with a title such as "npm start".
const WRAPPER = /^(npm( .*)?|(\S*\/)?(pnpm|uvx?|su|runuser|sudo|flock|time|timeout))$/s;
const NODE = /(^|\/)node(js)?$/;
const NODE_WRAPPER =
  /(^|\/)((np[mx](-cli)?|pnp[mx]|yarn(pkg|-[\d.]+)?|corepack|tsx|cross-env)(\.[cm]?js)?|tsx\/dist\/cli\.mjs)$/;
const SHELL_OPTION_WITH_SCRIPT = /^-[a-z]*c[a-z]*$/;
// The `&` of a redirection, as in `2>&1`, starts no command.
const SEVERAL_COMMANDS = /[;|\n`(]|(?<![<>])&|^\s*(\.|source|eval)\s/;
const PHP = /(^|\/)php[\d.]*$/;
const PHP_OPTION_WITH_VALUE = /^(-[cdtzS]|--(php-ini|define|docroot|zend-extension|server))$/;
const PHP_OPTION_WITH_CODE = /^(-[rBRE]|--run)/;
const RUBY = /(^|\/)(ruby|bundle)[\d.]*$/;
const JAVA = /(^|\/)java$/;
const PYTHON = /(^|\/)(python|pypy)[\d.]*$/;

const isOne = (pattern: RegExp, { name, words: [program = ''], executable }: Identity): boolean =>
  [name, program, executable].some((each) => pattern.test(each));

export const isPython = (identity: Identity): boolean => isOne(PYTHON, identity);

/** Whether it starts one command, waits for that, and exits with its code. */
export function isWrapper([program = '', first = '', second = '']: Identity['words']): boolean {
  if (isShell(program)) return SHELL_OPTION_WITH_SCRIPT.test(first) && !SEVERAL_COMMANDS.test(second.trim());
  // `tsx watch` outlives its child.
  if (NODE.test(program)) return /^--run(=|$)/.test(first) || (NODE_WRAPPER.test(first) && second !== 'watch');
  return WRAPPER.test(program);
}

/** These finish their work on SIGQUIT, and drop it on SIGTERM. They retitle themselves as they run. */
function drainsOnQuit([program = '', ...words]: Identity['words']): boolean {
  if (!PHP.test(program)) return /^\S*(resque|unicorn|pitchfork)/i.test(program);
  const isOperand = (word: string, index: number): boolean =>
    !word.startsWith('-') && !PHP_OPTION_WITH_VALUE.test(words[index - 1] ?? '');
  const script = words.find((word, index) => PHP_OPTION_WITH_CODE.test(word) || isOperand(word, index)) ?? '';
  return !script.startsWith('-') && /resque/i.test(basename(script));
}

/** The stop signals, other than SIGTERM, that its interpreter catches even when the program has no handler. */
export function alwaysCaughtBy(identity: Identity): readonly number[] {
  if (isOne(PHP, identity) || isOne(RUBY, identity)) return drainsOnQuit(identity.words) ? [] : [SIGINT, SIGQUIT];
  // A JVM answers it with a thread dump, and goes on.
  if (isOne(JAVA, identity)) return [SIGQUIT];
  return isPython(identity) ? [SIGINT] : [];
}
