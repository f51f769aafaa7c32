export interface SocketBindings {
  /** The path fills `sun_path`. */
  listenOn(path: Buffer): number;
  answer(listener: number, reply: Buffer): void;
}
