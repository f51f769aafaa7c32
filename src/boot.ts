// What Node starts. It loads the other bundles on demand, through the code caches that `runagain install` writes.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type * as V8 from 'node:v8';
import { Script } from 'node:vm';
import type * as Main from './main.ts';
import { REHEARSAL_MARK } from './system/library.ts';

type Bundle = (module: { exports: unknown }, require: (name: string) => unknown) => void;

const loaded = new Map<string, { exports: unknown }>();

const sourceOf = (file: string): string => readFileSync(`${__dirname}/${file}`, 'utf8');

function isRehearsal(): boolean {
  const mark = `${__dirname}/${REHEARSAL_MARK}`;
  return existsSync(mark) && readFileSync(mark, 'utf8') === String(process.ppid);
}

/** V8 ignores a cache that another version made, and compiles on first use any function that a cache lacks. */
function compile(file: string): Script {
  const cache = `${__dirname}/${file}.cache`;
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(sourceOf(file), { filename: file, cachedData });
  if (!cachedData && isRehearsal()) process.on('exit', () => writeFileSync(cache, script.createCachedData()));
  return script;
}

function load(name: string): unknown {
  const known = loaded.get(name);
  if (known) return known.exports;
  if (name.startsWith('node:')) return require(name);
  // The build wraps each bundle in a function.
  const bundle = compile(`${name}.js`).runInThisContext() as Bundle;
  const module = { exports: {} };
  bundle(module, load);
  loaded.set(name, module);
  return module.exports;
}

function codeCacheOf(file: string): Buffer {
  const { setFlagsFromString } = require('node:v8') as typeof V8;
  // Compile every function now, then put the flag back: V8 accepts a cache only under the flags that it was made with.
  setFlagsFromString('--no-lazy');
  const script = new Script(sourceOf(file), { filename: `${file} (whole)` });
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

void (load('main') as typeof Main).main({ directory: __dirname, codeCacheOf });
