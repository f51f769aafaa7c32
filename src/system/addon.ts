// The bindings of src/native. A number below 0 is an errno.
import type { DescriptorBindings } from './bindings/descriptors.ts';
import type { EnvironmentBindings } from './bindings/environment.ts';
import type { LockBindings } from './bindings/locks.ts';
import type { LogFileBindings } from './bindings/log-files.ts';
import type { MappedFileBindings } from './bindings/mapped-files.ts';
import type { MemoryBindings } from './bindings/memory.ts';
import type { OutputBindings } from './bindings/output.ts';
import type { ProcessBindings } from './bindings/processes.ts';
import type { SocketBindings } from './bindings/socket.ts';
import type { VolumeBindings } from './bindings/volume.ts';
import { causeOf, systemError } from './errors.ts';

export type Addon = DescriptorBindings &
  EnvironmentBindings &
  LockBindings &
  LogFileBindings &
  MappedFileBindings &
  MemoryBindings &
  OutputBindings &
  ProcessBindings &
  SocketBindings &
  VolumeBindings;

export function checked(result: number): number {
  if (result < 0) throw systemError(result);
  return result;
}

/** The addon, or why it cannot be used. */
export function loadAddon(libraryDirectory: string): Addon | string {
  if (process.platform !== 'linux') return `there is none for ${process.platform}`;
  const loaded = { exports: {} as Addon };
  try {
    process.dlopen(loaded, `${libraryDirectory}/addon-${process.arch}.node`);
  } catch (error) {
    return causeOf(error);
  }
  return loaded.exports.isPreloaded() ? loaded.exports : 'the launcher did not preload it';
}
