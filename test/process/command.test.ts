import { expect, test } from 'vitest';
import { commandName, isShell } from '../../src/process/spawn/command.ts';
import { planOf } from '../support/settings.ts';

test.each([
  ['/usr/bin/php', 'php'],
  ['bin/worker/', 'worker/'],
  ['/', '/'],
  ['', '""'],
  ['TOKEN=se/cret', 'TOKEN='],
  [' ./worker\t--password=se/cret', 'worker'],
])('reports call the command %j %j', (word, name) => {
  expect(planOf({ words: ['--', word] }).plan.programs.map(commandName)).toEqual([name]);
});

test('a shell is known by its whole name', () => {
  const names = ['sh', '/bin/bash', '-zsh', '/bin/-ash', 'ssh', 'sh/worker', 'bash.py', '--sh', ''];
  expect(names.filter(isShell)).toEqual(['sh', '/bin/bash', '-zsh', '/bin/-ash']);
});
