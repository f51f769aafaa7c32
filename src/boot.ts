// What Node starts. It loads the other bundles on demand, through the code caches that `runagain install` writes.
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import type * as V8 from 'node:v8';
import type { Script } from 'node:vm';
import type * as Main from './main.ts';
import { loadAddon } from './system/addon.ts';
import { REHEARSAL_MARK } from './system/library.ts';
import { mapScript, readScript } from './system/script-reader.ts';

type Bundle = (module: { exports: unknown }, require: (name: string) => unknown) => void;

const addon = loadAddon(__dirname);
const loaded = new Map<string, { exports: unknown }>();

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
  const source = `${__dirname}/${file}`;
  const cache = `${source}.cache`;
  const hasCache = (statSync(cache, { throwIfNoEntry: false })?.size ?? 0) > 0;
  const files = { filename: file, source, cache: hasCache ? cache : null };
  const script = typeof addon === 'string' ? readScript(files) : mapScript(files, addon);
  if (!hasCache && isRehearsal()) writeCacheAtExit(script, cache);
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
  const script = readScript({ filename: `${file} (whole)`, source: `${__dirname}/${file}`, cache: null });
  setV8Flag('--lazy');
  return script.createCachedData();
}

// supervisorctl needs none of the supervisor's code.
const entry = process.env.RUNAGAIN_LAUNCH_NAME === 'supervisorctl' ? 'supervisord-ctl' : 'main';
void (load(entry) as typeof Main).main(addon, { directory: __dirname, codeCacheOf });
