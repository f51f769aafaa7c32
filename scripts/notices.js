// Says what a build holds: the licences for people, and a CycloneDX bill of materials for scanners.
// `runagain install --standalone` adds Node and its libraries to both.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './root.js';
import { COMMIT, PACKAGE } from './version.js';

const read = (...path) => readFileSync(join(ROOT, ...path), 'utf8');

function packageIn(directory) {
  const { name, version, license } = JSON.parse(read(directory, 'package.json'));
  const file = readdirSync(join(ROOT, directory)).find((each) => /^licen[cs]e/i.test(each));
  return { name, version, license, text: file ? read(directory, file) : `${license}\n` };
}

function licences(packages) {
  const launcher =
    "The launcher is linked statically with its builder's C library: as a rule glibc, under the LGPL 2.1.\n";
  const sections = packages.map(({ name, version, text }) => `\n===== ${name} ${version} =====\n\n${text}`);
  return `===== runagain =====\n\n${read('LICENSE')}\n${launcher}${sections.join('')}`;
}

const npmComponent = ({ name, version, license }) => ({
  type: 'library',
  name,
  version,
  purl: `pkg:npm/${name.replace('@', '%40')}@${version}`,
  ...(typeof license === 'string' && { licenses: [{ expression: license }] }),
});

const glibcComponent = (version) => ({
  type: 'library',
  name: 'glibc',
  version,
  description: 'Linked statically into the launcher and the keeper',
  purl: `pkg:generic/glibc@${version}`,
  cpe: `cpe:2.3:a:gnu:glibc:${version}:*:*:*:*:*:*:*`,
  licenses: [{ expression: 'LGPL-2.1-or-later' }],
});

// It has no serial number and no time, so that each build of a commit writes the same one.
function billOfMaterials(packages, libcs) {
  const component = { ...npmComponent(PACKAGE), type: 'application', properties: [{ name: 'commit', value: COMMIT }] };
  const components = [...new Map(packages.map(npmComponent).map((each) => [each.purl, each])).values()];
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.5',
    version: 1,
    metadata: { component },
    components: [...components, ...libcs.map(glibcComponent)],
  };
}

/** `directories` are those of the bundled npm packages, and `libcs` the versions of glibc that were linked in. */
export function writeNotices(library, directories, libcs) {
  const packages = directories.toSorted((one, other) => one.localeCompare(other, 'en')).map(packageIn);
  writeFileSync(join(library, 'LICENCES.txt'), licences(packages));
  writeFileSync(join(library, 'runagain.cdx.json'), `${JSON.stringify(billOfMaterials(packages, libcs), null, 2)}\n`);
}
