// The architecture page says that imports point one way. Imports of types count too.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.js';

const SOURCE = join(ROOT, 'src');
const IMPORTS = readdirSync(SOURCE, { recursive: true })
  .filter((file) => /\.(ts|c|h)$/.test(file))
  .flatMap((file) =>
    [...readFileSync(join(SOURCE, file), 'utf8').matchAll(/(?:from '(\.[^']+)'|#include "([^"]+)")/g)].map(
      ([, script, header]) => [file, join(dirname(file), script ?? header)],
    ),
  );

/** Returns the first circle that it finds, or null. */
function circleIn(edges) {
  const cleared = new Set();
  const visit = (path, node) => {
    if (path.includes(node)) return [...path.slice(path.indexOf(node)), node];
    if (cleared.has(node)) return null;
    for (const [from, to] of edges) {
      const circle = from === node && to !== node && visit([...path, node], to);
      if (circle) return circle;
    }
    cleared.add(node);
    return null;
  };
  return edges.map(([from]) => visit([], from)).find(Boolean) ?? null;
}

test('the search finds a circle', () => {
  expect(circleIn(['ab', 'bc', 'cd', 'db'])).toEqual(['b', 'c', 'd', 'b']);
});

test('no files import each other in a circle', () => {
  expect([IMPORTS.length > 1000, circleIn(IMPORTS)]).toEqual([true, null]);
});

test.for(['', 'core/', 'native/addon/'])('no folders of src/%s import each other in a circle', (parent) => {
  const folderOf = (file) => (file.startsWith(parent) ? /^[^/]+(?=\/)/.exec(file.slice(parent.length))?.[0] : null);
  const edges = IMPORTS.map((pair) => pair.map(folderOf)).filter((pair) => pair.every(Boolean));
  expect([edges.length > 0, circleIn(edges)]).toEqual([true, null]);
});
