// For tests whose supervisor keeps its state in the directory `state`.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { cli } from './product.js';

export const NAMED = '--state-dir state --backoff 0';
export const logs = (dir, args = '') => cli(`logs --state-dir state ${args}`, { dir });
export const logFiles = (directory) => readdirSync(directory).filter((name) => name.endsWith('.log'));
export const keptRuns = (dir) =>
  logFiles(join(dir, 'state'))
    .map((name) => Number(name.split('.')[1]))
    .toSorted((a, b) => a - b);
