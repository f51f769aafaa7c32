// Finds which of the machine's packages a file came from.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../system/errors.ts';

const DPKG_LISTS = '/var/lib/dpkg/info';
const DPKG_STATUS = '/var/lib/dpkg/status';

export const textOf = (path: string): string | undefined => attempt(() => readFileSync(path, 'utf8'));
const namesIn = (directory: string): readonly string[] => attempt(() => readdirSync(directory)) ?? [];

export interface Package {
  readonly name: string;
  readonly version: string;
  /** The package URL, by which a scanner looks up advisories. */
  readonly purl: string;
  readonly licenceFiles: readonly string[];
}

/** Takes a file's real path. */
export type PackageFinder = (file: string) => Package | undefined;

function debianPackage(name: string): Package {
  const record = (textOf(DPKG_STATUS) ?? '').split('\n\n').find((each) => each.startsWith(`Package: ${name}\n`));
  const field = (key: string): string | undefined => new RegExp(`^${key}: (\\S+)`, 'm').exec(record ?? '')?.[1];
  const system = (key: string): string =>
    new RegExp(`^${key}="?([^"\n]*)`, 'm').exec(textOf('/etc/os-release') ?? '')?.[1] ?? '';
  const version = field('Version') ?? '';
  // Advisories name the source package, such as glibc for libc6.
  const qualifiers = `distro=${system('ID')}-${system('VERSION_ID')}&upstream=${field('Source') ?? name}`;
  const copyright = `/usr/share/doc/${name}/copyright`;
  const cited = (textOf(copyright) ?? '').match(/\/usr\/share\/common-licenses\/[\w.-]*\w/g) ?? [];
  return {
    name,
    version,
    purl: `pkg:deb/${system('ID')}/${encodeURIComponent(name)}@${encodeURIComponent(version)}?${qualifiers}`,
    licenceFiles: [copyright, `/usr/share/doc/${name}/LICENSE`, ...cited],
  };
}

function debianFinder(): PackageFinder {
  const lists = namesIn(DPKG_LISTS).filter((name) => name.endsWith('.list'));
  const contents = lists.map(
    (name) => [name.replace(/(:.*)?\.list$/, ''), textOf(join(DPKG_LISTS, name)) ?? ''] as const,
  );
  return (file) => {
    // /lib is a link to /usr/lib, and a package may list its files under either.
    const tail = `${file.replace(/^\/usr/, '')}\n`;
    const owner = contents.find(([, files]) => files.includes(`\n${tail}`) || files.includes(`\n/usr${tail}`))?.[0];
    return owner === undefined ? undefined : debianPackage(owner);
  };
}

interface CondaRecord {
  readonly name: string;
  readonly version: string;
  readonly files?: readonly string[];
  readonly extracted_package_dir?: string;
}

function condaFinder(prefix: string): PackageFinder {
  const names = namesIn(join(prefix, 'conda-meta')).filter((name) => name.endsWith('.json'));
  const records = names.map((name) => JSON.parse(textOf(join(prefix, 'conda-meta', name)) ?? '{}') as CondaRecord);
  return (file) => {
    const owner = records.find(({ files }) => files?.includes(file.slice(prefix.length + 1)));
    if (!owner) return undefined;
    const directory = join(owner.extracted_package_dir ?? '/nonexistent', 'info/licenses');
    const shipped = owner.files?.filter((name) => name.startsWith('share/licenses/')) ?? [];
    return {
      name: owner.name,
      version: owner.version,
      purl: `pkg:conda/${owner.name}@${encodeURIComponent(owner.version)}`,
      licenceFiles: [
        ...namesIn(directory).map((name) => join(directory, name)),
        ...shipped.map((name) => join(prefix, name)),
      ],
    };
  };
}

/** `prefix` is where Node is installed, which may be a conda environment. */
export function packageFinder(prefix: string): PackageFinder {
  const [conda, debian] = [condaFinder(prefix), debianFinder()];
  return (file) => conda(file) ?? debian(file);
}
