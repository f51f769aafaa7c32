// What Node starts. It loads the other bundles on demand, through the code caches that `runagain install` writes.
import { closeSync, existsSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import type * as V8 from 'node:v8';
import { Script } from 'node:vm';
import type * as Main from './main.ts';
import { readInto } from './system/files.ts';
import { REHEARSAL_MARK } from './system/library.ts';

type Bundle = (module: { exports: unknown }, require: (name: string) => unknown) => void;

// The build checks that each bundle is ASCII, so none needs decoding.
const ENCODING = 'latin1';

const loaded = new Map<string, { exports: unknown }>();

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

function read(path: string, space: Buffer): Buffer {
  const fd = openSync(path, 'r');
  const bytes = readInto(fd, space, 0);
  closeSync(fd);
  return bytes;
}

function isRehearsal(): boolean {
  const mark = `${__dirname}/${REHEARSAL_MARK}`;
  return existsSync(mark) && readFileSync(mark, 'utf8') === String(process.ppid);
}

const setV8Flag = (flag: string): void => (require('node:v8') as typeof V8).setFlagsFromString(flag);

/** V8 accepts a cache only under the flags that it was made with, so the flag goes back first. */
function writeCacheAtExit(script: Script, path: string): void {
  // A cache notes which functions got hot. That depends on timing, and a release must be reproducible.
  setV8Flag('--no-sparkplug');
  process.on('exit', () => {
    setV8Flag('--sparkplug');
    writeFileSync(path, script.createCachedData());
  });
}

/** V8 ignores a cache that another version made, and compiles on first use any function that a cache lacks. */
function compile(file: string): Script {
  const path = `${__dirname}/${file}`;
  const cache = `${path}.cache`;
  const cacheSize = sizeOf(cache);
  // One buffer serves both files, because touching fresh memory costs more than reading does.
  const space = Buffer.allocUnsafeSlow(Math.max(sizeOf(path), cacheSize));
  const source = read(path, space).toString(ENCODING);
  const script = new Script(source, { filename: file, cachedData: cacheSize > 0 ? read(cache, space) : undefined });
  if (cacheSize === 0 && isRehearsal()) writeCacheAtExit(script, cache);
  return script;
}

function load(name: string): unknown {
  const known = loaded.get(name);
  if (known) return known.exports;
  const module = { exports: {} as unknown };
  if (name.startsWith('node:')) module.exports = require(name);
  // The build wraps each bundle in a function.
  else (compile(`${name}.js`).runInThisContext() as Bundle)(module, load);
  loaded.set(name, module);
  return module.exports;
}

function codeCacheOf(file: string): Buffer {
  // Compile every function now, then put the flag back: V8 accepts a cache only under the flags that it was made with.
  setV8Flag('--no-lazy');
  const script = new Script(readFileSync(`${__dirname}/${file}`, ENCODING), { filename: `${file} (whole)` });
  setV8Flag('--lazy');
  return script.createCachedData();
}

// supervisorctl needs none of the supervisor's code.
const entry = process.env.RUNAGAIN_LAUNCH_NAME === 'supervisorctl' ? 'supervisord-ctl' : 'main';
void (load(entry) as typeof Main).main({ directory: __dirname, codeCacheOf });
