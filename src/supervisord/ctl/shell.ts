// supervisorctl with no action: it shows the status, and then reads actions from stdin.
import type * as Readline from 'node:readline';
import { print } from '../../system/stdio.ts';
import { wordsOf } from './options.ts';
import { help } from './usage.ts';

const QUESTIONS: ReadonlyMap<string, string> = new Map([
  ['shutdown', 'Really shut the remote supervisord process down y/N? '],
  ['reload', 'Really restart the remote supervisord process y/N? '],
]);
const FAREWELLS: readonly unknown[] = ['quit', 'exit', 'EOF'];

export async function runShell(
  prompt: string,
  carryOut: (words: readonly string[]) => Promise<unknown>,
): Promise<void> {
  const { createInterface } = require('node:readline') as typeof Readline;
  // The terminal itself edits the line, so Ctrl-C works as it does for any command.
  const lines = createInterface({ input: process.stdin, terminal: false })[Symbol.asyncIterator]();
  const answerTo = async (question: string): Promise<string | undefined> => {
    print(1, question);
    return (await lines.next()).value as string | undefined;
  };
  for (
    let words: readonly string[] = ['status'];
    !FAREWELLS.includes(words[0]);
    words = wordsOf((await answerTo(prompt)) ?? 'EOF')
  ) {
    const question = QUESTIONS.get(words.join(' '));
    if (question && !/^y/i.test((await answerTo(question)) ?? '')) continue;
    if (words[0] === 'help' || words[0] === '?') print(1, `${help()}\n`);
    else if (words.length > 0) await carryOut(words);
  }
  print(1, '\n');
}
