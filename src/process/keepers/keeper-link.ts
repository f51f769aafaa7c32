// One process of native/keeper/keeper.c, and the socket to it. Nothing here waits for the keeper.
import { closeSync, readSync, writeSync } from 'node:fs';
import { toBytes } from '../../config/values/bytes.ts';
import { SIGKILL } from '../../config/values/signals.ts';
import type { Addon } from '../../system/addon.ts';
import { attempt, EAGAIN } from '../../system/errors.ts';
import { signalProcess } from '../../system/kill.ts';
import type { ChildExit } from '../parent.ts';
import { SpawnRequest } from '../spawn/spawn-request.ts';

const [SPAWNED, EXITED, SIGNALLED] = [0, 1, 2];
const NUMBERS_IN_REPORT = 4;
const NUMBERS_IN_NOTE = 3;
const NOTE_SIZE = NUMBERS_IN_NOTE * Int32Array.BYTES_PER_ELEMENT;
const NO_STATUS = -1;
const ENOMEM = -12;
const received = new Int32Array(64 * NUMBERS_IN_REPORT);
const receivedBytes = Buffer.from(received.buffer);

export interface Reports {
  /** For each request in order, a pid or a negative result. */
  readonly answers: number[];
  readonly exits: ChildExit[];
  readonly signals: { readonly signal: number; readonly sender: number }[];
}

const noReports = (): Reports => ({ answers: [], exits: [], signals: [] });

export interface LinkSetup {
  readonly addon: Addon;
  readonly path: string;
  /** The file that holds every keeper's note, at the number of our end of its socket. */
  readonly notes: number;
  /** The descriptors that its requests will name. */
  readonly passed: readonly number[];
  readonly onReports: (reports: Reports) => void;
}

export class KeeperLink {
  readonly pid: number;
  /** As of its last report. */
  hasChildren = false;
  readonly #setup: LinkSetup;
  readonly #socket: number;
  readonly #unsent: Buffer[] = [];

  /** Returns a negative errno if it fails. */
  static start(setup: LinkSetup): KeeperLink | number {
    const { addon, path, notes } = setup;
    const [ours, theirs] = addon.openSocketPair();
    if (ours < 0) return ours;
    const passed = [notes, theirs, ...new Set(setup.passed)];
    const command = { arguments: [toBytes(path), String(ours), ...passed.map(String)], environment: [] };
    const hasNote = attempt(() => writeSync(notes, new Int32Array(NUMBERS_IN_NOTE), 0, NOTE_SIZE, ours * NOTE_SIZE));
    const pid = hasNote ? addon.spawn(new SpawnRequest(command, { passed }).with({})) : ENOMEM;
    closeSync(theirs);
    const link = new KeeperLink(setup, pid, ours);
    const error = pid < 0 ? pid : addon.whenReadable(ours, link.#onReadable);
    if (error < 0) closeSync(ours);
    return error < 0 ? error : link;
  }

  private constructor(setup: LinkSetup, pid: number, socket: number) {
    this.#setup = setup;
    this.pid = pid;
    this.#socket = socket;
  }

  /** The request must stay as it is until it has been answered. */
  send(request: Buffer): void {
    this.#unsent.push(request);
    this.#flush();
  }

  /** For a keeper that has died: all that it reported, and what it did last, which it may not have reported. */
  lastWords(): Reports & { readonly spawned: number; readonly reaped: ChildExit | null } {
    const reports = noReports();
    while (this.#receive(reports));
    const note = new Int32Array(NUMBERS_IN_NOTE);
    readSync(this.#setup.notes, note, 0, NOTE_SIZE, this.#socket * NOTE_SIZE);
    const [spawned = 0, pid = 0, status = NO_STATUS] = note;
    return { ...reports, spawned, reaped: pid > 0 && status !== NO_STATUS ? { pid, status } : null };
  }

  /** A keeper that is alive exits when its socket is closed. */
  close(): void {
    this.#setup.addon.stopWatching(this.#socket);
    closeSync(this.#socket);
  }

  /** What does not fit in the socket is sent after the keeper's next report. */
  #flush(): void {
    for (let next = this.#unsent[0]; next; next = this.#unsent[0]) {
      const sent = this.#setup.addon.sendNow(this.#socket, next);
      if (sent === EAGAIN) return;
      // Kill a keeper that cannot be written to; its exit hands the pending requests to another.
      if (sent < 0) return void signalProcess(this.pid, SIGKILL);
      if (sent < next.length) this.#unsent[0] = next.subarray(sent);
      else this.#unsent.shift();
    }
  }

  readonly #onReadable = (): void => {
    const reports = noReports();
    if (!this.#receive(reports)) return;
    this.#flush();
    this.#setup.onReports(reports);
  };

  /** False if there was nothing to read. */
  #receive({ answers, exits, signals }: Reports): boolean {
    const { addon } = this.#setup;
    const size = addon.receiveNow(this.#socket, receivedBytes);
    if (size <= 0 && size !== EAGAIN) addon.stopWatching(this.#socket);
    for (let at = 0; at < size / Int32Array.BYTES_PER_ELEMENT; at += NUMBERS_IN_REPORT) {
      const kind = received[at];
      const pid = received[at + 1] ?? 0;
      const value = received[at + 2] ?? 0;
      this.hasChildren = received[at + 3] === 1;
      if (kind === SPAWNED) answers.push(pid);
      else if (kind === EXITED) exits.push({ pid, status: value });
      else if (kind === SIGNALLED) signals.push({ signal: value, sender: pid });
    }
    return size > 0;
  }
}
