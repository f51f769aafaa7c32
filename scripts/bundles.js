// Bundles our code as main.js and a few lazy bundles, and each library as a file of its own, which src/boot.ts loads on demand.
import { isAscii } from 'node:buffer';
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { ROOT } from './root.js';
import { COMMIT, PACKAGE } from './version.js';

// The one that is too small to be worth a file goes into main.js.
const LIBRARIES = Object.keys(PACKAGE.dependencies).filter((name) => name !== 'fastest-levenshtein');

// What most starts never need is in files named *.lazy.ts. Each such bundle has its own copy of any module that it shares
// with main.js, so neither a module's state nor `instanceof` may cross between them.
const LAZY = Object.fromEntries(
  readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.lazy.ts'))
    .map((path) => [path.replace('.lazy.ts', '').replaceAll('/', '-'), `src/${path}`]),
);
const isOurs = (bundle) => bundle === 'main' || bundle in LAZY;

// What a library requires at once but uses only for features that we leave alone. Each costs start-up time and memory.
const RARELY_USED = {
  commander: ['node:child_process'],
  iovalkey: ['node:assert', 'node:crypto', 'node:dns', 'node:tls'],
  'prom-client': ['node:cluster', 'node:https', 'node:zlib'],
};

// What a library requires for features that we never use. An empty function takes the place of each. pino only formats
// our lines: its writers and transports would bring in Node's streams, assert and worker threads. On Node 20, with a
// code cache, loading pino and writing a line takes 1.9 ms of CPU and 0.3 MB this way, and 7.4 ms and 1.1 MB whole.
const NEVER_USED = {
  // `debug` would open process.stderr, which makes it non-blocking for the command too.
  iovalkey: ['debug'],
  pino: [
    'sonic-boom',
    'on-exit-leak-free',
    'node:worker_threads',
    '@pinojs/redact',
    'pino-std-serializers',
    './transport',
    './lib/transport',
    './lib/multistream',
    './lib/caller',
  ],
};

// A scoped package's name holds a slash.
const fileNameOf = (name) => name.replace(/^@.*\//, '');

const fullName = (path) => (isBuiltin(path) && !path.startsWith('node:') ? `node:${path}` : path);

function leaveOut(names) {
  return {
    name: 'leave out',
    setup(bundler) {
      bundler.onResolve({ filter: /./ }, ({ path }) =>
        names.includes(fullName(path)) ? { path: 'unused', namespace: 'unused' } : undefined,
      );
      bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({
        contents: 'module.exports = Object.assign(function () {}, { default: () => ({}) });',
      }));
    },
  };
}

function imports(bundle) {
  return {
    name: 'imports',
    setup(bundler) {
      bundler.onResolve({ filter: /^[^./]/ }, ({ path, namespace }) => {
        const name = fullName(path);
        if (namespace !== 'deferred' && RARELY_USED[bundle]?.includes(name))
          return { path: name, namespace: 'deferred' };
        if (isBuiltin(name)) return { path: name, external: true };
        return isOurs(bundle) && LIBRARIES.includes(name) ? { path: fileNameOf(name), external: true } : undefined;
      });
      bundler.onResolve({ filter: /^\..*\.ts$/ }, ({ path, resolveDir, kind }) => {
        const lazy = Object.keys(LAZY).find((name) => join(ROOT, LAZY[name]) === join(resolveDir, path));
        return lazy && kind === 'require-call' ? { path: lazy, external: true } : undefined;
      });
      bundler.onLoad({ filter: /./, namespace: 'deferred' }, ({ path }) => ({
        resolveDir: ROOT,
        contents: `const load = () => require('${path}');
          module.exports = new Proxy(function () {}, {
            get: (_, name) => load()[name],
            apply: (_, self, args) => load().apply(self, args),
            construct: (_, args) => new (load())(...args),
          });`,
      }));
    },
  };
}

const COMMON = { absWorkingDir: ROOT, bundle: true, platform: 'node', target: 'node20', format: 'cjs', metafile: true };

async function buildBundle(name, library, entry) {
  const outfile = join(library, `${fileNameOf(name)}.js`);
  const result = await build({
    ...COMMON,
    ...entry,
    outfile,
    banner: {
      js: `(function (module, require) {${isOurs(name) ? '"use strict";' : ''} var exports = module.exports;`,
    },
    footer: { js: '})' },
    define: { RUNAGAIN_VERSION: JSON.stringify(PACKAGE.version), RUNAGAIN_COMMIT: JSON.stringify(COMMIT) },
    // Its default entry loads its parts in a way that a bundler cannot follow.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    plugins: [...(NEVER_USED[name] ? [leaveOut(NEVER_USED[name])] : []), imports(name)],
    legalComments: 'none',
    minifyWhitespace: true,
    minifySyntax: true,
    // Our own names stay, for the stack trace of an internal error.
    minifyIdentifiers: !isOurs(name),
  });
  if (!isAscii(readFileSync(outfile)))
    throw new Error(
      `${name}.js is not ASCII, as src/system/script-reader.ts expects. In a regular expression, write \\u00e9 for é`,
    );
  return result;
}

/** Returns the directory of each npm package that went into a bundle. */
export async function buildBundles(library) {
  const results = await Promise.all([
    build({ ...COMMON, entryPoints: ['src/boot.ts'], outfile: join(library, 'boot.cjs'), minify: true }),
    ...Object.entries({ main: 'src/main.ts', ...LAZY }).map(([name, entry]) =>
      buildBundle(name, library, { entryPoints: [entry] }),
    ),
    ...LIBRARIES.map((name) =>
      buildBundle(name, library, { stdin: { contents: `module.exports = require('${name}');`, resolveDir: ROOT } }),
    ),
  ]);
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  return [...new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []))];
}
