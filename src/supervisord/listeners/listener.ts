// One process of a pool of event listeners.
import { quote } from '../../config/values/raw-setting.ts';
import type { Addon } from '../../system/addon.ts';
import type { Log } from '../daemon/activity-log.ts';
import { type Answer, AnswerReader } from './answers.ts';
import type { NumberedEvent } from './events.ts';
import { ListenerPipes } from './pipes.ts';

/** What a listener tells its pool. */
export interface ListenerNews {
  onFree(): void;
  /** The event was refused, or its listener has gone. */
  giveBack(event: NumberedEvent): void;
  readonly log: Log;
}

export class Listener {
  readonly instance: number;
  readonly pipes: ListenerPipes;
  readonly #name: string;
  readonly #news: ListenerNews;
  #answers = new AnswerReader();
  #event: NumberedEvent | null = null;
  #isRunning = false;

  constructor(addon: Addon, name: string, instance: number, news: ListenerNews) {
    this.instance = instance;
    this.#name = name;
    this.#news = news;
    const onBytes = (bytes: string): void => {
      for (const answer of this.#answers.read(bytes)) this.#onAnswer(answer);
      news.onFree();
    };
    this.pipes = new ListenerPipes(addon, onBytes, () => news.onFree());
  }

  get isFree(): boolean {
    return this.#isRunning && this.#answers.isReady && !this.pipes.isSending;
  }

  send(event: NumberedEvent, envelope: Buffer): void {
    this.#event = event;
    this.#answers.onEventSent();
    this.pipes.send(envelope);
  }

  /** Only a process that is RUNNING gets events. */
  setRunning(isRunning: boolean): void {
    this.#isRunning = isRunning;
    this.#news.onFree();
  }

  onRunEnded(): void {
    this.#isRunning = false;
    this.pipes.readRest();
    this.#giveBack();
    this.#news.onFree();
  }

  /** This can come before the news that the last run has ended. */
  beforeRun(): void {
    this.onRunEnded();
    this.pipes.empty();
    this.#answers = new AnswerReader();
  }

  #giveBack(): void {
    const event = this.#event;
    this.#event = null;
    if (event) this.#news.giveBack(event);
  }

  #onAnswer(answer: Answer): void {
    const warn = (text: string): void => this.#news.log('warn', `${this.#name}: ${text}`);
    if (answer.kind === 'accepted') this.#event = null;
    if (answer.kind === 'rejected') warn('event was rejected');
    if (answer.kind === 'broken') {
      const cause = `it printed ${quote(answer.got)} where the protocol has ${answer.expected}`;
      warn(`has entered the UNKNOWN state and will no longer receive events: ${cause}. Print other text to stderr`);
    }
    this.#giveBack();
  }
}
