import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { PAGES, proseOf } from '../support/manual.js';

/** Each link that stays in the repository, as a path from its root and an anchor. */
function linksOf(page) {
  const targets = [...proseOf(page).matchAll(/\]\(([^)\s]+)\)/g)].map((match) => match[1]);
  return targets
    .filter((target) => !/^https?:/.test(target))
    .map((target) => {
      const [path, anchor] = target.split('#');
      return { target, path: path ? join(dirname(page), path) : page, anchor };
    });
}

/** The anchors that GitHub makes of a page's headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

const resolves = ({ path, anchor }) =>
  existsSync(join(ROOT, path)) && (anchor === undefined || anchorsOf(path).includes(anchor));

test.each(PAGES)('every link and anchor in %s resolves', (page) => {
  const broken = linksOf(page).filter((link) => !resolves(link));
  expect(broken.map(({ target }) => target)).toEqual([]);
});

test('every page is linked from another', () => {
  const linked = PAGES.flatMap((page) => linksOf(page).flatMap(({ path }) => (path === page ? [] : [path])));
  expect(PAGES.filter((page) => page !== 'README.md' && !linked.includes(page))).toEqual([]);
});

test('every page that the source, the examples or the tests name exists', () => {
  const search = ['-rhoIE', '--exclude-dir=node_modules', '(^|[^/.[:alnum:]])docs/[a-z/-]+\\.md'];
  const found = execFileSync('grep', [...search, 'src', 'bench', 'examples', 'scripts', 'test'], { cwd: ROOT });
  const named = new Set(found.toString().match(/docs\/.+/g));
  expect([...named].filter((path) => !PAGES.includes(path))).toEqual([]);
});
