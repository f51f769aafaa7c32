// Adds Node and its libraries to the CycloneDX bill of materials that the build wrote. A scanner cannot recognise them
// otherwise, because no package manager put them in the image.
import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { PackageFinder } from './packages.ts';

const FILE = 'runagain.cdx.json';

interface Component {
  readonly type: 'application' | 'library';
  readonly name: string;
  readonly version?: string;
  readonly description?: string;
  readonly purl?: string;
  readonly cpe?: string;
}

// Entries of process.versions that number an interface or a set of data, and not a library.
const NOT_LIBRARIES = new Set(['node', 'modules', 'napi', 'cldr', 'tz', 'unicode']);
// The vendor and product under which the National Vulnerability Database lists each.
const PRODUCTS: Readonly<Record<string, string>> = {
  node: 'nodejs:node.js',
  openssl: 'openssl:openssl',
  ares: 'c-ares:c-ares',
  uv: 'libuv:libuv',
  nghttp2: 'nghttp2:nghttp2',
  zlib: 'zlib:zlib',
  glibc: 'gnu:glibc',
};

/** A library that no package manager knows. A suffix such as "+quic" is Node's own, and no advisory has it. */
function unpackaged(name: string, version: string, description: string): Component {
  const product = PRODUCTS[name];
  return {
    type: name === 'node' ? 'application' : 'library',
    name,
    version,
    description,
    purl: `pkg:generic/${name}@${encodeURIComponent(version)}`,
    ...(product && { cpe: `cpe:2.3:a:${product}:${version.replace(/[+-].*/, '')}:*:*:*:*:*:*:*` }),
  };
}

function sharedLibrary(path: string, packageOf: PackageFinder, glibc: string | undefined): Component {
  const description = 'A shared library that Node loads';
  const owner = packageOf(realpathSync(path));
  if (owner) return { type: 'library', name: owner.name, version: owner.version, description, purl: owner.purl };
  if (glibc !== undefined && basename(path) === 'libc.so.6') return unpackaged('glibc', glibc, description);
  return { type: 'library', name: basename(path), description };
}

/** `glibc` is the version of the running one, or undefined on another libc. */
export function listNode(
  target: string,
  libraries: readonly string[],
  packageOf: PackageFinder,
  glibc: string | undefined,
): void {
  const insideNode = Object.entries(process.versions).flatMap(([name, version]) =>
    version && !NOT_LIBRARIES.has(name) ? [unpackaged(name, version, 'Part of Node')] : [],
  );
  const shared = libraries.map((path) => sharedLibrary(path, packageOf, glibc));
  const bill = JSON.parse(readFileSync(join(target, FILE), 'utf8')) as { components: Component[] };
  bill.components.push(
    unpackaged('node', process.versions.node, 'The runtime'),
    ...insideNode,
    // One package may hold several of the files.
    ...new Map(shared.map((component) => [component.name, component])).values(),
  );
  writeFileSync(join(target, FILE), `${JSON.stringify(bill, null, 2)}\n`);
}
