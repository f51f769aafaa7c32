import { expect } from 'vitest';
import { cli, scratch, start, test } from '../support/product.js';

for (const [what, name] of [
  ['of dots', '..'],
  ['too long for a file', '日'.repeat(40)],
]) {
  test(`a program with a name ${what} has its log kept`, async () => {
    const section = (program, word) => `[program:${program}]\ncommand=echo ${word}\nautorestart=false\nstartsecs=0\n`;
    const dir = scratch({ 's.conf': section(name, 'ours') + section('other', 'theirs') });
    const result = await start('--state-dir state --config s.conf', [], { dir }).ended;
    const logs = await cli(['logs', '--state-dir', 'state', name], { dir });
    expect([result.warnings, logs.stdout]).toEqual([[], 'ours\n']);
  });
}
