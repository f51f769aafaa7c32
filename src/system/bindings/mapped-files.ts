/** A file stays mapped for good, so it may be replaced or removed, but not written over. */
export interface MappedFileBindings {
  /** The bytes are read-only, and a write to them is a crash. */
  mapBytes(this: void, fd: number, size: number): Buffer | number;
  /** Each byte is a character. Before Node 20.4 the text is a copy. */
  mapText(this: void, fd: number, size: number): string | number;
  /** Takes the pages of what `mapBytes` returned out of this process. They come back when touched. */
  releaseBytes(mapped: Buffer): number;
}
