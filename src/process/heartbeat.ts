import { statSync } from 'node:fs';
import { attempt } from '../system/errors.ts';

/** Only a change of the file's times counts, never their value, so the wall clock may jump. */
export function heartbeatOf(path: string): string | null {
  const stats = attempt(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return stats ? `${stats.ino} ${stats.mtimeNs} ${stats.ctimeNs}` : null;
}
