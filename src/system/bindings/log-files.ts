/** native/addon/logfile/logfile.h numbers the requests and the steps. */
export interface LogFileBindings {
  /** Returns the file's id. */
  addLogFile(path: Buffer): number;
  setLogRules(id: number, maxBytes: number, backups: number, isPrivate: number): void;
  /** A job with a ticket is answered. For a read, keep `into` until then. */
  askLogFile(id: number, request: number, ticket?: number, from?: number, into?: Buffer): number;
  appendToLogFile(id: number, lines: Buffer): void;
  /** The id is -1 if there is none. */
  nextLogFault(): [id: number, step: number, error: number];
  nextLogAnswer(): [ticket: number, got: number, size: number, inode: number] | undefined;
  /** Changes for as long as the file's queue moves. */
  logProgress(id: number): number;
}
