export interface DescriptorBindings {
  whenReadable(fd: number, callback: () => void): number;
  /** Call it before closing the descriptor. */
  stopWatching(fd: number): void;
}
