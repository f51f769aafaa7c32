// Copies all that the suite needs into DIR, since the lab has no network and its user may not be able to read the clone.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ROOT } from '../../scripts/root.js';
import { writeStandIns } from './support/stand-ins.js';

const [stage] = process.argv.slice(2);
const project = join(stage, 'project');

process.umask(0o022);
cpSync(ROOT, project, { recursive: true, filter: (path) => !['.git', 'node_modules'].includes(relative(ROOT, path)) });
cpSync(join(ROOT, 'node_modules/yaml'), join(project, 'node_modules/yaml'), { recursive: true, dereference: true });

// With no address in the lock file, npm would ask the registry for one before it looked in its cache.
const lock = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8'));
for (const [path, entry] of Object.entries(lock.packages))
  if (entry.integrity) entry.resolved ??= `https://offline.invalid/${path}.tgz`;
writeFileSync(join(project, 'package-lock.json'), JSON.stringify(lock));

writeStandIns(join(stage, 'roots'));
// A clone made under a strict umask must not decide who can read the images.
execFileSync('chmod', ['-R', 'a+rX', stage]);
