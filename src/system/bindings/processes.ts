export interface ProcessBindings {
  isPreloaded(): 0 | 1;
  openSignals(): number;
  readSignals(fd: number, into: Buffer): number;
  takeSignal(signal: number): number;
  releaseSignals(): number;

  /** The buffers hold NUL-terminated strings. A descriptor of -1 is none. */
  spawn(paths: Buffer, argv: Buffer, environment: Buffer, stdout: number, stderr: number, terminal: number): number;
  peekChild(): number;
  reap(pid: number): number;
  becomeSubreaper(): number;

  isForeground(terminal: number): 0 | 1;
  setForeground(terminal: number, group: number): number;
  stoppedBy(pid: number): number;
  startWitness(group: number): number;
}
