export interface ProcessBindings {
  isPreloaded(): 0 | 1;
  openSignals(): number;
  readSignals(fd: number, into: Buffer): number;
  takeSignal(signal: number): number;
  releaseSignals(): number;

  /** Takes a `struct spawn_request`. */
  spawn(request: Buffer): number;
  peekChild(): number;
  reap(pid: number): number;
  becomeSubreaper(): number;
  setParentDeathSignal(signal: number): number;

  openSocketPair(): [oursOrError: number, theirs: number];
  sendAll(fd: number, bytes: Buffer): number;
  receiveNow(fd: number, into: Buffer): number;

  accessFilesAs(uid: number, gid: number): void;
  unreadBytes(fd: number): number;

  isForeground(terminal: number): 0 | 1;
  setForeground(terminal: number, group: number): number;
  stoppedBy(pid: number): number;
  startWitness(group: number): number;
}
