import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { proseOf } from '../support/manual.js';

const PAGE = proseOf('docs/contributing/architecture.md');
const { overrides } = JSON.parse(readFileSync(join(ROOT, '.oxlintrc.json'), 'utf8'));
const ROWS = [...PAGE.matchAll(/^\| `(\w+)` +\|.+\| (.+?) +\|$/gm)].map(([, folder, imports]) => ({ folder, imports }));
const FOLDERS = ROWS.map(({ folder }) => folder);
// A pattern cannot tell these from core/backlog/ and config/supervisord/, so the linter is looser about them.
const AMBIGUOUS = ['backlog', 'schedule', 'supervisord'];

function allowedByLinter(folder) {
  const override = overrides.find(({ files }) => files.includes(`src/${folder}/**`));
  const patterns = override?.rules['no-restricted-imports'][1].patterns ?? [];
  return FOLDERS.filter((other) => !patterns.includes(`**/${other}/**`));
}

function allowedByPage(imports) {
  if (imports === 'Everything') return FOLDERS;
  const base = imports.startsWith('The base') ? FOLDERS.slice(0, 5) : [];
  return FOLDERS.filter((other) => base.includes(other) || imports.includes(`\`${other}\``));
}

test('the table of imports has a row for each folder of TypeScript', () => {
  const folders = readdirSync(join(ROOT, 'src')).filter((name) => !name.includes('.') && name !== 'native');
  expect(new Set(FOLDERS)).toEqual(new Set(folders));
});

test.each(ROWS)('the table of imports says of $folder what the linter enforces', ({ folder, imports }) => {
  const others = (folders) => folders.filter((other) => other !== folder && !AMBIGUOUS.includes(other));
  expect(others(allowedByPage(imports))).toEqual(others(allowedByLinter(folder)));
});

test('each file that the page names exists', () => {
  const named = [...PAGE.matchAll(/`([\w/-]+\/[\w-]+\.\w+)`/g)].map(([, path]) => path);
  expect(named.filter((path) => !existsSync(join(ROOT, path)) && !existsSync(join(ROOT, 'src', path)))).toEqual([]);
});
