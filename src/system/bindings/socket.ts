export interface SocketBindings {
  /** The path fills `sun_path`. */
  listenOn(path: Buffer): number;
  acceptNow(listener: number): number;
  /** Waits up to `waitMs` for room in the listener's queue. */
  connectTo(path: Buffer, waitMs: number): number;
  /** The pid is 0 for a process outside our PID namespace. */
  peerOf(fd: number): readonly [pid: number, uid: number];
  /** Returns how many bytes went. */
  sendNow(fd: number, data: Buffer): number;
}
