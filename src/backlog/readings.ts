// Passes on a source's readings when they change, and warns once for each outage.

export interface ReadingPorts {
  /** Null means that the backlog cannot be read. */
  readonly deliver: (reading: number | null) => void;
  /** Whether a reading is to be delivered even if it is the same as the last. */
  readonly needsEveryReading?: () => boolean;
  readonly log: (level: 'info' | 'warn', event: string, message: string) => void;
}

export interface Watch {
  stop(): void;
}

// So that a source which fails every other time does not fill the log.
const LEAST_MS_BETWEEN_WARNINGS = 60_000;

export class Readings {
  readonly #ports: ReadingPorts;
  #delivered: number | null | undefined;
  #hasWarned = false;
  #warnedAt = -Infinity;

  constructor(ports: ReadingPorts) {
    this.#ports = ports;
  }

  read(backlog: number): void {
    if (this.#hasWarned) this.#ports.log('info', 'backlog.readable', 'the backlog can be read again');
    this.#hasWarned = false;
    this.#deliver(backlog);
  }

  /** `fault` says what is wrong, and the fix. */
  failed(fault: string): void {
    const now = Number(process.hrtime.bigint() / 1_000_000n);
    if (!this.#hasWarned && now >= this.#warnedAt + LEAST_MS_BETWEEN_WARNINGS) {
      this.#hasWarned = true;
      this.#warnedAt = now;
      this.#ports.log('warn', 'backlog.unreadable', `cannot read the backlog, so the size holds: ${fault}`);
    }
    this.#deliver(null);
  }

  #deliver(reading: number | null): void {
    if (reading === this.#delivered && !this.#ports.needsEveryReading?.()) return;
    this.#delivered = reading;
    this.#ports.deliver(reading);
  }
}
