// Builds dist/. `--sanitize --out DIR` builds a copy whose C runs under AddressSanitizer and UBSan.
import { mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { buildBundles } from './bundles.js';
import { buildNative } from './native.js';
import { writeNotices } from './notices.js';
import { ROOT } from './root.js';

const { values } = parseArgs({ options: { sanitize: { type: 'boolean' }, out: { type: 'string' } } });
const dist = values.out ? resolve(values.out) : join(ROOT, 'dist');
const library = join(dist, 'runagain-lib');

rmSync(values.out ? library : dist, { recursive: true, force: true });
mkdirSync(library, { recursive: true });
const [libcs, packages] = await Promise.all([buildNative(dist, library, values.sanitize), buildBundles(library)]);
writeNotices(library, packages, libcs);
