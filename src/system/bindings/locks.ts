export interface LockBindings {
  lock(fd: number): number;
  isLocked(fd: number): 0 | 1;
}
