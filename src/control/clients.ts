// Serves the clients of the supervisor's sockets. It is loaded when the first one comes.
import type { Reply } from '../core/control.ts';
import { type LogLine, line } from '../report/log-lines.ts';
import { monotonicNow } from '../runtime/clock.ts';
import type { Warn } from '../runtime/ports.ts';
import type { Addon } from '../system/addon.ts';
import { ConnectionLimit } from '../system/connection-limit.ts';
import { Connection, LONGEST_REQUEST } from './connection.ts';
import type { Charge } from './listener.ts';
import { objectionTo } from './permission.ts';
import { type ClientCommand, parseRequest, wordsOf } from './request.ts';
import type { Answer, Peer, SocketKind, StatusRequest } from './sockets.ts';

export interface Supervisor {
  readonly answer: (withMemory: boolean) => Answer;
  /** What only those who may send commands may see. */
  readonly confidences: () => Pick<Answer, 'settings' | 'errorLines'>;
  readonly command: (command: ClientCommand, onReply: (reply: Reply) => void) => void;
  readonly isShortOfDescriptors: () => boolean;
  readonly log: (line: LogLine) => void;
  readonly warn: Warn;
}

/** Those who may send commands get the settings and the error lines with their `detail`. */
type Audience = StatusRequest | 'trusted';

const MOST_UNFINISHED = 16;
// The core takes no more commands at a time than this.
const MOST_WAITING = 64;

const encode = (message: Answer | Reply): Buffer => Buffer.from(`${JSON.stringify(message)}\n`);
const refusal = (message: string): Buffer => encode({ kind: 'refused', message });

export class Clients {
  readonly #addon: Addon;
  readonly #supervisor: Supervisor;
  // Each kind has a limit of its own, so that none can push out another.
  readonly #readers: ConnectionLimit<Connection>;
  readonly #senders: ConnectionLimit<Connection>;
  readonly #waiting: ConnectionLimit<Connection>;
  readonly #strangers: ConnectionLimit<Connection>;

  constructor(addon: Addon, supervisor: Supervisor) {
    this.#addon = addon;
    this.#supervisor = supervisor;
    const limit = (most: number): ConnectionLimit<Connection> =>
      new ConnectionLimit(most, supervisor.isShortOfDescriptors, (connection) => connection.close());
    this.#readers = limit(MOST_UNFINISHED);
    this.#senders = limit(MOST_UNFINISHED);
    this.#strangers = limit(MOST_UNFINISHED);
    this.#waiting = limit(MOST_WAITING);
  }

  /** Returns what takes each client of one batch. */
  beginBatch(kind: SocketKind, charge: Charge): (fd: number) => void {
    const shared = new Map<Audience, Buffer>();
    // A flood is mostly one process, and judging it reads /proc.
    const verdicts = new Map<string, string | null>();
    const judge = (peer: Peer): string | null => {
      const key = `${peer.pid} ${peer.uid}`;
      if (!verdicts.has(key)) verdicts.set(key, objectionTo(peer));
      return verdicts.get(key) ?? null;
    };
    return (fd) => {
      const [pid, uid] = this.#addon.peerOf(fd);
      const peer = { pid, uid };
      const connection = new Connection(this.#addon, fd, this.#forget);
      if (kind === 'control') return this.#takeSender(connection, peer, judge(peer));
      // A request that comes after its batch gets an answer of its own, since the batch's is out of date by then.
      let isLate = false;
      connection.readRequest((request) => {
        if (request !== 'brief' && request !== 'detail') return connection.close();
        const began = monotonicNow();
        const audience = request === 'detail' && judge(peer) === null ? 'trusted' : request;
        connection.end(this.#answer(audience, isLate ? new Map() : shared));
        if (isLate) charge(began);
      });
      isLate = true;
      if (connection.isOpen) (judge(peer) === null ? this.#readers : this.#strangers).admit(connection);
    };
  }

  #answer(audience: Audience, known: Map<Audience, Buffer>): Buffer {
    const { answer, confidences } = this.#supervisor;
    const encoded =
      known.get(audience) ?? encode({ ...answer(audience !== 'brief'), ...(audience === 'trusted' && confidences()) });
    known.set(audience, encoded);
    return encoded;
  }

  readonly #forget = (connection: Connection): void => {
    for (const limit of [this.#readers, this.#senders, this.#waiting, this.#strangers]) limit.forget(connection);
  };

  #takeSender(connection: Connection, peer: Peer, objection: string | null): void {
    if (objection !== null) {
      this.#supervisor.warn('control.refused', `refused a command (later refusals are not logged): ${objection}`);
      return connection.end(refusal(`the command is refused: ${objection}`));
    }
    this.#senders.admit(connection);
    connection.readRequest((request) => {
      if (request === null) return connection.end(refusal(`send one line of up to ${LONGEST_REQUEST} bytes, at once`));
      const command = parseRequest(request);
      if (!command) return connection.end(refusal('this supervisor knows no such command'));
      return this.#carryOut(connection, peer, command);
    });
  }

  #carryOut(connection: Connection, { uid }: Peer, command: ClientCommand): void {
    this.#supervisor.command(command, (reply) => {
      if (reply.kind === 'accepted') {
        const words = wordsOf(command);
        const fields = { command: words[0], arguments: words.slice(1), uid };
        this.#supervisor.log(line('info', 'control.accepted', `accepted "${words.join(' ')}" from uid ${uid}`, fields));
        this.#senders.forget(connection);
        this.#waiting.admit(connection);
        connection.send(encode(reply));
      } else if (reply.kind !== 'progress') connection.end(encode(reply));
      else if (!connection.isBehind) connection.send(encode(reply));
    });
  }
}
