// Adds the running Node, its loader and its libraries, so that a copy needs nothing from the image.
import { appendFileSync, copyFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Refusal } from '../system/errors.ts';
import { licencesOf } from './licences.ts';

const LOADER = /^ld-(linux|musl)/;

/** Some distributions build Node to read parts of itself from fixed paths. Where those are missing, it aborts. */
function externalParts(): readonly string[] {
  const defines: readonly string[] = process.config.target_defaults.defines ?? [];
  return defines.flatMap((define) => /^NODE_SHARED_BUILTIN_\w+=(.+)/.exec(define)?.[1] ?? []);
}

export function addNode(target: string): void {
  const [part] = externalParts();
  if (part !== undefined) {
    throw new Refusal(
      `${process.execPath} cannot start without ${part}, so it cannot be moved to another image. Use an official build of Node, such as the node image's`,
    );
  }
  const { sharedObjects } = process.report.getReport() as { readonly sharedObjects: readonly string[] };
  const loaded = sharedObjects.filter((path) => path.startsWith('/') && !path.endsWith('.node'));
  const loader = loaded.find((path) => LOADER.test(basename(path)));
  if (!loader)
    throw new Refusal(`cannot find the dynamic loader of ${process.execPath}. Use a dynamically linked Node`);
  copyFileSync(process.execPath, join(target, 'node'));
  for (const path of loaded) copyFileSync(path, join(target, path === loader ? 'loader' : basename(path)));
  appendFileSync(join(target, 'LICENCES.txt'), licencesOf(process.execPath, loaded));
}
