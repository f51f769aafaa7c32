// Adds the running Node, its loader and its libraries, so that a copy needs nothing from the image.
import { appendFileSync, copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Refusal } from '../system/errors.ts';
import { listNode } from './bill-of-materials.ts';
import { blankUnneededIcuData } from './icu.ts';
import { licencesOf } from './licences.ts';
import { packageFinder } from './packages.ts';
import { stripped } from './strip.ts';

const LOADER = /^ld-(linux|musl)/;
// Some builds keep nearly all of Node there.
const NODES_LIBRARY = /^libnode\./;
const PRELOAD_FILE = '/etc/ld.so.preload';
// Of the same length, and it cannot exist.
const NO_PRELOAD_FILE = '/dev/null/.preload';

interface Report {
  readonly header: { readonly glibcVersionRuntime?: string };
  readonly sharedObjects: readonly string[];
}

/** Some distributions build Node to read parts of itself from fixed paths. Where those are missing, it aborts. */
function externalParts(): readonly string[] {
  const defines: readonly string[] = process.config.target_defaults.defines ?? [];
  return defines.flatMap((define) => /^NODE_SHARED_BUILTIN_\w+=(.+)/.exec(define)?.[1] ?? []);
}

/** glibc's loader has no option to pass over this file, which names libraries that were built for the image's libc. */
function withoutPreloadFile(loader: Buffer): Buffer {
  return Buffer.from(loader.toString('latin1').replaceAll(PRELOAD_FILE, NO_PRELOAD_FILE), 'latin1');
}

export function addNode(target: string): void {
  const [part] = externalParts();
  if (part !== undefined) {
    throw new Refusal(
      `${process.execPath} cannot start without ${part}, so it cannot be moved to another image. Use an official build of Node, such as the node image's`,
    );
  }
  const { header, sharedObjects } = process.report.getReport() as Report;
  const loaded = sharedObjects.filter((path) => path.startsWith('/') && !path.endsWith('.node'));
  const loader = loaded.find((path) => LOADER.test(basename(path)));
  if (!loader)
    throw new Refusal(`cannot find the dynamic loader of ${process.execPath}. Use a dynamically linked Node`);
  const node = stripped(readFileSync(process.execPath));
  const isBlanked = blankUnneededIcuData(node);
  writeFileSync(join(target, 'node'), node);
  for (const path of loaded.filter((each) => each !== loader)) {
    const name = basename(path);
    if (NODES_LIBRARY.test(name)) writeFileSync(join(target, name), stripped(readFileSync(path)));
    else copyFileSync(path, join(target, name));
  }
  writeFileSync(join(target, 'loader'), withoutPreloadFile(readFileSync(loader)));
  const changes = [
    `The file "loader" is ${loader}, with any ${PRELOAD_FILE} in it changed to ${NO_PRELOAD_FILE}.`,
    'Node has been stripped of its symbols for debugging.',
    ...(isBlanked
      ? ["Most of ICU's data in Node, such as that for languages other than English, has been blanked."]
      : []),
  ];
  const packageOf = packageFinder(dirname(dirname(process.execPath)));
  const licences = licencesOf(process.execPath, loaded, packageOf);
  appendFileSync(join(target, 'LICENCES.txt'), `\n${changes.join('\n')}\n${licences}`);
  listNode(target, loaded, packageOf, header.glibcVersionRuntime);
}
