// What the readers of settings need from the operating system. Little of it is used by most starts.
import { type Stats, statSync } from 'node:fs';
import type * as Os from 'node:os';
import { dirname, resolve } from 'node:path';
import type * as Glob from 'glob';
import type { Machine } from '../config/plan/machine.ts';
import type * as EnvFileReader from '../config/sources/env-file.lazy.ts';
import { cgroupCpuQuota } from '../system/cgroup.ts';
import { attempt, causeOf } from '../system/errors.ts';
import { readStart } from '../system/files.ts';
import { type Bytes, valueOf } from '../system/launch.ts';

const os = (): typeof Os => require('node:os') as typeof Os;

const statOf = (path: string): Stats | undefined => attempt(() => statSync(path));

const PATH_MAX = 4096;

function glob(pattern: string, directory: string, most: number): readonly string[] {
  // No file has so long a path, and the library throws on a very long pattern.
  if (pattern.length > PATH_MAX) return [];
  // As in Python, whose patterns these are.
  const options = { cwd: directory, absolute: true, nobrace: true, noext: true, noglobstar: true } as const;
  const paths: string[] = [];
  for (const path of (require('glob') as typeof Glob).globIterateSync(pattern, options)) {
    if (statOf(path)?.isFile() && paths.push(path) === most) break;
  }
  return paths;
}

export function thisMachine(environment: readonly Bytes[]): Machine {
  let start: string | undefined;
  const startDirectory = (): string => (start ??= attempt(() => process.cwd()) ?? '/');
  // Links are left in the path, so that a ConfigMap's is followed anew at each reading.
  const fromStart = (path: string): string => (path.startsWith('/') ? path : `${startDirectory()}/${path}`);
  return {
    variable: (name) => valueOf(environment, name),
    readFile(path: string, most: number): Uint8Array | string {
      try {
        return readStart(fromStart(path), most);
      } catch (error) {
        return causeOf(error);
      }
    },
    readEnvFile(path: string): ReturnType<Machine['readEnvFile']> {
      return (require('../config/sources/env-file.lazy.ts') as typeof EnvFileReader).readEnvFile(path, this);
    },
    isFile: (path) => statOf(fromStart(path))?.isFile() === true,
    isDirectory: (path) => statOf(fromStart(path))?.isDirectory() === true,
    startDirectory,
    directoryOf: (path) => dirname(resolve(startDirectory(), path)),
    glob,
    hostName: () => os().hostname(),
    countCpus: () => cgroupCpuQuota() ?? os().availableParallelism(),
  };
}
