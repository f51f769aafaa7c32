// Gathers the licences of Node and its libraries from wherever their packages put them.
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { print } from '../system/stdio.ts';
import { type PackageFinder, textOf } from './packages.ts';

export function licencesOf(node: string, libraries: readonly string[], packageOf: PackageFinder): string {
  const prefix = dirname(dirname(node));
  const nodesOwn = [join(prefix, 'LICENSE'), join(prefix, 'share/doc/node/LICENSE')];
  const covered = new Map<string, Set<string>>();
  const missing: string[] = [];
  for (const file of [node, ...libraries]) {
    const paths = [...(file === node ? nodesOwn : []), ...(packageOf(realpathSync(file))?.licenceFiles ?? [])];
    const texts = paths.flatMap((path) => textOf(path) ?? []);
    if (texts.length === 0) missing.push(file);
    for (const text of texts) covered.set(text, (covered.get(text) ?? new Set<string>()).add(file));
  }
  const gap = `This machine has no licence text for ${missing.join(', ')}.`;
  if (missing.length > 0) print(2, `runagain: warning: ${gap} Add it before you distribute this copy\n`);
  const sections = [...covered].map(([text, files]) => `\n===== ${[...files].join(', ')} =====\n\n${text}`);
  return sections.join('') + (missing.length > 0 ? `\n===== Not found =====\n\n${gap}\n` : '');
}
