// What Node starts. It loads the other bundles on demand, through the code caches that `runagain install` writes.
import { existsSync, readFileSync } from 'node:fs';
import type * as V8 from 'node:v8';
import { Script } from 'node:vm';
import type * as Main from './main.ts';

type Bundle = (module: { exports: unknown }, require: (name: string) => unknown) => void;

const loaded = new Map<string, { exports: unknown }>();

/** The build wraps each bundle in a function. V8 ignores a cache that another version made. */
function compile(file: string, cachedData?: Buffer): Script {
  return new Script(readFileSync(`${__dirname}/${file}`, 'utf8'), { filename: file, cachedData });
}

function load(name: string): unknown {
  const known = loaded.get(name);
  if (known) return known.exports;
  if (name.startsWith('node:')) return require(name);
  const cache = `${__dirname}/${name}.js.cache`;
  const bundle = compile(
    `${name}.js`,
    existsSync(cache) ? readFileSync(cache) : undefined,
  ).runInThisContext() as Bundle;
  const module = { exports: {} };
  bundle(module, load);
  loaded.set(name, module);
  return module.exports;
}

function codeCacheOf(file: string): Buffer | undefined {
  if (!file.endsWith('.js')) return undefined;
  const { setFlagsFromString } = require('node:v8') as typeof V8;
  // Compile every function now, then put the flag back: V8 accepts a cache only under the flags that it was made with.
  setFlagsFromString('--no-lazy');
  const script = new Script(readFileSync(`${__dirname}/${file}`, 'utf8'), { filename: `${file} (whole)` });
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

void (load('main') as typeof Main).main({ directory: __dirname, codeCacheOf });
