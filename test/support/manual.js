// The pages at the root and those under docs/, for the tests that read them.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/root.js';

const FENCE = /^```(\w*)\n(.*?)^```$/gms;

/** Paths from the repository's root. */
export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  'SECURITY.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true })
    .filter((path) => path.endsWith('.md'))
    .map((path) => join('docs', path)),
];

const read = (page) => readFileSync(join(ROOT, page), 'utf8');

export const proseOf = (page) => read(page).replaceAll(FENCE, '');

/** The text of each fenced block in this language. */
export const blocksOf = (page, language) =>
  [...read(page).matchAll(FENCE)].filter((match) => match[1] === language).map((match) => match[2]);
