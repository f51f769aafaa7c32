import { statSync } from 'node:fs';
import { candidatePaths } from '../process/command.ts';
import { attempt } from '../system/errors.ts';
import type { Bytes, Launch } from '../system/launch.ts';

export function isOnPath(program: Bytes, { environment }: Launch): boolean {
  return candidatePaths({ arguments: [program], environment }).some((path) => {
    const stats = attempt(() => statSync(Buffer.from(path, 'latin1'), { throwIfNoEntry: false }));
    return stats?.isFile() === true && (stats.mode & 0o111) !== 0;
  });
}
