// The calls on files that the state directory needs. They are Node's own, unless the directory is named or on a network
// volume: then it may hang, and they go through a thread that we need not wait for.
import {
  fstatSync,
  fsyncSync,
  ftruncateSync,
  lstatSync,
  renameSync,
  statfsSync,
  type StatsFs,
  unlinkSync,
  writeSync,
} from 'node:fs';
import * as files from '../system/files.ts';

export interface FileCalls extends files.BasicFileCalls {
  writeSync(fd: number, bytes: Buffer, offset: number, length: number, position: number): number;
  fstatSync(fd: number): files.FileStats;
  lstatSync(path: string): files.FileStats;
  statfsSync(path: string): Pick<StatsFs, 'type' | 'bsize' | 'blocks' | 'bavail'>;
  ftruncateSync(fd: number, size: number): void;
  fsyncSync(fd: number): void;
  renameSync(from: string, to: string): void;
  unlinkSync(path: string): void;
  /** As the addon's `lock`, which cannot see the thread's descriptors. */
  lock?(fd: number): number;
}

export let fs: FileCalls = {
  ...files.NODE_CALLS,
  writeSync,
  fstatSync,
  lstatSync,
  statfsSync,
  ftruncateSync,
  fsyncSync,
  renameSync,
  unlinkSync,
};

/** Call it before any file is opened. */
export function useFileCalls(calls: FileCalls): void {
  fs = calls;
}

export const withFile = <T>(path: string, flags: number, use: (fd: number) => T): T =>
  files.withFile(path, flags, use, 0o600, fs);

export const readInto = (fd: number, buffer: Buffer, position: number): Buffer =>
  files.readInto(fd, buffer, position, fs);

export const makeDirectories = (path: string, mode: number): void => files.makeDirectories(path, mode, fs);
