// Writes DIR/runagain and DIR/runagain-lib.
import {
  chmodSync,
  copyFileSync,
  existsSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Library } from '../system/library.ts';
import { Refusal } from '../system/errors.ts';
import { makeDirectories } from '../system/files.ts';
import { addNode } from './standalone.ts';

const LIBRARY = 'runagain-lib';
// Any user may be the one to run it.
const FOR_EVERYONE = 0o755;
const NATIVE_PART = /^(?:addon|keeper)-(\w+)/;
const PROGRAM = /^(node|loader|keeper-\w+)$/;

// Stands in for the launcher where there is none. The supervisor then warns of what is missing.
const SCRIPT = `#!/bin/sh
library=$(dirname "$0")/${LIBRARY}
RUNAGAIN_LAUNCH_NODE_OPTIONS=\${NODE_OPTIONS-} && export RUNAGAIN_LAUNCH_NODE_OPTIONS && unset NODE_OPTIONS
exec "$library/node" -- "$library/boot.cjs" "$@"
`;

function fillLibrary(target: string, library: Library, standalone: boolean): void {
  const isStandaloneAlready = existsSync(join(library.directory, 'loader'));
  for (const name of readdirSync(library.directory)) {
    const isForAnotherCpu = (NATIVE_PART.exec(name)?.[1] ?? process.arch) !== process.arch;
    if (isForAnotherCpu || name.endsWith('.cache') || (name === 'node' && !isStandaloneAlready)) continue;
    copyFileSync(join(library.directory, name), join(target, name));
    const cache = library.codeCacheOf(name);
    if (cache) writeFileSync(join(target, `${name}.cache`), cache);
  }
  if (!isStandaloneAlready && standalone) addNode(target);
  for (const name of readdirSync(target)) chmodSync(join(target, name), PROGRAM.test(name) ? FOR_EVERYONE : 0o644);
  if (!isStandaloneAlready && !standalone) symlinkSync(process.execPath, join(target, 'node'));
}

/** Returns the launcher's path. Files are swapped in by renaming, so DIR may be the copy that is running. */
export function install(where: string, library: Library, hasAddon: boolean, standalone: boolean): string {
  const directory = resolve(where);
  if (/[:;]/.test(directory))
    throw new Refusal(`the loader cannot search ${directory}, which has ":" or ";". Choose another DIR`);
  const home = dirname(library.directory);
  const launcher =
    hasAddon && [`runagain-${process.arch}`, 'runagain'].map((name) => join(home, name)).find(existsSync);
  if (standalone && !launcher)
    throw new Refusal('--standalone needs the native parts, which exist for Linux on x86-64 and arm64');

  const staging = join(directory, `${LIBRARY}.new`);
  const stagedLauncher = join(directory, 'runagain.new');
  const discard = (path: string): void => rmSync(path, { recursive: true, force: true });
  makeDirectories(directory, FOR_EVERYONE);
  try {
    discard(staging);
    makeDirectories(staging, FOR_EVERYONE);
    fillLibrary(staging, library, standalone);
    if (launcher) copyFileSync(launcher, stagedLauncher);
    else writeFileSync(stagedLauncher, SCRIPT);
    chmodSync(stagedLauncher, FOR_EVERYONE);
    renameSync(stagedLauncher, join(directory, 'runagain'));
    discard(join(directory, LIBRARY));
    renameSync(staging, join(directory, LIBRARY));
  } finally {
    for (const path of [staging, stagedLauncher]) if (existsSync(path)) discard(path);
  }
  return join(directory, 'runagain');
}
