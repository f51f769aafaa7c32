// Writes DIR/runagain and DIR/runagain-lib.
import {
  chmodSync,
  copyFileSync,
  existsSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Addon } from '../system/addon.ts';
import type { Library } from '../system/library.ts';
import { Refusal } from '../system/errors.ts';
import { makeDirectories } from '../system/files.ts';
import { completeCodeCaches, rehearse } from './code-caches.ts';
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

/** The npm package has a launcher for each CPU. An installed copy has one. */
export function launcherOf({ directory }: Library): string | undefined {
  return [`runagain-${process.arch}`, 'runagain'].map((name) => join(dirname(directory), name)).find(existsSync);
}

const isStandalone = (directory: string): boolean => existsSync(join(directory, 'loader'));

function setModes(target: string): void {
  for (const name of readdirSync(target)) chmodSync(join(target, name), PROGRAM.test(name) ? FOR_EVERYONE : 0o644);
}

function fillLibrary(target: string, library: Library): void {
  const isStandaloneAlready = isStandalone(library.directory);
  for (const name of readdirSync(library.directory)) {
    const isForAnotherCpu = (NATIVE_PART.exec(name)?.[1] ?? process.arch) !== process.arch;
    if (isForAnotherCpu || name.endsWith('.cache') || (name === 'node' && !isStandaloneAlready)) continue;
    copyFileSync(join(library.directory, name), join(target, name));
  }
  setModes(target);
  if (!isStandaloneAlready) symlinkSync(process.execPath, join(target, 'node'));
}

function replaceLinkWithNode(target: string): void {
  unlinkSync(join(target, 'node'));
  addNode(target);
  setModes(target);
}

/** Returns the launcher's path. Files are swapped in by renaming, so DIR may be the copy that is running. */
export async function install(
  where: string,
  library: Library,
  addon: Addon | null,
  standalone: boolean,
): Promise<string> {
  const directory = resolve(where);
  if (/[:;]/.test(directory))
    throw new Refusal(`the loader cannot search ${directory}, which has ":" or ";". Choose another DIR`);
  const launcher = addon && launcherOf(library);
  if (standalone && !launcher)
    throw new Refusal('--standalone needs the native parts, which exist for Linux on x86-64 and arm64');

  const staging = join(directory, 'runagain.new');
  const [stagedLauncher, stagedLibrary] = [join(staging, 'runagain'), join(staging, LIBRARY)];
  const discard = (path: string): void => rmSync(path, { recursive: true, force: true });
  makeDirectories(directory, FOR_EVERYONE);
  try {
    discard(staging);
    makeDirectories(stagedLibrary, FOR_EVERYONE);
    fillLibrary(stagedLibrary, library);
    if (launcher) copyFileSync(launcher, stagedLauncher);
    else writeFileSync(stagedLauncher, SCRIPT);
    chmodSync(stagedLauncher, FOR_EVERYONE);
    if (launcher) await rehearse(stagedLauncher, stagedLibrary, addon);
    completeCodeCaches(stagedLibrary, library);
    // After the caches. Reading Node sets off a garbage collection, and V8 copies stale bytes of reused memory into a
    // cache, so no two releases would be the same.
    if (standalone && !isStandalone(stagedLibrary)) replaceLinkWithNode(stagedLibrary);
    renameSync(stagedLauncher, join(directory, 'runagain'));
    discard(join(directory, LIBRARY));
    renameSync(stagedLibrary, join(directory, LIBRARY));
  } finally {
    if (existsSync(staging)) discard(staging);
  }
  return join(directory, 'runagain');
}
