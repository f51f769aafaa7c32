// Hands V8 a bundle and its code cache. Copying the two into fresh memory would add more than a millisecond to a start,
// and V8 reads only those parts of the source that the cache lacks. So they are mapped, if there is an addon.
import { constants, fstatSync, readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import type { Addon } from './addon.ts';
import { systemError } from './errors.ts';
import { withFile } from './files.ts';

export interface ScriptFiles {
  /** What stack traces call it. */
  readonly filename: string;
  /** The build checks that each bundle is ASCII, so none needs decoding. */
  readonly source: string;
  readonly cache: string | null;
}

function mapped<T>(path: string, map: (fd: number, size: number) => T | number): T {
  const contents = withFile(path, constants.O_RDONLY, (fd) => map(fd, fstatSync(fd).size));
  if (typeof contents === 'number') throw systemError(contents);
  return contents;
}

export function mapScript({ filename, source, cache }: ScriptFiles, addon: Addon): Script {
  const cachedData = cache === null ? undefined : mapped(cache, addon.mapBytes);
  const script = new Script(mapped(source, addon.mapText), { filename, cachedData });
  if (cachedData) addon.releaseBytes(cachedData);
  return script;
}

export function readScript({ filename, source, cache }: ScriptFiles): Script {
  const cachedData = cache === null ? undefined : readFileSync(cache);
  return new Script(readFileSync(source, 'latin1'), { filename, cachedData });
}
