// Gathers the licences of Node and its libraries from wherever their packages put them.
import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt } from '../system/errors.ts';
import { print } from '../system/stdio.ts';

const DPKG_LISTS = '/var/lib/dpkg/info';

const textOf = (path: string): string | undefined => attempt(() => readFileSync(path, 'utf8'));
const namesIn = (directory: string): readonly string[] => attempt(() => readdirSync(directory)) ?? [];

/** Gives the paths of the licence files that cover a file. */
type Finder = (file: string) => readonly string[];

function debianFinder(): Finder {
  const lists = namesIn(DPKG_LISTS).filter((name) => name.endsWith('.list'));
  const contents = lists.map(
    (name) => [name.replace(/(:.*)?\.list$/, ''), textOf(join(DPKG_LISTS, name)) ?? ''] as const,
  );
  return (file) => {
    // /lib is a link to /usr/lib, and a package may list its files under either.
    const tail = `${file.replace(/^\/usr/, '')}\n`;
    const owner = contents.find(([, files]) => files.includes(`\n${tail}`) || files.includes(`\n/usr${tail}`))?.[0];
    if (owner === undefined) return [];
    const copyright = `/usr/share/doc/${owner}/copyright`;
    const cited = (textOf(copyright) ?? '').match(/\/usr\/share\/common-licenses\/[\w.-]*\w/g) ?? [];
    return [copyright, `/usr/share/doc/${owner}/LICENSE`, ...cited];
  };
}

interface CondaPackage {
  readonly files?: readonly string[];
  readonly extracted_package_dir?: string;
}

function condaFinder(prefix: string): Finder {
  const records = namesIn(join(prefix, 'conda-meta')).filter((name) => name.endsWith('.json'));
  const packages = records.map((name) => JSON.parse(textOf(join(prefix, 'conda-meta', name)) ?? '{}') as CondaPackage);
  return (file) => {
    const owner = packages.find(({ files }) => files?.includes(file.slice(prefix.length + 1)));
    const directory = join(owner?.extracted_package_dir ?? '/nonexistent', 'info/licenses');
    const shipped = owner?.files?.filter((name) => name.startsWith('share/licenses/')) ?? [];
    return [...namesIn(directory).map((name) => join(directory, name)), ...shipped.map((name) => join(prefix, name))];
  };
}

export function licencesOf(node: string, libraries: readonly string[]): string {
  const prefix = dirname(dirname(node));
  const nodesOwn: Finder = (file) =>
    file === node ? [join(prefix, 'LICENSE'), join(prefix, 'share/doc/node/LICENSE')] : [];
  const finders = [nodesOwn, condaFinder(prefix), debianFinder()];
  const covered = new Map<string, Set<string>>();
  const missing: string[] = [];
  for (const file of [node, ...libraries]) {
    const texts = finders.flatMap((find) => find(realpathSync(file))).flatMap((path) => textOf(path) ?? []);
    if (texts.length === 0) missing.push(file);
    for (const text of texts) covered.set(text, (covered.get(text) ?? new Set<string>()).add(file));
  }
  const gap = `This machine has no licence text for ${missing.join(', ')}.`;
  if (missing.length > 0) print(2, `runagain: warning: ${gap} Add it before you distribute this copy\n`);
  const sections = [...covered].map(([text, files]) => `\n===== ${[...files].join(', ')} =====\n\n${text}`);
  return sections.join('') + (missing.length > 0 ? `\n===== Not found =====\n\n${gap}\n` : '');
}
