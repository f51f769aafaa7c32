export interface MemoryBindings {
  /** Takes the pages out of this process. Those of a file stay in the page cache, and come back when touched. */
  unmapPages(address: number, length: number): number;
  /** A descriptor that is readable from a change of this cgroup file until the file is next read. */
  openChangeNotifier(fd: number): number;
}
