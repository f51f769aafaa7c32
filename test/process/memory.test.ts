import { expect, test } from 'vitest';
import { memoryOf } from '../../src/process/memory/memory.ts';
import { programMappings } from '../../src/process/memory/program-pages.ts';
import { fileTree } from '../support/file-tree.ts';

const LINUX = 'VmRSS:\t 900 kB\nRssAnon:\t 300 kB\nRssFile:\t 500 kB\nRssShmem:\t 100 kB';

test('mapped files do not count', () => {
  expect(memoryOf([7], Infinity, fileTree({ '7/status': LINUX }))).toBe(400 * 1024);
});

test('above the limit, shared pages are divided among their users', () => {
  const proc = fileTree({ '7/status': LINUX, '7/smaps_rollup': 'Pss: 700 kB\nPss_Anon: 150 kB\nPss_Shmem: 50 kB' });
  expect(memoryOf([7], 1024, proc)).toBe(200 * 1024);
});

test.each([Infinity, 1024])('VmRSS counts where there is nothing else, as in gVisor (limit %d)', (limit) => {
  const proc = fileTree({ '7/status': 'VmSize:\t11096 kB\nVmRSS:\t4232 kB\nVmData:\t360 kB' });
  expect(memoryOf([7, 8], limit, proc)).toBe(4232 * 1024);
});

test('only large, read-only mappings of files that were never written to are unmapped', () => {
  const mapping = (header: string, written: number): string =>
    `${header}\nRss:   900 kB\nAnonymous:   ${written} kB\nAnonHugePages:   0 kB\nVmFlags: rd mr\n`;
  const smaps = [
    mapping('100000-200000 r--p 00000000 fe:00 12   /relocated', 4),
    mapping('200000-300000 r-xp 00001000 fe:00 12   /a path/node', 0),
    mapping('300000-400000 rw-p 00002000 fe:00 12   /writable', 0),
    mapping('400000-500000 r-xp 00000000 00:00 0 ', 0),
    mapping('500000-501000 r--p 00000000 fe:00 13   /small', 0),
    mapping('600000-700000 r--s 00000000 fe:00 14   /shared', 0),
  ].join('');
  expect(programMappings(smaps)).toEqual([{ address: 0x200000, length: 0x100000 }]);
});
