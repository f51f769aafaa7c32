// Adds the running Node, its loader and its libraries, so that a copy needs nothing from the image.
import { appendFileSync, copyFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Refusal } from '../errors.ts';
import { licencesOf } from './licences.ts';

const LOADER = /^ld-(linux|musl)/;

export function addNode(target: string): void {
  const { sharedObjects } = process.report.getReport() as { readonly sharedObjects: readonly string[] };
  const loaded = sharedObjects.filter((path) => path.startsWith('/') && !path.endsWith('.node'));
  const loader = loaded.find((path) => LOADER.test(basename(path)));
  if (!loader)
    throw new Refusal(`cannot find the dynamic loader of ${process.execPath}. Use a dynamically linked Node`);
  copyFileSync(process.execPath, join(target, 'node'));
  for (const path of loaded) copyFileSync(path, join(target, path === loader ? 'loader' : basename(path)));
  appendFileSync(join(target, 'LICENCES.txt'), licencesOf(process.execPath, loaded));
}
