// What the manual tells a reader to type must be accepted, and what it shows as output must be the output.
import { symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { blocksOf, PAGES } from '../support/manual.js';
import { PATH, Process, RUNAGAIN, scratch, shell, test } from '../support/product.js';

const env = { PATH: `${dirname(RUNAGAIN)}:${PATH}`, DATASET: 'one' };
const everyBlock = (language) => PAGES.flatMap((page) => blocksOf(page, language));

/** A directory in which the manual's relative paths work. */
function clone() {
  const dir = scratch();
  symlinkSync(join(ROOT, 'examples'), join(dir, 'examples'));
  return dir;
}

test('every command line that supervises a command passes runagain check, with no warning', async () => {
  const script = everyBlock('sh').join('').replaceAll('\\\n', ' ');
  const lines = [...script.matchAll(/^runagain ((?:-.* )?-- .*)$/gm)];
  expect(lines.length).toBeGreaterThan(20);
  for (const [line, words] of lines) {
    // Through a shell, so that quotes mean what they would to a reader.
    const result = await new Process(['sh', '-c', `runagain check ${words}`], { env }).ended;
    expect.soft([result.code, result.stderr], line).toEqual([0, '']);
  }
});

test('every file of programs or rules passes runagain check, with no warning', async () => {
  const files = everyBlock('yaml').filter((text) => /^(programs|rules):/m.test(text));
  expect(files.length).toBeGreaterThan(1);
  for (const file of files) {
    const result = await new Process([RUNAGAIN, 'check', '--config', 'file'], { dir: scratch({ file }) }).ended;
    expect.soft([result.code, result.stderr], file).toEqual([0, '']);
  }
});

test('a transcript that needs no supervisor beside it shows the real output', async () => {
  const transcripts = everyBlock('console').filter((text) => /^\$ runagain (-|check .*examples\/)/.test(text));
  expect(transcripts.length).toBeGreaterThan(2);
  // Times differ from run to run, and instances print in any order.
  const comparable = (lines) => lines.map((line) => line.replace(/after [\d.]+m?s/, '')).toSorted();
  for (const transcript of transcripts) {
    const [command, ...shown] = transcript.slice(2).trimEnd().split('\n');
    const options = { dir: clone(), env: { ...env, RUNAGAIN_LOG_FORMAT: 'text' } };
    const result = await shell(`exec 2>&1; ${command}`, options);
    expect.soft(comparable(result.lines), command).toEqual(comparable(shown));
  }
});
