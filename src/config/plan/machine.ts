import type { EnvFileReading } from '../sources/env-file.lazy.ts';

/** What reading the settings needs from outside. */
export interface Machine {
  /** Names and values are latin1 strings, one character a byte. */
  variable(name: string): string | undefined;
  /** Up to `most` bytes, or why the file cannot be read. */
  readFile(path: string, most: number): Uint8Array | string;
  /** A file in the dotenv format, or why it cannot be read. */
  readEnvFile(path: string): EnvFileReading | string;
  isFile(path: string): boolean;
  isDirectory(path: string): boolean;
  /** Where runagain started. Relative paths are from there, even after a change of directory. */
  startDirectory(): string;
  /** The absolute path of the directory that holds a file. */
  directoryOf(path: string): string;
  /** The absolute paths of up to `most` files that match. */
  glob(pattern: string, directory: string, most: number): readonly string[];
  hostName(): string;
  countCpus(): number;
}
